package derive

import (
	"cmp"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// addPods finds the pods that were on the node at any time during the disruption.
func addPods(d *draft) {
	until := d.next // what follows a node's end under its name is another machine's
	if d.Outcome != lifecycle.OutcomeTerminated && !d.End.IsZero() {
		until = d.End.Add(noticeTime)
	}
	from, deadline, watchedUntil := d.Start.Add(-lifecycle.Tolerance), d.Facts.LastUntil(lifecycle.Deadline), d.life.watchedUntil(d.AsOf)
	candidates := d.life.sweep().between(from, until)
	d.Pods = candidates[:0]
	for i := range candidates {
		p := &candidates[i]
		lastSeenBefore := p.Watched && !d.Coverage.Pods && lifecycle.Latest(p.AliveUntil, p.Began()).Before(from)
		if lastSeenBefore || d.OverBy(p.Created) {
			continue
		}
		switch {
		case !p.Finished.IsZero():
			p.AliveUntil = p.Finished
		case p.Watched && p.Gone.IsZero():
			p.AliveUntil = watchedUntil
		}
		if deletedFor(p, deadline) {
			p.ForcedBy = deadline
		}
		d.Pods = append(d.Pods, *p)
	}
}

// deletedFor recognizes a deadline's deletion without its Event: nothing evicted the pod first, and
// its grace period ends with the deadline.
func deletedFor(p *lifecycle.Pod, deadline time.Time) bool {
	evictedFirst := !p.Evicted.IsZero() && !p.Evicted.After(p.Deleted.At)
	due := p.Deleted.At.Add(time.Duration(p.Deleted.Granted) * time.Second)
	return p.Deleted.Known && !evictedFirst && due.Sub(deadline).Abs() <= lifecycle.Tolerance
}

// inferShutdownFromPods learns of the announcement from its victims: a deleted Node cannot carry it, and
// Unknown overwrites it.
func inferShutdownFromPods(d *draft) {
	if d.Facts.Has(lifecycle.Shutdown) {
		return
	}
	shutdown := lifecycle.Fact{Kind: lifecycle.Shutdown, Inferred: true}
	for i := range d.Pods {
		p := &d.Pods[i]
		isWithin := d.Outcome == lifecycle.OutcomeTerminated || d.End.IsZero() || p.Killed.At.Before(d.End)
		if isWithin && lifecycle.Precedes(p.Killed.At, shutdown.At) {
			shutdown.At, shutdown.Source = p.Killed.At, cmp.Or(p.Lines.First(lifecycle.SaysKilled), p.Source)
		}
	}
	if !shutdown.At.IsZero() {
		d.infer(shutdown)
	}
}

// settleProfiles says of each pod what is true in this disruption: no change to a pod tells that its
// protection has run out, or which taint it has to tolerate.
func settleProfiles(d *draft) {
	oldTaint := d.HasOldTaint()
	for i := range d.Pods {
		p := &d.Pods[i]
		p.DoNotDisrupt = p.DoNotDisruptAt(lifecycle.Earliest(p.Stopped(), p.Left(), d.End, d.AsOf))
		if oldTaint && p.OldTaintDiffers {
			p.Tolerates, p.OldTaintDiffers = !p.Tolerates, false
		}
	}
}

// mustLeave reports whether a drain under a plain cordon has to see the pod leave.
func mustLeave(p *lifecycle.Pod) bool {
	return p.Role == lifecycle.RoleWorkload && !p.Rejected && (!p.Exempt || !p.DrainedAt().IsZero())
}
