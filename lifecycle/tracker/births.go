package tracker

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/births"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
)

// Births derives the births that are under way or have lately ended, oldest first.
func (t *Tracker) Births(now time.Time) []lifecycle.Birth {
	return t.completed(t.births.Births(t.asOf(now)))
}

// TakeChangedBirths derives those with new evidence since the last call of either.
func (t *Tracker) TakeChangedBirths(now time.Time) []lifecycle.Birth {
	return t.completed(t.births.TakeChanged(t.asOf(now)))
}

// NoteBirthAction adds what was done about a birth.
func (t *Tracker) NoteBirthAction(b *lifecycle.Birth, action lifecycle.Action) {
	t.births.NoteAction(b.NodeUID, action)
}

// asOf ends what a file shows with that file, or with the recordings around it.
func (t *Tracker) asOf(now time.Time) births.AsOf {
	return func(seen time.Time, source lifecycle.Source) time.Time {
		switch {
		case source.File == "":
			return now
		case source.Watched:
			return lifecycle.Earliest(now, lifecycle.Latest(seen, t.files.watched.Around(seen).Until))
		}
		return lifecycle.Latest(seen, t.files.byName[source.File].end)
	}
}

// completed adds what the rest of the evidence knows.
func (t *Tracker) completed(all []lifecycle.Birth) []lifecycle.Birth {
	for i := range all {
		b := &all[i]
		if l := t.leases[b.Node]; l != nil && l.Watched && len(l.Renewed) > 0 && b.Down.IsZero() {
			heard := lifecycle.Latest(b.NodeCreated, l.Renewed[len(l.Renewed)-1].Until)
			b.Silent = b.AsOf.Sub(heard) >= l.Patience
		}
		if claim := t.machines.claims[b.Claim]; claim != nil {
			for _, f := range claim.Moments(lifecycle.Replaces) {
				b.Links = append(b.Links, lifecycle.Link{Relation: lifecycle.ReplacedNode, TraceID: f.Stamp, Node: f.Detail})
			}
		}
	}
	return all
}

// LinkBirths links each birth to the disruptions that link to it.
func LinkBirths(all []*lifecycle.Birth, disruptions []*lifecycle.Disruption) {
	byID := make(map[string]*lifecycle.Birth, len(all))
	for _, b := range all {
		byID[b.TraceID] = b
	}
	for _, d := range disruptions {
		for _, to := range d.BirthLinks {
			back := lifecycle.Link{Relation: lifecycle.ReplacedNode, TraceID: d.TraceID, Node: d.Name()}
			if to.Relation == lifecycle.OwnBirth {
				back.Relation = lifecycle.OwnDisruption
			}
			if b := byID[to.TraceID]; b != nil && !slices.Contains(b.Links, back) {
				b.Links = append(slices.Clip(b.Links), back)
			}
		}
	}
}

// BirthsOf derives the births of machines of any age, from the present state of their Nodes, NodeClaims and pods.
func BirthsOf(present []lifecycle.Observation, now time.Time) []lifecycle.Birth {
	t := New(lifecycle.DefaultOptions())
	t.births.KeepsAll = true
	for i := range present {
		t.observeBirth(&present[i])
	}
	// A Node alone does not keep the time at which it was first Ready.
	return slices.DeleteFunc(t.Births(now), func(b lifecycle.Birth) bool { return b.Claim == "" && b.ReadyUnseen })
}

func (t *Tracker) observeBirth(o *lifecycle.Observation) {
	switch {
	case o.Joining != nil:
		t.births.Observe(o, t.watch.Began)
	case o.Pod != nil && o.Pod.Role == lifecycle.RoleDaemonSet && o.Source.Kind == lifecycle.FromState:
		t.births.ObservePod(o, t.machines.hasNode)
	}
}

// hasNode reports whether the state of a Node of that name has been seen.
func (m *machines) hasNode(name string) bool {
	return slices.ContainsFunc(m.nodes[name], func(h *history.History) bool { return !h.Seen.IsZero() })
}
