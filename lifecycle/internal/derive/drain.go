package derive

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

func addDrain(d *draft) { d.Drain = drainOf(d.Disruption) }

func drainOf(d *lifecycle.Disruption) lifecycle.Wait {
	start := drainStart(d)
	if start.IsZero() {
		earlier := d.Facts.First(lifecycle.LeftDrained).At
		return lifecycle.Wait{End: earlier, Finished: !earlier.IsZero()}
	}
	w := lifecycle.Wait{Start: start, BlockedUntil: d.Facts.LastUntil(lifecycle.Draining)}
	awaits, cut := d.Awaits(), d.DrainCut()
	emptied, empty := lifecycle.LastToLeave(d.Pods, awaits)
	reported := d.Facts.First(lifecycle.DrainFinished)
	switch {
	case reported.Kind != "":
		w.End, w.Finished = reported.At, true
		if !d.Coverage.Pods && !reported.Inferred {
			w.BlockedUntil = reported.At
		}
	case d.Coverage.Pods && empty && (cut.IsZero() || !emptied.After(cut.Add(lifecycle.Tolerance))):
		w.End, w.Finished = lifecycle.Earliest(lifecycle.Latest(start, emptied), cut), true
	default:
		w.End = cut
		// Disruptors end the drain before they call the cloud, unless they find the node dead.
		outage, wentDown := d.OutageAt(d.Terminated().At)
		w.Finished = !d.Coverage.Pods && d.Terminated().Kind != "" && (!wentDown || d.Terminated().At.Before(outage.Start))
		if cut.IsZero() && !d.Coverage.Pods && slices.ContainsFunc(d.Facts.All(lifecycle.Draining), stillSaysSo) {
			w.BlockedUntil = d.AsOf
		}
	}
	for i := range d.Pods {
		if awaits(&d.Pods[i]) {
			w.BlockedUntil = lifecycle.Latest(w.BlockedUntil, d.Pods[i].AliveUntil)
		}
	}
	if !w.End.IsZero() {
		w.End = lifecycle.Latest(w.End, start)
		w.BlockedUntil = lifecycle.Earliest(lifecycle.Latest(w.BlockedUntil, start), w.End)
	}
	return w
}

// stillSaysSo picks a condition that said "waiting" when its object was last seen.
func stillSaysSo(f lifecycle.Fact) bool {
	return f.Source.Kind == lifecycle.FromState && !f.Until.IsZero()
}

func drainStart(d *lifecycle.Disruption) time.Time {
	start, taint := d.Facts.First(lifecycle.Draining).At, d.Facts.First(lifecycle.Tainted, lifecycle.Chosen)
	switch {
	case d.RebootsInPlace():
		if requested := d.Facts.First(lifecycle.RebootRequested); d.Coverage.Pods && requested.Detail != lifecycle.WithoutDrain {
			return requested.At
		}
		return time.Time{}
	case d.DrainedByKarpenter():
		if d.Facts.Has(lifecycle.DrainFinished) {
			start = cmp.Or(start, d.Facts.First(lifecycle.NodeDeleted).At, d.Facts.First(lifecycle.ClaimDeleted).At, taint.At)
		}
		if start.IsZero() && d.Deleted().Kind == "" {
			return start // it only waits for a replacement; an eviction now is someone else's
		}
		// Karpenter taints first. A list after a restart dates the drain by the deletion, which is a moment earlier.
		if !taint.Inferred && start.Before(taint.At) && taint.At.Sub(start) <= lifecycle.Tolerance {
			start = taint.At
		}
	case taint.Kind != "":
		return lifecycle.Earliest(start, taint.At)
	case start.IsZero() && !d.Facts.Has(lifecycle.Cordoned):
		return start
	default:
		start = lifecycle.Earliest(start, d.Facts.First(lifecycle.EvictionHeld).At)
	}
	for i := range d.Pods {
		at := d.Pods[i].DrainedAt()
		if at.After(d.Start.Add(-lifecycle.Tolerance)) && (start.IsZero() || at.After(start.Add(-lifecycle.Tolerance))) {
			start = lifecycle.Earliest(start, at)
		}
	}
	return start
}

// nameBudgets says of each pod which budgets blocked it between the start of the drain and its removal.
func nameBudgets(d *draft) {
	if d.Drain.Start.IsZero() {
		return
	}
	for i := range d.Pods {
		if p := &d.Pods[i]; !p.Seen.IsZero() {
			nameBudget(d, p)
		}
	}
}

func nameBudget(d *draft, p *lifecycle.Pod) {
	end := d.AsOf
	if stopped := lifecycle.Earliest(p.Stopped(), p.Left()); !stopped.IsZero() {
		end = stopped.Add(-time.Second) // the removal itself uses the budget up
	}
	refusal := d.life.in.Cluster.RefusalOf(p, period.Of(d.Drain.Start, end))
	// An Event or a record says that a budget once blocked the pod. A watch knows whether one still does.
	list, listed := d.life.in.Watch.Lists[lifecycle.ObjectBudget]
	// Karpenter's Event also blames a budget for an eviction that surge held.
	if p.Watched && (refusal.Names != nil || listed && !list.Until.After(end)) || !p.HeldUntil.IsZero() {
		p.Blocked = false
	}
	if refusal.Names == nil {
		return
	}
	if refusal.Line.Says != 0 { // an Event may blame a budget wrongly, so the budget's own line comes first
		p.Lines = append(lifecycle.Lines{refusal.Line}, p.Lines...)
	}
	others := refusal.Names[1:]
	p.Budget, p.Overlap = refusal.Names[0], lifecycle.Overlap{Blocks: len(others) > 0, Budget: strings.Join(others, ",")}
	p.Blocked, p.BudgetUntil = p.Blocked || refusal.Until.IsZero(), time.Time{}
	if !p.Blocked {
		p.BudgetUntil = refusal.Until
	}
}
