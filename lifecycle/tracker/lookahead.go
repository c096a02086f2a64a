package tracker

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// A [lookahead] keeps at most mostAhead observations, of the first longestAhead. A kubelet renews its Lease every 10 seconds.
const (
	mostAhead    = 20_000
	longestAhead = time.Minute
)

// lookahead keeps the start of a recording back until its Leases have shown the kubelets' clocks, which
// the stamps of its first lists are by.
type lookahead struct {
	tracker *Tracker
	file    string
	waiting []lifecycle.Observation
}

func (l *lookahead) observe(o lifecycle.Observation) {
	isNewRecording := o.Source.Watched && o.Source.File != l.file
	if isNewRecording || isFull(l.waiting, &o) {
		l.flush()
	}
	if isNewRecording || len(l.waiting) > 0 {
		l.waiting = append(l.waiting, o)
	} else {
		l.tracker.Observe(o)
	}
	if isNewRecording {
		l.file = o.Source.File
	}
}

func isFull(waiting []lifecycle.Observation, next *lifecycle.Observation) bool {
	return len(waiting) >= mostAhead || len(waiting) > 0 && next.Seen.Sub(waiting[0].Seen) > longestAhead
}

// observeWhole is for a recording that is already in memory, and saves copying its start.
func (l *lookahead) observeWhole(all []lifecycle.Observation) {
	ahead := 0
	for ahead < len(all) && !isFull(all[:ahead], &all[ahead]) {
		ahead++
	}
	l.waiting = all[:ahead]
	l.flush()
	for i := ahead; i < len(all); i++ {
		l.tracker.Observe(all[i])
	}
}

func (l *lookahead) flush() {
	renewals := map[string]int{}
	for i := range l.waiting {
		if o := &l.waiting[i]; o.Source.Watched {
			l.tracker.observeArrival(o)
		}
	}
	for i := range l.waiting {
		// Later renewals may be by a clock that has been set since.
		if o := &l.waiting[i]; o.Source.Watched && renewals[o.About.Node] < 3 {
			l.tracker.clocks.Learn(o)
			if o.Renewal != nil {
				renewals[o.About.Node]++
			}
		}
	}
	for _, o := range l.waiting {
		l.tracker.Observe(o)
	}
	l.waiting = nil
}
