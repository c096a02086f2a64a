// Package budgets knows which PodDisruptionBudgets refused to let a pod go, and until when.
package budgets

import (
	"maps"
	"slices"
	"sort"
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
	// first is the first line of a file that shows it, and blocking has those on which it allows no eviction, oldest first.
	first    lifecycle.Line
	blocking lifecycle.Lines
}

type selection struct {
	selector string
	exists   bool
}

// Observe adds a state of a budget.
func (s *Store) Observe(state lifecycle.Budget, seen time.Time, source lifecycle.Source) {
	if s.byName[state.Namespace] == nil {
		s.byName[state.Namespace] = map[string]*budget{}
	}
	b := s.byName[state.Namespace][state.Name]
	if b == nil {
		b = &budget{Budget: state, selectors: map[string]labels.Selector{}}
		s.byName[state.Namespace][state.Name] = b
	}
	if source.File != "" {
		b.noteLine(lifecycle.Line{Says: lifecycle.SaysBlocked, At: seen, Source: source}, state.Blocks)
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

func (b *budget) noteLine(line lifecycle.Line, blocks bool) {
	if b.first.Says == 0 || line.Compare(b.first) < 0 {
		b.first = line
	}
	if i, known := slices.BinarySearchFunc(b.blocking, line, lifecycle.Line.Compare); blocks && !known {
		b.blocking = slices.Insert(b.blocking, i, line)
	}
}

// lineAt shows the budget allowing no eviction by that time or, if it only overlaps another, that it exists.
func (b *budget) lineAt(at time.Time) lifecycle.Line {
	i := sort.Search(len(b.blocking), func(i int) bool { return b.blocking[i].At.After(at) })
	if len(b.blocking) == 0 {
		return b.first
	}
	return b.blocking[max(i-1, 0)]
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
				gone := lifecycle.Budget{Namespace: b.Namespace, Name: b.Name, Selector: b.Selector, Gone: true}
				s.Observe(gone, list.Until, lifecycle.Source{})
			}
		}
	}
}
