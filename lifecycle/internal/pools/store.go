// Package pools knows how Karpenter's pools stand now: which nodes have drifted, and what uses their budgets up.
package pools

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// Store has the latest state of each NodePool, NodeClaim and Node, by name.
type Store struct {
	pools      map[string]state[lifecycle.NodePool]
	claims     map[string]state[claim]
	nodes      map[string]state[node]
	objections map[string]lifecycle.Objection
}

type state[T any] struct {
	value   T
	seen    time.Time
	version uint64
	gone    bool
}

type claim struct {
	lifecycle.Candidacy
	node, pool string
	// file is the one that shows it, if any does.
	file string
}

type node struct{ isReady, isLeaving, doNotDisrupt bool }

// New returns a store that knows nothing.
func New() *Store {
	return &Store{
		pools: map[string]state[lifecycle.NodePool]{}, claims: map[string]state[claim]{}, nodes: map[string]state[node]{},
		objections: map[string]lifecycle.Objection{},
	}
}

// Observe adds evidence, of any kind and in any order.
func (s *Store) Observe(o *lifecycle.Observation) {
	switch c := o.Candidacy; {
	case o.NodePool != nil:
		put(s.pools, o.NodePool.Name, *o.NodePool, o, o.NodePool.Gone)
	case o.Objection != nil && o.Objection.At.After(s.objections[o.Objection.Claim].At):
		s.objections[o.Objection.Claim] = *o.Objection
	case c != nil && o.StateOf == lifecycle.ObjectClaim:
		put(s.claims, o.About.Claim, claim{*c, o.About.Node, o.Traits.Pool, o.Source.File}, o, c.Gone)
	case c != nil:
		put(s.nodes, o.About.Node, node{c.Ready, c.Leaving, c.DoNotDisrupt}, o, c.Gone)
	}
}

func put[T any](states map[string]state[T], name string, value T, o *lifecycle.Observation, gone bool) {
	known := states[name]
	if cmp.Or(o.Seen.Compare(known.seen), cmp.Compare(o.Version, known.version)) >= 0 {
		states[name] = state[T]{value, o.Seen, o.Version, gone}
	}
}

// EndMissing drops what a complete list that began at that time lacked.
func (s *Store) EndMissing(of lifecycle.Object, began time.Time) {
	switch of {
	case lifecycle.ObjectPool:
		drop(s.pools, began, false)
	case lifecycle.ObjectClaim:
		drop(s.claims, began, false)
	case lifecycle.ObjectNode:
		drop(s.nodes, began, false)
	}
}

// Prune drops what was gone, or was last said, before that time.
func (s *Store) Prune(before time.Time) {
	drop(s.pools, before, true)
	drop(s.claims, before, true)
	drop(s.nodes, before, true)
	maps.DeleteFunc(s.objections, func(_ string, o lifecycle.Objection) bool { return o.At.Before(before) })
	s.claims, s.nodes = tight.Map(s.claims), tight.Map(s.nodes)
}

func drop[T any](states map[string]state[T], before time.Time, onlyGone bool) {
	maps.DeleteFunc(states, func(_ string, s state[T]) bool { return s.seen.Before(before) && (s.gone || !onlyGone) })
}

// HasClaims reports whether the state of any NodeClaim is known.
func (s *Store) HasClaims() bool { return len(s.claims) > 0 }

// Drifting returns the pools that have a drifted node, in name order. asOf says until when the state in a file holds.
func (s *Store) Drifting(asOf func(seen time.Time, file string) time.Time) []lifecycle.PoolState {
	byName := map[string]*lifecycle.PoolState{}
	for name, c := range s.claims {
		if c.gone || c.value.Drifted.IsZero() {
			continue
		}
		if byName[c.value.pool] == nil {
			byName[c.value.pool] = s.stateOf(c.value.pool)
		}
		pool := byName[c.value.pool]
		pool.Drifted = append(pool.Drifted, s.driftedNode(name, c.value))
		pool.AsOf = lifecycle.Latest(pool.AsOf, asOf(c.seen, c.value.file))
	}
	for _, c := range s.claims {
		if pool := byName[c.value.pool]; pool != nil && !c.gone {
			s.count(pool, c.value)
		}
	}
	var all []lifecycle.PoolState
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pool := byName[name]
		slices.Sort(pool.NotReady)
		slices.SortFunc(pool.Drifted, func(a, b lifecycle.DriftedNode) int {
			return cmp.Or(a.Drifted.Compare(b.Drifted), cmp.Compare(a.Claim, b.Claim))
		})
		all = append(all, *pool)
	}
	return all
}

func (s *Store) stateOf(name string) *lifecycle.PoolState {
	if known, isKnown := s.pools[name]; isKnown && !known.gone {
		return &lifecycle.PoolState{NodePool: known.value, IsKnown: true}
	}
	return &lifecycle.PoolState{NodePool: lifecycle.NodePool{Name: name}}
}

func (s *Store) driftedNode(name string, c claim) lifecycle.DriftedNode {
	n := s.nodes[c.node].value
	c.Ready, c.DoNotDisrupt, c.Leaving = n.isReady, n.doNotDisrupt, c.Leaving || n.isLeaving
	return lifecycle.DriftedNode{Subject: lifecycle.Subject{Node: c.node, Claim: name}, Candidacy: c.Candidacy, Objection: s.objections[name]}
}

// count follows Karpenter, whose budgets leave out the nodes that are not initialized or are being terminated.
func (s *Store) count(pool *lifecycle.PoolState, c claim) {
	if !c.Initialized || c.Terminating {
		return
	}
	pool.Nodes++
	switch n, isKnown := s.nodes[c.node]; {
	case c.Leaving || n.value.isLeaving:
		pool.Leaving++
	case isKnown && !n.value.isReady:
		pool.NotReady = append(pool.NotReady, c.node)
	}
}
