package tracker

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Audit is a [Tracker] for files. It keeps the files of different clusters apart, and derives each
// disruption as of the end of the evidence about it. It is not safe for concurrent use.
type Audit struct {
	// NeedsCommands, if set, says whether that many disruptions need the links between the nodes of one command. Each can have 64.
	NeedsCommands func(disruptions int) bool
	// Derived, if set, is given each disruption before it is linked, from several goroutines. What it returns takes its place.
	Derived func(*lifecycle.Disruption) *lifecycle.Disruption

	options lifecycle.Options
	// inputs are in the order in which they were read. The first one's cluster is fed at once, and the
	// others wait, so that one large file costs no more than its tracker.
	inputs []*input
	byName map[string]*input
	// firstWith has the first input that had a UID, by its hash.
	firstWith map[uint64]*input
	births    []lifecycle.Birth
	fleets    []Fleet
}

// NewAudit returns an audit that knows nothing.
func NewAudit(options lifecycle.Options) *Audit {
	return &Audit{options: options, byName: map[string]*input{}, firstWith: map[uint64]*input{}}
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
		in = a.begin(o.Source.File, in)
	}
	in.note(&o)
	uids := []string{o.About.NodeUID, o.About.ClaimUID, o.UID}
	// The UIDs of a recording's Events would only take memory: it also has the objects that they are about.
	if o.Source.Watched && o.Source.Kind == lifecycle.FromEvent {
		uids = uids[:2]
	}
	for _, uid := range uids {
		if uid == "" {
			continue
		}
		hash := maphash.String(hashSeed, uid)
		if first := a.firstWith[hash]; first == nil {
			a.firstWith[hash] = in
		} else if first != in {
			in.join(first)
		}
	}
	if to := in.root().to; in.to == nil && to != nil {
		in.feed(to)
	}
	if in.to != nil {
		in.to.observe(o)
	} else {
		in.waiting = append(in.waiting, o)
	}
}

// begin starts an input. Previous is the part of the same file that has ended, if there is one.
func (a *Audit) begin(file string, previous *input) *input {
	in := &input{previous: previous, names: map[uint64]struct{}{}}
	if len(a.inputs) == 0 {
		in.to = newFeed(a.options)
	}
	// The first input has a tracker already. If it is no recording, it may yet turn out to belong with this one.
	if previous != nil && previous.to == nil && previous.standsAlone() && a.inputs[0].isRecording() {
		previous.to = newFeed(a.options)
		previous.to.observeWhole(previous.waiting)
		clear(previous.waiting)
		in.waiting, previous.waiting = previous.waiting[:0], nil
	}
	a.inputs, a.byName[file] = append(a.inputs, in), in
	return in
}

// Disruptions derives every disruption, oldest first. Call it once.
func (a *Audit) Disruptions() (all []*lifecycle.Disruption) {
	clusters := clustersOf(a.inputs)
	a.inputs, a.byName, a.firstWith = nil, nil, nil
	for _, cluster := range clusters {
		var to *lookahead
		for _, in := range cluster {
			to = cmp.Or(to, in.to)
		}
		if to == nil {
			to = newFeed(a.options)
		}
		for _, in := range cluster {
			in.feed(to)
			in.to, in.names = nil, nil // deriving and judging need the room
		}
		to.flush()
		joinRecordings(to.tracker)
		found := to.tracker.takeDisruptions(a.Derived)
		if a.NeedsCommands == nil || a.NeedsCommands(len(found)) {
			derive.Relate(found)
		} else {
			derive.RelateReplacements(found)
		}
		a.births = append(a.births, linkedBirths(to.tracker, found)...)
		a.fleets = append(a.fleets, fleetOf(to.tracker, found))
		all = append(all, found...)
	}
	if len(clusters) > 1 {
		slices.SortStableFunc(all, oldestFirst)
	}
	return all
}

// Births returns the births that the evidence shows under way, cluster by cluster. Call Disruptions first.
func (a *Audit) Births() []lifecycle.Birth { return a.births }

// Fleets returns each cluster as its evidence leaves it. Call Disruptions first.
func (a *Audit) Fleets() []Fleet { return a.fleets }

func linkedBirths(t *Tracker, disruptions []*lifecycle.Disruption) []lifecycle.Birth {
	all := t.Births(t.Now())
	LinkBirths(pointersTo(all), disruptions)
	return all
}

func pointersTo[T any](values []T) []*T {
	pointers := make([]*T, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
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
