package podstore

import (
	"cmp"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// merge is commutative and idempotent.
func merge(p, o lifecycle.Pod) lifecycle.Pod {
	if o.Seen.After(p.Seen) || o.Seen.Equal(p.Seen) && progress(&o) > progress(&p) {
		p, o = o, p
	}
	if o.Seen.IsZero() { // an Event or a log line adds what is missing
		p.Role, p.Grace = cmp.Or(p.Role, o.Role), cmp.Or(p.Grace, o.Grace)
		p.OwnerKind, p.Owner = cmp.Or(p.OwnerKind, o.OwnerKind), cmp.Or(p.Owner, o.Owner)
		p.Phase = cmp.Or(p.Phase, o.Phase)
		addReportedProtection(&p, &o)
	}
	p.Former = mergeFormer(p.Former, o.Former)
	if !o.Seen.IsZero() {
		remember(&p, &o)
	}
	p.UID, p.Node, p.Watched = cmp.Or(p.UID, o.UID), cmp.Or(p.Node, o.Node), p.Watched || o.Watched
	p.Created, p.ReadySince = lifecycle.Earliest(p.Created, o.Created), lifecycle.Latest(p.ReadySince, o.ReadySince)
	p.AliveUntil = lifecycle.Latest(p.AliveUntil, o.AliveUntil)
	p.Fate, p.Lines = mergeFates(p.Fate, o.Fate), p.Lines.With(o.Lines)
	return p
}

// progress orders two states that were seen in the same instant.
func progress(p *lifecycle.Pod) int {
	switch p.Phase {
	case "":
		return 0
	case lifecycle.PhasePending:
		return 1
	case lifecycle.PhaseRunning:
		return 2
	}
	return 3
}

func mergeFates(f, o lifecycle.Fate) lifecycle.Fate {
	source := f.Source
	if source == (lifecycle.Source{}) || o.Source != (lifecycle.Source{}) && lifecycle.Precedes(o.Began(), f.Began()) {
		source = o.Source
	}
	return lifecycle.Fate{
		Evicted:        lifecycle.Earliest(f.Evicted, o.Evicted),
		EvictedFor:     max(f.EvictedFor, o.EvictedFor),
		Deleted:        mergeStops(f.Deleted, o.Deleted),
		DeletedByDrain: f.DeletedByDrain || o.DeletedByDrain,
		Killed:         mergeStops(f.Killed, o.Killed),
		Overran:        f.Overran || o.Overran,
		ForcedBy:       lifecycle.Earliest(f.ForcedBy, o.ForcedBy),
		Rejected:       f.Rejected || o.Rejected,
		Collected:      f.Collected || o.Collected,
		Unready:        lifecycle.Latest(f.Unready, o.Unready),
		Finished:       lifecycle.Earliest(f.Finished, o.Finished),
		Gone:           lifecycle.Earliest(f.Gone, o.Gone),
		Removed:        f.Removed || o.Removed,
		Budget:         max(f.Budget, o.Budget),
		Blocked:        f.Blocked || o.Blocked,
		BudgetUntil:    lifecycle.Latest(f.BudgetUntil, o.BudgetUntil),
		Overlap:        lifecycle.Overlap{Blocks: f.Overlap.Blocks || o.Overlap.Blocks, Budget: max(f.Overlap.Budget, o.Overlap.Budget)},
		Former:         mergeFormer(f.Former, o.Former),
		Source:         source,
	}
}

// A later request can only shorten the grace period, so the longest is the first.
func mergeStops(s, o lifecycle.Stop) lifecycle.Stop {
	return lifecycle.Stop{At: lifecycle.Earliest(s.At, o.At), Granted: max(s.Granted, o.Granted), Known: s.Known || o.Known}
}
