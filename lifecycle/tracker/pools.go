package tracker

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// DriftingPools returns the pools that have a drifted node, in name order.
func (t *Tracker) DriftingPools(now time.Time) []lifecycle.PoolState {
	asOf := t.asOf(now)
	return t.pools.Drifting(func(seen time.Time, file string) time.Time {
		isRecording := file != "" && !t.files.byName[file].recorded.Until.IsZero()
		return asOf(seen, lifecycle.Source{File: file, Watched: isRecording})
	})
}

// ProtectedPods returns the pods for which Karpenter does not choose the node at that time.
func (t *Tracker) ProtectedPods(node string, at time.Time) (protected []lifecycle.ProtectedPod) {
	for _, p := range t.pods.On(node) {
		switch {
		case p.Seen.IsZero() || !p.Began().IsZero():
		case p.DoNotDisruptAt(at):
			protected = append(protected, lifecycle.ProtectedPod{Namespace: p.Namespace, Name: p.Name})
		case !p.Tolerates && p.Role != lifecycle.RoleStatic:
			if budgets := t.budgets.AgainstChoice(&p, at); len(budgets) > 0 {
				protected = append(protected, lifecycle.ProtectedPod{Namespace: p.Namespace, Name: p.Name, Budgets: budgets})
			}
		}
	}
	return protected
}

// Fleet is one cluster at the end of its evidence.
type Fleet struct {
	// HasClaims is true if the evidence has the state of a NodeClaim.
	HasClaims bool
	Pools     []lifecycle.PoolState
	// Protected has the protected pods of each drifted node.
	Protected map[string][]lifecycle.ProtectedPod
	// TraceIDs are those of its disruptions.
	TraceIDs []string
	// WatchedSince is when its last recording began or, with none, AsOf.
	WatchedSince, AsOf time.Time
}

func fleetOf(t *Tracker, disruptions []*lifecycle.Disruption) Fleet {
	f := Fleet{Pools: t.DriftingPools(t.Now()), Protected: map[string][]lifecycle.ProtectedPod{}, AsOf: t.Now()}
	f.HasClaims, f.WatchedSince = t.pools.HasClaims(), f.AsOf
	if recorded := t.files.watched; len(recorded) > 0 {
		f.WatchedSince = recorded[len(recorded)-1].From
	}
	for _, pool := range f.Pools {
		for _, n := range pool.Drifted {
			f.Protected[n.Node] = t.ProtectedPods(n.Node, pool.AsOf)
		}
	}
	for i := range disruptions {
		f.TraceIDs = append(f.TraceIDs, disruptions[i].TraceID)
	}
	return f
}
