package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// RotationLinger is how long a rotation is still shown after its last node has gone.
	RotationLinger = time.Hour
	// justBefore is less than a node takes from its drift to its end.
	justBefore = 15 * time.Second
)

// Rotation is Karpenter's replacing of one pool's drifted nodes. It lasts for as long as the pool has one, without a break.
type Rotation struct {
	Cluster string `json:"cluster,omitempty"`
	Pool    string `json:"pool"`
	// Reason is what drifted, if all the nodes that are left agree.
	Reason string `json:"reason,omitempty"`
	// Start is when its first node drifted, and LastDone when the latest had gone.
	Start    time.Time `json:"start"`
	LastDone time.Time `json:"lastDone,omitzero"`
	AsOf     time.Time `json:"asOf"`
	// CountedFrom is set if it began before the evidence does. The nodes that had gone by then are not counted.
	CountedFrom time.Time `json:"countedFrom,omitzero"`

	Done     int `json:"done"`
	UnderWay int `json:"underWay"`
	ToGo     int `json:"toGo"`
	// Harm is what its disruptions have cost so far, and TraceIDs names those, oldest first.
	Harm     Cost     `json:"harm"`
	TraceIDs []string `json:"traceIDs,omitempty"`
	// HarmUnknown counts those of them whose outages nothing watched.
	HarmUnknown int `json:"harmUnknown,omitempty"`
	// Waits say what holds it up.
	Waits    []RotationWait `json:"waits,omitempty"`
	Findings []Finding      `json:"findings"`
}

// IsFinished reports whether no drifted node is left.
func (r *Rotation) IsFinished() bool { return r.UnderWay+r.ToGo == 0 }

// Worst is the highest severity among the findings; empty if there are none.
func (r *Rotation) Worst() Severity { return worstOf(r.Findings) }

// Turn is one disruption of a drifted node. It is all that a rotation needs of an obituary.
type Turn struct {
	lifecycle.Subject
	Pool, TraceID string
	Outcome       lifecycle.Outcome
	// Drifted is since when the node was so.
	Drifted, Start, End time.Time
	Cost                Cost
	HarmUnknown         bool
	// Blocker is the first pod that blocks its drain now.
	Blocker *Blocker
	// Awaited are the replacements that it waits for now, or that had not joined when it was cancelled.
	Awaited []string
}

// TurnOf reports false for a node that had not drifted. Any cause counts: an empty node is taken as such, and is done too.
func TurnOf(o *Obituary) (Turn, bool) {
	drifted := o.Facts.LevelAt(cmp.Or(o.End, o.AsOf), lifecycle.Drifted).At
	if drifted.IsZero() && o.Cause != lifecycle.CauseDrifted {
		return Turn{}, false
	}
	t := Turn{
		Subject: lifecycle.Subject{Node: o.Node, Claim: o.Claim}, Pool: o.Pool, TraceID: o.TraceID, Outcome: o.Outcome,
		Drifted: lifecycle.Earliest(drifted, o.Start), Start: o.Start, End: o.End, Cost: o.CostIn(nil), Awaited: o.NotJoined,
		Blocker: o.Blocker(),
	}
	t.HarmUnknown = !o.Coverage.Pods || slices.ContainsFunc(o.NotKnown, func(n NotKnown) bool { return n.Rule == WorkloadOutage })
	if step, _ := o.Waiting(); step.Name == lifecycle.StepTaint {
		t.Awaited = o.Replacements
	}
	return t, true
}

// Fleet is what one cluster's rotations follow from.
type Fleet struct {
	Cluster string
	// KnownSince is from when on Turns has every disruption.
	KnownSince, AsOf time.Time
	Pools            []lifecycle.PoolState
	Turns            []Turn
	Births           []*lifecycle.Birth
	// Protected is asked about few nodes, and only where a pool's budgets do not explain the wait.
	Protected func(node string) []lifecycle.ProtectedPod
}

// Rotations returns those that are under way or have lately finished, by pool.
func Rotations(f Fleet, s Settings) (all []Rotation) {
	pools, turns := map[string]lifecycle.PoolState{}, map[string][]Turn{}
	for _, t := range f.Turns {
		pools[t.Pool], turns[t.Pool] = lifecycle.PoolState{NodePool: lifecycle.NodePool{Name: t.Pool}, AsOf: f.AsOf}, append(turns[t.Pool], t)
	}
	for _, pool := range f.Pools {
		pools[pool.Name] = pool
	}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		r := newRotating(&f, pools[name], turns[name])
		if r.IsFinished() && r.AsOf.Sub(r.LastDone) > RotationLinger {
			continue
		}
		r.explain()
		r.judge(s.ForPool(name))
		all = append(all, r.Rotation)
	}
	return all
}

// rotating is a rotation that is being worked out.
type rotating struct {
	Rotation
	fleet *Fleet
	pool  lifecycle.PoolState
	turns []Turn
	// waiting are the nodes that are still to go.
	waiting []lifecycle.DriftedNode
}

func newRotating(f *Fleet, pool lifecycle.PoolState, turns []Turn) *rotating {
	r := &rotating{Rotation: Rotation{Cluster: f.Cluster, Pool: pool.Name, AsOf: pool.AsOf, Findings: []Finding{}}, fleet: f, pool: pool}
	r.Start, r.turns = LatestTurns(pool, turns)
	if f.KnownSince.Sub(r.Start) > justBefore {
		r.CountedFrom = f.KnownSince
	}
	// A NodeClaim outlives its Node, and two observers can give one disruption two trace IDs.
	done, leaving := map[string]bool{}, map[string]bool{}
	for _, t := range r.turns {
		if name := cmp.Or(t.Claim, t.Node); t.Outcome == lifecycle.OutcomeTerminated {
			done[name], r.LastDone = true, lifecycle.Latest(r.LastDone, t.End)
		}
		if t.Outcome == lifecycle.OutcomeInProgress { // its record can be written after its NodeClaim has gone
			leaving[cmp.Or(t.Claim, t.Node)] = true
		}
		r.Harm.Add(t.Cost)
		if t.HarmUnknown {
			r.HarmUnknown++
		}
		r.TraceIDs = append(r.TraceIDs, t.TraceID)
	}
	for i, n := range pool.Drifted {
		if i == 0 {
			r.Reason = n.Reason
		} else if n.Reason != r.Reason {
			r.Reason = ""
		}
		// A node that has only failed has an open disruption too.
		leaving[n.Claim] = n.Leaving
		if !n.Leaving && !done[n.Claim] {
			r.waiting = append(r.waiting, n)
		}
	}
	maps.DeleteFunc(leaving, func(name string, isLeaving bool) bool { return !isLeaving || done[name] })
	r.Done, r.UnderWay, r.ToGo = len(done), len(leaving), len(r.waiting)
	return r
}

// LatestTurns returns when the pool's last rotation began and its turns, oldest first. No other turn can matter again.
func LatestTurns(pool lifecycle.PoolState, turns []Turn) (start time.Time, latest []Turn) {
	if len(pool.Drifted) > 0 {
		start = pool.Drifted[0].Drifted
	}
	endOf := func(t Turn) time.Time { return cmp.Or(t.End, lifecycle.Latest(pool.AsOf, t.Start)) }
	latest = slices.SortedFunc(slices.Values(turns), func(a, b Turn) int { return endOf(b).Compare(endOf(a)) })
	for i, t := range latest {
		if endOf(t).Before(start) {
			latest = latest[:i]
			break
		}
		start = lifecycle.Earliest(start, t.Drifted)
	}
	slices.SortFunc(latest, func(a, b Turn) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID)) })
	return start, latest
}
