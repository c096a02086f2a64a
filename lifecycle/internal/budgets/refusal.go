package budgets

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
)

// Refusal is the last time in a drain at which budgets kept a pod from eviction.
type Refusal struct {
	// Names has one budget, or several that overlap. It is empty if none refused.
	Names []string
	// Until is when they let the pod go. It is zero if they still refused at the end.
	Until time.Time
	// Line shows the first of them, if it came from a file.
	Line lifecycle.Line
}

// RefusalOf looks at the time from the start of a drain until the pod's removal.
func (s *Store) RefusalOf(p *lifecycle.Pod, during period.Period) Refusal {
	end := period.ToMillis(during.Until)
	drain := interval{min(period.ToMillis(during.From), end), end}
	covers := s.coversOf(p, drain)
	last, overlap := lastRefusal(covers), lastOverlap(covers)
	// The eviction API asks no budget about a pod that has not started.
	if overlap.to >= last.to && overlap.names != nil && p.Phase != lifecycle.PhasePending {
		last = overlap
	}
	if last.names == nil {
		return Refusal{}
	}
	r := Refusal{Names: last.names, Line: s.byName[p.Namespace][last.names[0]].lineAt(last.to.Time())}
	if last.to != drain.to {
		r.Until = (last.to + 1).Time()
	}
	return r
}

// AgainstChoice names the budgets for which Karpenter does not choose the pod's node at that time.
func (s *Store) AgainstChoice(p *lifecycle.Pod, at time.Time) []string {
	names := s.RefusalOf(p, period.Of(at, at)).Names
	isReady := p.ReadySince.After(p.Unready)
	if len(names) == 1 && !isReady && s.byName[p.Namespace][names[0]].LetsUnreadyGo {
		return nil
	}
	return names
}

// refusal is what kept a pod from eviction, and the last time at which it did.
type refusal struct {
	names []string
	to    period.Millis
}

// cover is the last interval of a drain in which a budget selected a pod.
type cover struct {
	*budget
	interval
}

// coversOf returns the budgets that selected the pod during the drain, the one that did so last first.
func (s *Store) coversOf(p *lifecycle.Pod, drain interval) []cover {
	if len(s.byName[p.Namespace]) == 0 {
		return nil
	}
	found := map[*budget]interval{}
	look := func(podLabels string, during interval) {
		set := labelindex.Labels(podLabels)
		for b := range s.selecting.Candidates(p.Namespace, set) {
			selects := func(state selection) bool { return state.exists && b.selectors[state.selector].Matches(set) }
			selected, ok := b.selection.last(during, selects)
			if earlier, known := found[b]; known && earlier.to+1 == selected.from {
				selected.from = earlier.from
			}
			if ok {
				found[b] = selected
			}
		}
	}
	relabelled := period.ToMillis(p.Former.LabelsUntil)
	if relabelled > drain.from {
		look(p.Former.Labels, interval{drain.from, min(relabelled-1, drain.to)})
	}
	look(p.Labels, interval{max(relabelled, drain.from), drain.to})
	covers := make([]cover, 0, len(found))
	for b, selected := range found {
		covers = append(covers, cover{b, selected})
	}
	slices.SortFunc(covers, func(a, b cover) int { return cmp.Or(cmp.Compare(b.to, a.to), cmp.Compare(a.Name, b.Name)) })
	return covers
}

// lastRefusal finds the budget that was the last to allow no eviction.
func lastRefusal(covers []cover) (last refusal) {
	for _, c := range covers {
		if blocked, ok := c.blocks.last(c.interval, func(blocks bool) bool { return blocks }); ok && blocked.to > last.to {
			last = refusal{[]string{c.Name}, blocked.to}
		}
	}
	return last
}

// lastOverlap finds the last time at which several budgets selected the pod. The eviction API then refuses,
// whatever they allow.
func lastOverlap(covers []cover) (last refusal) {
	for i := 1; i < len(covers) && last.to == 0; i++ {
		if covers[i].to >= covers[i-1].from {
			last.to = covers[i].to
		}
	}
	for _, c := range covers {
		if c.from <= last.to && last.to <= c.to {
			last.names = append(last.names, c.Name)
		}
	}
	slices.Sort(last.names)
	return last
}
