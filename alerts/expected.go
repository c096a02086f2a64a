package alerts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// staleVerdict is the age at which a verdict suppresses nothing. They are renewed within 15 seconds.
const staleVerdict = 30 * time.Second

// Source has the verdicts.
type Source interface {
	// Obituaries returns the disruptions that are open or linger, and an error if any verdict may be out of date.
	Obituaries() ([]*rules.Obituary, error)
	// Births returns those that are under way or have lately ended.
	Births() []*rules.Birth
	// Rotations returns those that are under way or have lately finished.
	Rotations() []rules.Rotation
}

// expected picks the disruptions whose symptoms may be suppressed, the longest expected first. Alerts know a
// node only by its name, so the latest disruption under a name decides.
func expected(obituaries []*rules.Obituary, behind error, now time.Time) []*rules.Obituary {
	if behind != nil {
		return nil
	}
	latest := map[string]*rules.Obituary{}
	for _, o := range obituaries {
		if other := latest[o.Node]; other == nil || o.Start.After(other.Start) || o.Start.Equal(other.Start) && !o.Symptoms.Expected {
			latest[o.Node] = o
		}
	}
	maps.DeleteFunc(latest, func(node string, o *rules.Obituary) bool {
		return node == "" || !maySuppress(o.Symptoms, o.AsOf, now)
	})
	return slices.SortedFunc(maps.Values(latest), func(a, b *rules.Obituary) int {
		return cmp.Or(a.Symptoms.From.Compare(b.Symptoms.From), cmp.Compare(a.Node, b.Node))
	})
}

// maySuppress reports whether a verdict of that time still expects the symptoms.
func maySuppress(s rules.Symptoms, asOf, now time.Time) bool {
	return s.Expected && now.Before(s.Until) && now.Sub(asOf) <= staleVerdict
}

// surge is a Deployment that reads as short of pods, because surge has taken some that still serve from its ReplicaSet.
type surge struct {
	lifecycle.Workload
	pods int
	// until is when the first of their holds ends, and of is that pod's disruption.
	until time.Time
	of    *rules.Obituary
}

// surges are in the order of their names.
func surges(obituaries []*rules.Obituary, behind error, now time.Time) []surge {
	if behind != nil {
		return nil
	}
	found := map[lifecycle.Workload]surge{}
	for _, o := range obituaries {
		for _, p := range o.SurgedPods() {
			if !now.Before(p.HeldUntil) || now.Sub(o.AsOf) > staleVerdict {
				continue
			}
			s := found[p.Workload()]
			s.Workload, s.pods = p.Workload(), s.pods+1
			if lifecycle.Precedes(p.HeldUntil, s.until) {
				s.until, s.of = p.HeldUntil, o
			}
			found[s.Workload] = s
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b surge) int { return a.Compare(b.Workload) })
}

type daemonSet struct{ namespace, name string }

// unavailableOn lists the DaemonSets that count the node as unavailable. Listing one too many would
// explain away a broken pod on another node.
func unavailableOn(o *rules.Obituary) []daemonSet {
	counted, cleared := map[daemonSet]bool{}, map[daemonSet]bool{}
	nodeGone, byKarpenter := o.Facts.First(lifecycle.NodeGone).At, o.DrainedByKarpenter()
	for i := range o.Pods {
		p := &o.Pods[i]
		if p.Role != lifecycle.RoleDaemonSet {
			continue
		}
		owner := daemonSet{p.Namespace, p.Owner}
		if (nodeGone.IsZero() || !p.Removed) && (p.Tolerates || !byKarpenter) {
			counted[owner] = true
		}
		ready := p.Phase == lifecycle.PhaseRunning && p.Left().IsZero() && p.ReadySince.After(p.Unready)
		// A Node's deletion does not wake the DaemonSet controller, but the next change to a pod does.
		if recounted := !nodeGone.IsZero() && p.Seen.After(nodeGone); ready || recounted {
			cleared[owner] = true
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(counted)), func(d daemonSet) bool { return cleared[d] })
}
