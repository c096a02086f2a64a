package derive

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// noticeTime is how long before a disruption opens a notice can still explain it.
const noticeTime = 5 * time.Minute

// endures reports whether a fact still describes the machine after the disruption that it was part of.
func endures(f *lifecycle.Fact) bool {
	switch f.Kind {
	case lifecycle.Created, lifecycle.ClaimCreated, lifecycle.Registered, lifecycle.Initialized, lifecycle.Replaces, lifecycle.LeftDrained,
		lifecycle.Ready, lifecycle.NotReady, lifecycle.Unknown, lifecycle.Consolidatable, lifecycle.Drifted, lifecycle.Flagged,
		lifecycle.Cordoned, lifecycle.LeaseOwnerless:
		return true
	}
	return false
}

// setScene picks what a disruption needs from before it opened: the machine's birth, the levels in
// effect, and recent notices.
func setScene(earlier lifecycle.Facts, start time.Time, add func(lifecycle.Fact)) {
	ready := earlier.LevelAt(start, lifecycle.Ready, lifecycle.NotReady, lifecycle.Unknown)
	cordon := earlier.LevelAt(start, lifecycle.Cordoned)
	atStart, justBefore := map[lifecycle.FactKind]*lifecycle.Fact{}, map[lifecycle.FactKind]*lifecycle.Fact{}
	findLevels(atStart, earlier, start)
	findLevels(justBefore, earlier, start.Add(-lifecycle.Tolerance))
	first := map[lifecycle.FactKind]time.Time{}
	for i := range earlier {
		f := &earlier[i]
		var keep bool
		switch f.Kind {
		case lifecycle.Replaces:
			keep = true
		case lifecycle.Created, lifecycle.ClaimCreated, lifecycle.Registered, lifecycle.Initialized: // Events repeat these at each reboot
			first[f.Kind] = lifecycle.Earliest(first[f.Kind], f.At)
			keep = f.At.Sub(first[f.Kind]) <= joinTime
		case lifecycle.Ready, lifecycle.NotReady, lifecycle.Unknown:
			keep = *f == ready
		case lifecycle.Consolidatable, lifecycle.Drifted, lifecycle.Flagged, lifecycle.Cordoned, lifecycle.LeaseOwnerless:
			// Karpenter can drop its mark in the instant that it taints the node.
			keep = !f.Off && (f == atStart[f.Kind] || f == justBefore[f.Kind])
		case lifecycle.LeftDrained:
			keep = cordon.Kind != "" && cordon.At.Before(f.At)
		case lifecycle.Shutdown:
			keep = start.Sub(f.At) <= noticeTime && (ready.Kind != lifecycle.Ready || f.At.After(ready.At))
		case lifecycle.Warned: // a cordon in answer to it carries it on
			keep = start.Sub(f.At) <= noticeTime || cordon.Kind != "" && cordon.At.Sub(f.At).Abs() <= cordonTime
		case lifecycle.Deadline:
			keep = start.Sub(f.At) <= noticeTime
		case lifecycle.Unobserved:
			keep = !f.Until.Before(start.Add(-lifecycle.Tolerance))
		default:
			keep = !f.Off && start.Sub(f.At) <= lifecycle.Tolerance
		}
		if keep {
			add(*f)
		}
	}
}

// findLevels finds the last fact of each marker up to that time.
func findLevels(last map[lifecycle.FactKind]*lifecycle.Fact, facts lifecycle.Facts, at time.Time) {
	for i := range facts {
		if f := &facts[i]; lifecycle.LevelOf(f.Kind) != "" && !f.At.After(at) {
			last[f.Kind] = f
		}
	}
}

// withoutRedundant leaves out the facts that only served to cut the disruption: evictions, which the pods have,
// and samples of a level that was off before too.
func withoutRedundant(facts lifecycle.Facts) lifecycle.Facts {
	kept := facts[:0]
	isOn := map[lifecycle.FactKind]bool{}
	for i, f := range facts {
		endsNothing := f.Off && !isOn[f.Kind] && (f.Kind != lifecycle.Tainted || i < len(facts)-1)
		if lifecycle.LevelOf(f.Kind) != "" {
			isOn[f.Kind] = !f.Off
		}
		if f.Kind != lifecycle.PodEvicted && !endsNothing {
			kept = append(kept, f)
		}
	}
	return kept
}
