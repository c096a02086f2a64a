package derive

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// podSweep hands out the pods of one period after another, at a cost that follows their number alone. A node
// whose name is reused, or that reboots again and again, has many such periods.
type podSweep struct {
	pods []lifecycle.Pod
	// waiting has the indexes of those that are still to come, by their first sign. Present has those that may not have left.
	waiting, present []int
}

func newPodSweep(pods []lifecycle.Pod) *podSweep {
	s := &podSweep{pods: pods, waiting: make([]int, len(pods))}
	signs := make([]time.Time, len(pods))
	for i := range pods {
		s.waiting[i], signs[i] = i, pods[i].FirstSign()
	}
	slices.SortFunc(s.waiting, func(a, b int) int { return signs[a].Compare(signs[b]) })
	return s
}

// between returns, in their order, the pods that showed before until and did not leave before from. Either
// can be zero. From must not be earlier than in the call before.
func (s *podSweep) between(from, until time.Time) []lifecycle.Pod {
	hasCome := func(i int) bool { return until.IsZero() || s.pods[i].FirstSign().Before(until) }
	for len(s.waiting) > 0 && hasCome(s.waiting[0]) {
		s.present, s.waiting = append(s.present, s.waiting[0]), s.waiting[1:]
	}
	s.present = slices.DeleteFunc(s.present, func(i int) bool { return leftBefore(&s.pods[i], from) })
	slices.Sort(s.present)
	found := make([]lifecycle.Pod, 0, len(s.present))
	for _, i := range s.present {
		if hasCome(i) {
			found = append(found, s.pods[i])
		}
	}
	return found
}

func leftBefore(p *lifecycle.Pod, at time.Time) bool {
	last := p.Left()
	if last.IsZero() && p.Seen.IsZero() { // logs and Events do not tell of every end
		last = lifecycle.Latest(p.Began(), p.AliveUntil, p.Created).Add(noticeTime)
	}
	return !last.IsZero() && last.Before(at)
}
