package derive

import (
	"slices"
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// afterlife is how long evidence can trail a Node's removal. Later evidence under a name alone is
	// about another machine.
	afterlife = 15 * time.Minute
	// longestCommand is how long Karpenter waits at most for a chosen node's replacement.
	longestCommand = time.Hour
)

// cut finds where each of the life's disruptions opens and ends.
//
//	          taint, deletion, eviction under a cordon, or down after Ready
//	(none) ────────────────────────────────────────────────────────────────> in-progress
//	  ^                                                                          │
//	  ├── cancelled: every marker withdrawn, never down <────────────────────────┤
//	  ├── recovered: Ready again and no disruptor left  <────────────────────────┤
//	  └── drained:   only cordoned, emptied, left alone <────────────────────────┤
//	      terminated: the Node is gone                  <────────────────────────┘
func (l *life) cut() []*draft {
	now, facts := lifecycle.Earliest(l.in.Now, l.extent.end), l.withEvictions()
	w := walker{life: l, now: now, created: l.facts.First(lifecycle.Created, lifecycle.Registered).At}
	w.room = min(len(facts), usualFacts)
	w.scene = l.in.Scratch.Facts(w.room)
	w.podsAtStart = sync.OnceValue(func() *podSweep { return newPodSweep(l.pods()) })
	for _, f := range facts {
		w.leaveDrained(f.At)
		w.leaveRebooted(f.At.Add(-joinTime))
		w.step(f)
	}
	w.leaveDrained(now)
	w.leaveRebooted(now)
	if w.open != nil {
		w.done = append(w.done, w.open)
	}
	l.applyPins(w.done)
	retired := max(l.node.Retired, l.claim.Retired).Time()
	drafts := slices.DeleteFunc(w.done, func(d *draft) bool { return d.Start.Before(retired) || endsWithItsPod(d) })
	for i, d := range drafts {
		d.Facts = withoutRedundant(d.Facts)
		if i > 0 {
			drafts[i-1].next, d.previous = d.Start, drafts[i-1].End
		}
	}
	return drafts
}
