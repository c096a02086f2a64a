// Package budgets knows which PodDisruptionBudgets refused to let a pod go, and until when.
package budgets

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
)

// Store has each budget's past.
type Store struct {
	byName map[string]map[string]*budget // by namespace and name
	// selecting finds the budgets that may select a pod.
	selecting labelindex.Index[*budget]
}

// New returns an empty store.
func New() *Store { return &Store{byName: map[string]map[string]*budget{}} }

// budget is a PodDisruptionBudget's last state, and its past.
type budget struct {
	lifecycle.Budget
	seen      time.Time
	blocks    series[bool]
	selection series[selection]
	selectors map[string]labels.Selector
}

type selection struct {
	selector string
	exists   bool
}

// Observe adds a state of a budget.
func (s *Store) Observe(state lifecycle.Budget, seen time.Time) {
	if s.byName[state.Namespace] == nil {
		s.byName[state.Namespace] = map[string]*budget{}
	}
	b := s.byName[state.Namespace][state.Name]
	if b == nil {
		b = &budget{Budget: state, selectors: map[string]labels.Selector{}}
		s.byName[state.Namespace][state.Name] = b
	}
	b.blocks = b.blocks.with(period.ToMillis(seen), state.Blocks)
	b.selection = b.selection.with(period.ToMillis(seen), selection{state.Selector, !state.Gone})
	if !seen.Before(b.seen) {
		b.Budget, b.seen = state, seen
	}
	if b.selectors[state.Selector] != nil || state.Gone {
		return
	}
	selector, err := labels.Parse(state.Selector)
	if err != nil {
		selector = labels.Nothing() // as the eviction API treats it
	}
	b.selectors[state.Selector] = selector
	s.selecting.Add(b.Namespace, selector, b)
}

// Prune drops what says nothing about that time or later.
func (s *Store) Prune(before time.Time) {
	s.selecting = labelindex.Index[*budget]{}
	maps.DeleteFunc(s.byName, func(_ string, budgets map[string]*budget) bool {
		maps.DeleteFunc(budgets, func(_ string, b *budget) bool { return b.Gone && b.seen.Before(before) })
		for _, b := range budgets {
			b.forgetBefore(period.ToMillis(before))
			for _, selector := range b.selectors {
				s.selecting.Add(b.Namespace, selector, b)
			}
		}
		return len(budgets) == 0
	})
}

func (b *budget) forgetBefore(at period.Millis) {
	b.blocks, b.selection = b.blocks.since(at), b.selection.since(at)
	maps.DeleteFunc(b.selectors, func(text string, _ labels.Selector) bool {
		return !slices.ContainsFunc(b.selection, func(r reading[selection]) bool { return r.value.selector == text })
	})
}

// EndMissing ends the budgets that a complete list lacked.
func (s *Store) EndMissing(list period.Period) {
	for _, budgets := range s.byName {
		for _, b := range budgets {
			if b.seen.Before(list.From) && !b.Gone {
				s.Observe(lifecycle.Budget{Namespace: b.Namespace, Name: b.Name, Selector: b.Selector, Gone: true}, list.Until)
			}
		}
	}
}
