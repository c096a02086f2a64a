package tracker

import (
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Audit is a [Tracker] for files. It keeps the files of different clusters apart, and derives each
// disruption as of the end of the evidence about it. It is not safe for concurrent use.
type Audit struct {
	options lifecycle.Options
	// inputs are in the order in which they were read. The first one's cluster is fed at once, and the
	// others wait, so that one large file costs no more than its tracker.
	inputs []*input
	byName map[string]*input
	first  *lookahead
}

// NewAudit returns an audit that knows nothing.
func NewAudit(options lifecycle.Options) *Audit {
	return &Audit{options: options, byName: map[string]*input{}, first: newFeed(options)}
}

func newFeed(options lifecycle.Options) *lookahead {
	t := New(options)
	t.machines.changed = nil
	return &lookahead{tracker: t}
}

// Observe adds evidence, which names its file.
func (a *Audit) Observe(o lifecycle.Observation) {
	in := a.byName[o.Source.File]
	if in == nil || in.endsBefore(&o) {
		in = &input{objects: map[uint64]struct{}{}, names: map[uint64]struct{}{}, isFed: len(a.inputs) == 0, previous: in}
		a.inputs, a.byName[o.Source.File] = append(a.inputs, in), in
	}
	isShared := in.note(&o, a.inputs[0])
	if isShared && !in.isFed {
		in.feed(a.first)
	}
	if in.isFed {
		a.first.observe(o)
	} else {
		in.waiting = append(in.waiting, o)
	}
}

// Disruptions derives every disruption, oldest first. Call it once.
func (a *Audit) Disruptions() (all []lifecycle.Disruption) {
	clusters := clustersOf(a.inputs)
	for _, in := range a.inputs {
		in.objects, in.names = nil, nil
	}
	for _, cluster := range clusters {
		to := a.first
		if cluster[0] != a.inputs[0] {
			to = newFeed(a.options)
		}
		for _, in := range cluster {
			in.feed(to)
		}
		to.flush()
		joinRecordings(to.tracker)
		found := to.tracker.Disruptions(to.tracker.Now())
		if all == nil { // they are too large to copy for nothing
			all = found
			continue
		}
		all = append(all, found...)
	}
	a.first = nil // judging them needs the room
	if len(a.inputs) > 1 {
		slices.SortStableFunc(all, func(a, b lifecycle.Disruption) int { return oldestFirst(&a, &b) })
	}
	return all
}

func (in *input) feed(to *lookahead) {
	for _, o := range in.waiting {
		to.observe(o)
	}
	in.waiting, in.isFed = nil, true
}

// joinRecordings tells the tracker what lies between the recordings of one cluster, whichever came first.
func joinRecordings(t *Tracker) {
	for i := 1; i < len(t.files.watched); i++ {
		ended, resumed := t.files.watched[i-1].Until, t.files.watched[i].From
		for _, of := range []lifecycle.Object{lifecycle.ObjectNode, lifecycle.ObjectClaim, lifecycle.ObjectPod, lifecycle.ObjectLease} {
			t.Unobserved(of, ended, resumed)
		}
		// No pod counts as ready past the recording that shows it.
		t.endMissingPods(period.Of(resumed, resumed))
	}
	if len(t.files.byName) == 1 {
		return
	}
	slices.SortFunc(t.files.lists, func(a, b completeList) int { return a.Until.Compare(b.Until) })
	for _, list := range t.files.lists {
		t.endMissing(list.of, list.Period)
	}
}
