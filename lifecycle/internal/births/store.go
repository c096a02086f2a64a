// Package births keeps the evidence about the nodes that are joining, and derives their births. It keeps nothing of any other node.
package births

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

const (
	// afterEnd is how long a birth is kept after its end. Its pods need [lifecycle.PodStartTime] of that.
	afterEnd = 2 * lifecycle.PodStartTime
	// mostActions is far above the two silences that a birth gets.
	mostActions = 20
)

// Store is not safe for concurrent use.
type Store struct {
	// KeepsAll makes a birth of every node, however old.
	KeepsAll bool

	all, changed map[*entry]struct{}
	// byUID has the UIDs of Nodes and of NodeClaims. byName has the newest Node under each name.
	byUID, byInstance, byName map[string]*entry
	// strays are the pods that arrived before their Node, by its name.
	strays map[string]*pods
}

// entry is one machine. Either half is nil until its object is seen.
type entry struct {
	lifecycle.Subject
	traits      lifecycle.Traits
	claim, node *half
	pods        *pods
	actions     []lifecycle.Action
}

// New returns an empty store.
func New() *Store {
	return &Store{
		all: map[*entry]struct{}{}, changed: map[*entry]struct{}{}, strays: map[string]*pods{},
		byUID: map[string]*entry{}, byInstance: map[string]*entry{}, byName: map[string]*entry{},
	}
}

// Observe takes the state of a Node or NodeClaim. Began is when the watching began, or zero.
func (s *Store) Observe(o *lifecycle.Observation, began time.Time) {
	isNode := o.StateOf == lifecycle.ObjectNode
	if o.UID == "" || o.Joining.Created.IsZero() {
		return
	}
	e, partner := s.byUID[o.UID], s.partnerOf(o.About, isNode)
	if e == nil && partner == nil && !s.admits(o, began) {
		return
	}
	if e == nil {
		e = cmp.Or(partner, &entry{pods: &pods{}})
	} else if partner != nil && partner != e && (e.claim == nil || e.node == nil) {
		s.merge(e, partner)
	}
	side := &e.claim
	if isNode {
		side = &e.node
	}
	if *side == nil {
		*side = newHalf(o, began)
	}
	(*side).observe(o)
	e.Subject, e.traits = e.JoinedWith(o.About), e.traits.JoinedWith(o.Traits)
	s.index(e)
}

// admits picks the objects that are joining. A node that is Ready at first sight may have failed since it joined.
func (s *Store) admits(o *lifecycle.Observation, began time.Time) bool {
	j := o.Joining
	return s.KeepsAll || j.Deleted.IsZero() && (j.Unfinished || isNew(o, began))
}

// isNew is true of an object that was created a moment ago, under the watch.
func isNew(o *lifecycle.Observation, began time.Time) bool {
	return o.Source.Watched && o.Joining.Created.After(began) && o.Seen.Sub(o.Joining.Created) < lifecycle.PodStartTime
}

// partnerOf finds the entry that has the other half of the machine, and lacks this one.
func (s *Store) partnerOf(about lifecycle.Subject, isNode bool) *entry {
	for _, e := range []*entry{s.byUID[about.ClaimUID], s.byInstance[about.ProviderID]} {
		if e != nil && (isNode && e.node == nil || !isNode && e.claim == nil) {
			return e
		}
	}
	return nil
}

func (s *Store) merge(into, from *entry) {
	s.drop(from)
	if from.node != nil {
		into.node, into.pods, into.actions = from.node, from.pods, from.actions
	} else {
		into.claim = from.claim
	}
	into.Subject, into.traits = into.JoinedWith(from.Subject), into.traits.JoinedWith(from.traits)
}

func (s *Store) index(e *entry) {
	s.all[e], s.changed[e] = struct{}{}, struct{}{}
	if e.ClaimUID != "" && (e.claim != nil || s.byUID[e.ClaimUID] == nil) {
		s.byUID[e.ClaimUID] = e
	}
	if e.ProviderID != "" {
		s.byInstance[e.ProviderID] = e
	}
	if e.node == nil {
		return
	}
	s.byUID[e.NodeUID] = e
	if other := s.byName[e.Node]; other == nil || !other.node.created.After(e.node.created) {
		s.byName[e.Node] = e
	}
	if early := s.strays[e.Node]; early != nil {
		e.pods.adopt(early, e.node.created)
		delete(s.strays, e.Node)
	}
}

func (s *Store) drop(e *entry) {
	forget := func(index map[string]*entry, key string) {
		if index[key] == e {
			delete(index, key)
		}
	}
	forget(s.byUID, e.ClaimUID)
	forget(s.byUID, e.NodeUID)
	forget(s.byInstance, e.ProviderID)
	forget(s.byName, e.Node)
	delete(s.all, e)
	delete(s.changed, e)
}

// ObservePod takes the state of a DaemonSet's pod. It asks hasNode whether its Node has been seen.
func (s *Store) ObservePod(o *lifecycle.Observation, hasNode func(string) bool) {
	p := o.Pod
	if e := s.byName[p.Node]; e != nil {
		if e.followsPodsAt(o.Seen) && e.pods.observe(o) {
			s.changed[e] = struct{}{}
		}
		return
	}
	if s.strays[p.Node] == nil && p.ReadySince.IsZero() && !hasNode(p.Node) {
		s.strays[p.Node] = &pods{}
	}
	if early := s.strays[p.Node]; early != nil {
		early.observe(o)
	}
}

func (e *entry) followsPodsAt(at time.Time) bool {
	end, _ := e.end()
	return end.IsZero() || at.Sub(end) <= lifecycle.PodStartTime
}

// NoteAction adds what was done about a Node's birth.
func (s *Store) NoteAction(nodeUID string, action lifecycle.Action) {
	if e := s.byUID[nodeUID]; e != nil && len(e.actions) < mostActions {
		e.actions = append(slices.Clip(e.actions), action)
		s.changed[e] = struct{}{}
	}
}

// EndMissing takes whatever a complete list of one kind lacked as deleted.
func (s *Store) EndMissing(of lifecycle.Object, list period.Period) {
	for e := range s.all {
		h := e.claim
		if of == lifecycle.ObjectNode {
			h = e.node
		}
		if h != nil && h.source.Watched && h.seen.Before(list.From) && h.deleted.IsZero() {
			h.deleted, s.changed[e] = list.Until, struct{}{}
		}
	}
}

// HasChanged reports whether any birth has new evidence.
func (s *Store) HasChanged() bool { return len(s.changed) > 0 }

// Prune drops the births that are over.
func (s *Store) Prune(now time.Time) {
	for e := range s.all {
		end, _ := e.end()
		if !end.IsZero() && now.Sub(end) > afterEnd {
			s.drop(e)
		}
	}
	maps.DeleteFunc(s.strays, func(_ string, early *pods) bool { return now.Sub(early.seen) > afterEnd })
}
