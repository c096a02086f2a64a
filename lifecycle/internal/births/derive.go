package births

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// AsOf returns where the evidence ends about an object that was last seen then, in that source.
type AsOf func(seen time.Time, source lifecycle.Source) time.Time

// Births derives them all, oldest first.
func (s *Store) Births(asOf AsOf) []lifecycle.Birth { return s.derive(s.all, asOf) }

// TakeChanged derives those with new evidence since the last call of either.
func (s *Store) TakeChanged(asOf AsOf) []lifecycle.Birth { return s.derive(s.changed, asOf) }

func (s *Store) derive(entries map[*entry]struct{}, asOf AsOf) []lifecycle.Birth {
	all := make([]lifecycle.Birth, 0, len(entries))
	for e := range entries {
		all = append(all, e.birth(asOf))
	}
	clear(s.changed)
	slices.SortFunc(all, func(a, b lifecycle.Birth) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID))
	})
	return all
}

func (e *entry) halves() []*half {
	return slices.DeleteFunc([]*half{e.claim, e.node}, func(h *half) bool { return h == nil })
}

func (e *entry) birth(asOf AsOf) lifecycle.Birth {
	first := cmp.Or(e.claim, e.node)
	b := lifecycle.Birth{
		Subject: e.Subject, Traits: e.traits, TraceID: e.BirthTraceID(), Start: first.created, Source: first.source,
		DaemonSetPods: e.pods.sorted(), Actions: e.actions,
	}
	b.End, b.Outcome = e.end()
	for _, h := range e.halves() {
		b.AsOf = lifecycle.Latest(b.AsOf, b.End, asOf(h.seen, h.lastSource))
		b.Down = lifecycle.Earliest(b.Down, h.down, h.deleted)
	}
	if e.node != nil {
		b.NodeCreated, b.ReadyUnseen = e.node.created, e.node.midway
	}
	if e.node != nil && !e.node.midway { // a Node that is Ready again has the stamp of that time
		b.Ready = e.node.ready
	}
	b.Steps = e.steps(&b)
	return b
}

func (e *entry) end() (time.Time, lifecycle.BirthOutcome) {
	var joined, deleted time.Time
	if e.node != nil {
		joined, deleted = e.node.joined, e.node.deleted
	}
	if e.claim != nil {
		joined, deleted = e.claim.initialized, lifecycle.Earliest(deleted, e.claim.deleted)
	}
	switch {
	case !joined.IsZero() && (deleted.IsZero() || !joined.After(deleted)):
		return joined, lifecycle.BirthJoined
	case !deleted.IsZero():
		return deleted, lifecycle.BirthDeleted
	}
	return time.Time{}, lifecycle.BirthInProgress
}

// steps follow one another with no gap, and stop at the first that has not finished.
func (e *entry) steps(b *lifecycle.Birth) (steps []lifecycle.BirthStep) {
	last := lifecycle.Step{Name: lifecycle.StepInitialize}
	if b.Outcome == lifecycle.BirthJoined {
		last.End = b.End
	}
	planned := []lifecycle.Step{last}
	if e.claim != nil {
		registered := cmp.Or(e.claim.registered, last.End)
		planned = []lifecycle.Step{
			{Name: lifecycle.StepLaunch, End: cmp.Or(e.claim.launched, registered)}, {Name: lifecycle.StepRegister, End: registered}, last,
		}
	}
	start, limit := b.Start, lifecycle.Latest(b.Start, cmp.Or(b.End, b.AsOf))
	for _, s := range planned {
		s.Open = s.End.IsZero() || s.End.Sub(limit) >= time.Second
		if s.Open || s.End.After(limit) {
			s.End = limit
		}
		s.Start, s.End = start, lifecycle.Latest(start, s.End)
		steps = append(steps, lifecycle.BirthStep{Step: s, Waits: e.waits(s)})
		if s.Open {
			break
		}
		start = s.End
	}
	return steps
}

// waits lists what the step was seen to wait on. An open step's last is what it waits on now.
func (e *entry) waits(s lifecycle.Step) (waits []lifecycle.TimedHoldup) {
	changes := []time.Time{s.Start}
	for _, h := range e.halves() {
		for _, sample := range h.holdups {
			if sample.at.After(s.Start) && (sample.at.Before(s.End) || s.Open && sample.at.Equal(s.End)) {
				changes = append(changes, sample.at)
			}
		}
	}
	slices.SortFunc(changes, time.Time.Compare)
	var current lifecycle.Holdup
	for _, at := range changes {
		holdup := e.holdupAt(s.Name, at)
		if holdup == current {
			continue
		}
		if current.On != "" {
			waits[len(waits)-1].Until = at
		}
		if holdup.On != "" {
			waits = append(waits, lifecycle.TimedHoldup{Holdup: holdup, From: at, Until: s.End})
		}
		current = holdup
	}
	return waits
}

// holdupAt asks the Node first: it knows why it is not Ready, and its NodeClaim hears of a change late.
func (e *entry) holdupAt(step lifecycle.StepName, at time.Time) lifecycle.Holdup {
	ofClaim, _ := e.claim.holdupAt(at)
	ofNode, hasNode := e.node.holdupAt(at)
	awaitsKubelet := ofClaim.On == lifecycle.HolderKubelet
	switch {
	case step == lifecycle.StepLaunch && ofClaim.On != lifecycle.HolderCloud:
		return lifecycle.Holdup{On: lifecycle.HolderCloud}
	case step == lifecycle.StepLaunch:
		return ofClaim
	case step == lifecycle.StepInitialize && ofNode.On != "":
		return ofNode
	case hasNode && awaitsKubelet:
		return lifecycle.Holdup{On: lifecycle.HolderKarpenter}
	case step == lifecycle.StepInitialize && awaitsKubelet && e.node != nil: // its Node will say more
		return lifecycle.Holdup{}
	case step == lifecycle.StepRegister && ofClaim.On != lifecycle.HolderKarpenter:
		return lifecycle.Holdup{On: lifecycle.HolderKubelet}
	case ofClaim.On == lifecycle.HolderCloud:
		return lifecycle.Holdup{}
	}
	return ofClaim
}
