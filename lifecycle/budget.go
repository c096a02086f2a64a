package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// budget is a PodDisruptionBudget's last state, and its past.
type budget struct {
	Budget
	seen      time.Time
	blocks    series[bool]
	selection series[selection]
	selectors map[string]labels.Selector
}

type selection struct {
	selector string
	exists   bool
}

func (t *Tracker) observeBudget(state Budget, seen time.Time) {
	if t.budgets[state.Namespace] == nil {
		t.budgets[state.Namespace] = map[string]*budget{}
	}
	b := t.budgets[state.Namespace][state.Name]
	if b == nil {
		b = &budget{Budget: state, selectors: map[string]labels.Selector{}}
		t.budgets[state.Namespace][state.Name] = b
	}
	b.blocks = b.blocks.with(toMillis(seen), state.Blocks)
	b.selection = b.selection.with(toMillis(seen), selection{state.Selector, !state.Gone})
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
	t.selecting.add(b, selector)
}

func (t *Tracker) pruneBudgets(before time.Time) {
	t.selecting = nil
	maps.DeleteFunc(t.budgets, func(_ string, budgets map[string]*budget) bool {
		maps.DeleteFunc(budgets, func(_ string, b *budget) bool { return b.Gone && b.seen.Before(before) })
		for _, b := range budgets {
			b.forgetBefore(toMillis(before))
			for _, selector := range b.selectors {
				t.selecting.add(b, selector)
			}
		}
		return len(budgets) == 0
	})
}

func (b *budget) forgetBefore(at millis) {
	b.blocks, b.selection = b.blocks.since(at), b.selection.since(at)
	maps.DeleteFunc(b.selectors, func(text string, _ labels.Selector) bool {
		return !slices.ContainsFunc(b.selection, func(r reading[selection]) bool { return r.value.selector == text })
	})
}

// cover is the last interval of a drain in which a budget selected a pod.
type cover struct {
	*budget
	interval
}

// budgetHold is what kept a pod from eviction, and the last time at which it did.
type budgetHold struct {
	names []string
	to    millis
}

// nameBudget records on the pod which budgets held it between the start of the drain and its removal.
func (t *Tracker) nameBudget(p *Pod, drainStart, now time.Time) {
	if p.Seen.IsZero() {
		return
	}
	end := now
	if stopped := Earliest(p.Stopped(), p.Left()); !stopped.IsZero() {
		end = stopped.Add(-time.Second) // the removal itself uses the budget up
	}
	drain := interval{min(toMillis(drainStart), toMillis(end)), toMillis(end)}
	covers := t.coversOf(p, drain)
	hold := lastRefusal(covers)
	// The eviction API asks no budget about a pod that has not started.
	if overlap := lastOverlap(covers); overlap.to >= hold.to && overlap.names != nil && p.Phase != PhasePending {
		hold = overlap
	}
	// An Event or a stored record says that a budget once held the pod. A watch knows whether one still does.
	list, listed := t.vigil.lists[ObjectBudget]
	if p.Watched && (hold.names != nil || listed && !list.until.After(end)) {
		p.Blocked = false
	}
	if hold.names == nil {
		return
	}
	p.Budget, p.Overlap = hold.names[0], Overlap{Held: len(hold.names) > 1, Budget: strings.Join(hold.names[1:], ",")}
	p.Blocked, p.BudgetUntil = p.Blocked || hold.to == drain.to, time.Time{}
	if !p.Blocked {
		p.BudgetUntil = (hold.to + 1).time()
	}
}

// coversOf returns the budgets that selected the pod during the drain, the one that did so last first.
func (t *Tracker) coversOf(p *Pod, drain interval) []cover {
	if len(t.budgets[p.Namespace]) == 0 {
		return nil
	}
	found := map[*budget]interval{}
	look := func(podLabels string, during interval) {
		set := labelSet(podLabels)
		for _, b := range t.selecting.candidates(p.Namespace, set) {
			selects := func(s selection) bool { return s.exists && b.selectors[s.selector].Matches(set) }
			selected, ok := b.selection.last(during, selects)
			if earlier, known := found[b]; known && earlier.to+1 == selected.from {
				selected.from = earlier.from
			}
			if ok {
				found[b] = selected
			}
		}
	}
	relabelled := p.Former.labelsUntil
	if relabelled > drain.from {
		look(p.Former.labels, interval{drain.from, min(relabelled-1, drain.to)})
	}
	look(p.Labels, interval{max(relabelled, drain.from), drain.to})
	covers := make([]cover, 0, len(found))
	for b, selected := range found {
		covers = append(covers, cover{b, selected})
	}
	slices.SortFunc(covers, func(a, b cover) int { return cmp.Or(cmp.Compare(b.to, a.to), cmp.Compare(a.Name, b.Name)) })
	return covers
}

// labelSet spares the library's parser, which spends its time on checking each label again.
func labelSet(text string) labels.Set {
	set := labels.Set{}
	for pair := range strings.SplitSeq(text, ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			set[key] = value
		}
	}
	return set
}

// lastRefusal finds the budget that was the last to allow no eviction.
func lastRefusal(covers []cover) (hold budgetHold) {
	for _, c := range covers {
		if blocked, ok := c.blocks.last(c.interval, func(blocks bool) bool { return blocks }); ok && blocked.to > hold.to {
			hold = budgetHold{[]string{c.Name}, blocked.to}
		}
	}
	return hold
}

// lastOverlap finds the last time at which several budgets selected the pod. The eviction API then refuses,
// whatever they allow.
func lastOverlap(covers []cover) (hold budgetHold) {
	for i := 1; i < len(covers) && hold.to == 0; i++ {
		if covers[i].to >= covers[i-1].from {
			hold.to = covers[i].to
		}
	}
	for _, c := range covers {
		if c.from <= hold.to && hold.to <= c.to {
			hold.names = append(hold.names, c.Name)
		}
	}
	slices.Sort(hold.names)
	return hold
}
