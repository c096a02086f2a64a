package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// mostTurns bounds a pool in which some node is always drifted.
const mostTurns = 10_000

// Rotations returns those that are under way or have lately finished.
func (l *Ledger) Rotations() []rules.Rotation {
	now := time.Now().UTC()
	fleet := rules.Fleet{Cluster: l.judge.Cluster, AsOf: now, Pools: l.DriftingPools()}
	fleet.Protected = func(node string) (pods []lifecycle.ProtectedPod) {
		l.withTracker(func(t *tracker.Tracker) { pods = t.ProtectedPods(node, now) })
		return pods
	}
	for _, b := range l.Births() {
		fleet.Births = append(fleet.Births, &b.Birth)
	}
	// One that is forgotten between these two looks is in both.
	live := l.Outlines()
	l.mutex.RLock()
	turns := maps.Clone(l.turns)
	fleet.KnownSince = l.knownSince
	l.mutex.RUnlock()
	for _, o := range live {
		if _, isOver := turns[o.TraceID]; isOver {
			continue
		}
		if turn, isTurn := rules.TurnOf(o); isTurn {
			turns[o.TraceID] = turn
		}
	}
	for _, turn := range turns {
		fleet.Turns = append(fleet.Turns, turn)
	}
	return rules.Rotations(fleet, l.judge.Settings)
}

// DriftingPools returns the pools that have a drifted node.
func (l *Ledger) DriftingPools() (pools []lifecycle.PoolState) {
	l.withTracker(func(t *tracker.Tracker) { pools = t.DriftingPools(time.Now().UTC()) })
	return pools
}

// Remember counts a disruption that is over towards its pool's rotation, if it was a part of one.
func (l *Ledger) Remember(o *rules.Obituary) {
	if turn, isTurn := rules.TurnOf(o); isTurn && !o.End.IsZero() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.turns[o.TraceID] = turn
	}
}

// RecordedSince says that records were kept at that time already.
func (l *Ledger) RecordedSince(at time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.knownSince = lifecycle.Earliest(l.knownSince, at)
}

// pruneTurns keeps those of each pool's last rotation, while that is shown.
func (l *Ledger) pruneTurns(now time.Time) {
	pools := map[string]lifecycle.PoolState{}
	for _, pool := range l.DriftingPools() {
		pools[pool.Name] = pool
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	byPool := map[string][]rules.Turn{}
	for _, turn := range l.turns {
		byPool[turn.Pool] = append(byPool[turn.Pool], turn)
	}
	l.turns = map[string]rules.Turn{}
	for name, turns := range byPool {
		pool, isDrifting := pools[name]
		_, latest := rules.LatestTurns(pool, turns)
		isRecent := func(turn rules.Turn) bool { return now.Sub(turn.End) <= rules.RotationLinger }
		if !isDrifting && !slices.ContainsFunc(latest, isRecent) {
			continue
		}
		for _, turn := range latest[max(len(latest)-mostTurns, 0):] {
			l.turns[turn.TraceID] = turn
		}
	}
}
