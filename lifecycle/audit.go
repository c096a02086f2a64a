package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// Audit is a [Tracker] for files. It keeps the files of different clusters apart, and derives each
// disruption as of the end of the evidence about it. It is not safe for concurrent use.
type Audit struct {
	options Options
	// inputs are in the order in which they were read. The first one's cluster is fed at once, and the
	// others wait, so that one large file costs no more than its tracker.
	inputs []*input
	byName map[string]*input
	first  *lookahead
}

// NewAudit returns an audit that knows nothing.
func NewAudit(options Options) *Audit {
	return &Audit{options: options, byName: map[string]*input{}, first: &lookahead{tracker: NewTracker(options)}}
}

// Observe adds evidence, which names its file.
func (a *Audit) Observe(o Observation) {
	in := a.byName[o.Source.File]
	if in == nil {
		in = &input{objects: map[uint64]struct{}{}, names: map[uint64]struct{}{}, isFed: len(a.inputs) == 0}
		a.inputs, a.byName[o.Source.File] = append(a.inputs, in), in
	}
	if isShared := in.note(&o, a.inputs[0]); isShared && !in.isFed {
		in.feed(a.first)
	}
	if in.isFed {
		a.first.observe(o)
	} else {
		in.waiting = append(in.waiting, o)
	}
}

// Disruptions derives every disruption, oldest first, and returns the latest time in the evidence. Call it once.
func (a *Audit) Disruptions() (all []Disruption, now time.Time) {
	for _, cluster := range clustersOf(a.inputs) {
		to := a.first
		if cluster[0] != a.inputs[0] {
			to = &lookahead{tracker: NewTracker(a.options)}
		}
		for _, in := range cluster {
			in.feed(to)
		}
		to.flush()
		to.tracker.joinRecordings()
		now = Latest(now, to.tracker.Now())
		found := to.tracker.Disruptions(to.tracker.Now())
		if all == nil { // they are too large to copy for nothing
			all = found
			continue
		}
		all = append(all, found...)
	}
	oldestFirst := func(a, b *Disruption) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.TraceID, b.TraceID))
	}
	if len(a.inputs) > 1 {
		slices.SortStableFunc(all, func(a, b Disruption) int { return oldestFirst(&a, &b) })
	}
	return all, now
}

func (in *input) feed(to *lookahead) {
	for _, o := range in.waiting {
		to.observe(o)
	}
	in.waiting, in.isFed = nil, true
}

// mostAhead is how many observations a [lookahead] holds.
const mostAhead = 20_000

// lookahead holds the start of a recording back until its Leases have shown the kubelets' clocks, which
// the stamps of its first lists are by.
type lookahead struct {
	tracker *Tracker
	file    string
	held    []Observation
}

func (l *lookahead) observe(o Observation) {
	isNewRecording := o.Source.Watched && o.Source.File != l.file
	if isNewRecording || len(l.held) >= mostAhead {
		l.flush()
	}
	if isNewRecording || len(l.held) > 0 {
		l.held = append(l.held, o)
	} else {
		l.tracker.Observe(o)
	}
	if isNewRecording {
		l.file = o.Source.File
	}
}

func (l *lookahead) flush() {
	renewals := map[string]int{}
	for i := range l.held {
		if o := &l.held[i]; o.Source.Watched {
			l.tracker.observeWatch(o)
		}
	}
	for i := range l.held {
		// Later renewals may be by a clock that has been set since.
		if o := &l.held[i]; o.Source.Watched && renewals[o.About.Node] < 3 {
			l.tracker.learnClock(o)
			if o.Renewal != nil {
				renewals[o.About.Node]++
			}
		}
	}
	for _, o := range l.held {
		l.tracker.Observe(o)
	}
	l.held = nil
}
