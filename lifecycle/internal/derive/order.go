package derive

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// orderFacts drops the facts that better evidence overrules, and sorts the rest.
func (l *life) orderFacts() {
	l.facts = slices.DeleteFunc(l.facts, l.overruled)
	readyLast(l.facts)
	initializedLast(l.facts)
	l.facts.Sort()
}

// overruled drops Events about a level whose every state is watched: they are coarser, and late. It also
// drops what a list of much later only bounds.
func (l *life) overruled(f lifecycle.Fact) bool {
	if f.Inferred && f.Source == lifecycle.WatchedState && !l.extent.end.IsZero() {
		return f.At.After(l.extent.end)
	}
	if !l.node.Watched || f.Source.Kind != lifecycle.FromEvent {
		return false
	}
	if !f.Source.Watched && !l.isWatched(period.Of(f.At.Add(-period.LongestLag), f.At.Add(period.LongestLag))) {
		return false
	}
	switch f.Kind {
	case lifecycle.Ready, lifecycle.NotReady, lifecycle.Unknown, lifecycle.Cordoned, lifecycle.NodeGone:
		return true
	}
	return false
}

// readyLast moves an Event's Ready behind a NotReady that finer evidence puts in the same second, as
// it does when a node joins quickly.
func readyLast(facts lifecycle.Facts) {
	lastDown := map[int64]time.Time{} // by second
	for _, down := range facts.All(lifecycle.NotReady) {
		lastDown[down.At.Unix()] = lifecycle.Latest(lastDown[down.At.Unix()], down.At)
	}
	for i := range facts {
		up := &facts[i]
		if (up.Kind == lifecycle.Ready || up.Kind == lifecycle.Initialized) && up.Source.Kind == lifecycle.FromEvent {
			up.At = lifecycle.Latest(up.At, lastDown[up.At.Unix()])
		}
	}
}

// initializedLast moves Karpenter's word that a node has been Ready behind the NotReady that the node was born
// with. Two clocks stamp them, and they can be less than a second apart.
func initializedLast(facts lifecycle.Facts) {
	born := slices.IndexFunc(facts, func(f lifecycle.Fact) bool { return f.Level() == lifecycle.Ready })
	if born < 0 || facts[born].Kind != lifecycle.NotReady {
		return
	}
	for i := range facts {
		if f := &facts[i]; f.Kind == lifecycle.Initialized && facts[born].At.Sub(f.At) <= 2*lifecycle.Tolerance {
			f.At = lifecycle.Latest(f.At, facts[born].At.Add(time.Millisecond))
		}
	}
}
