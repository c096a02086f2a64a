package evidence

import (
	"errors"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// StrayGap is how far after the rest of its file a lone line must lie to be taken for a mistake.
const StrayGap = 7 * day

const (
	day = 24 * time.Hour
	// A tiny file has at most fewRecords.
	fewRecords = 8
	// Once a file has had mostFuture records from the future, it is this machine's clock that is wrong.
	mostFuture = 1000
)

var (
	errFuture = errors.New("a time that is in the future, and far from the rest of the evidence")
	errStray  = errors.New("a lone time that is far later than the rest of the file")
)

// clock finds where a file's evidence ends. One wrong stamp must not move that, so a record that
// leaps ahead waits until another one bears it out.
type clock struct {
	// record numbers the one that is being read, which begins at line.
	record, line int

	// These are of the records that were accepted. vouched is the latest time that needs no second record.
	first, beforeEnd, end, vouched time.Time
	records, lastCounted           int
	tells                          bool

	leap   *waiting
	future []*waiting
	// behind is true once this machine's clock is known to be behind the file.
	behind bool
}

// waiting is a record that is held back.
type waiting struct {
	record, line int
	at           time.Time
	// tells is true if it says something of a node, and watched if it is a line of a recording.
	tells, watched bool
	uses           []func()
}

// begin starts the next record.
func (f *file) begin(line int) {
	f.clock.record++
	f.clock.line, f.timeFault = line, nil
}

// saw counts a record of a known format, whether or not it tells of a disruption.
func (f *file) saw(at time.Time) {
	f.usable = true
	f.admit(at)
}

// emit observes a part of the current record, unless its time is in doubt.
func (f *file) emit(o lifecycle.Observation) {
	w := f.admit(o.Seen)
	if w == nil {
		f.clock.tells = f.clock.tells || len(o.Facts) > 0
		f.Reader.emit(o)
		return
	}
	held := o
	w.tells, w.watched = w.tells || len(o.Facts) > 0 || o.Pod != nil, w.watched || o.Source.Watched
	w.uses = append(w.uses, func() { f.Reader.emit(held) })
}

// vouch takes the time of a record that stands alone by nature: an object's last change, or an obituary.
func (f *file) vouch(at time.Time, use func()) {
	f.usable = true
	accept := func() {
		f.clock.vouched, f.clock.tells = lifecycle.Latest(f.clock.vouched, at), true
		use()
	}
	if f.isFuture(at) {
		w := f.admit(at)
		w.tells, w.uses = true, append(w.uses, accept)
		return
	}
	f.clock.accept(f.clock.record, at)
	accept()
}

func (f *file) isFuture(at time.Time) bool {
	return at.Unix() > f.Today.Unix()+int64(day/time.Second) && !f.Today.IsZero() && !f.clock.behind
}

// admit accepts the current record, or returns where it waits.
func (f *file) admit(at time.Time) *waiting {
	c := &f.clock
	if at.IsZero() {
		return nil
	}
	if !f.isFuture(at) {
		return c.place(c.record, c.line, at)
	}
	if len(c.future) == 0 || c.future[len(c.future)-1].record != c.record {
		c.future = append(c.future, &waiting{record: c.record, line: c.line, at: at})
	}
	if len(c.future) > mostFuture && c.future[0].record != c.record {
		// The current record's caller has yet to say what it holds.
		current := c.future[len(c.future)-1]
		c.future = c.future[:len(c.future)-1]
		c.believeFuture()
		c.leap.release(c)
		c.leap = current
		return current
	}
	return c.future[len(c.future)-1]
}

func (c *clock) place(record, line int, at time.Time) *waiting {
	if c.leap != nil && c.leap.record == record {
		return c.leap
	}
	if c.leap != nil && c.leap.at.Sub(at) <= day {
		c.leap.release(c)
	}
	if c.leap == nil && at.Unix()-c.end.Unix() > int64(day/time.Second) {
		c.leap = &waiting{record: record, line: line, at: at}
		return c.leap
	}
	c.accept(record, at)
	return nil
}

func (c *clock) accept(record int, at time.Time) {
	if at.IsZero() {
		return
	}
	if record != c.lastCounted {
		c.records, c.lastCounted = c.records+1, record
		switch {
		case at.After(c.end):
			c.beforeEnd = c.end
		case at.After(c.beforeEnd):
			c.beforeEnd = at
		}
	}
	if at.After(c.end) {
		c.end = at
	}
	if c.first.IsZero() || at.Before(c.first) {
		c.first = at
	}
}

func (w *waiting) release(c *clock) {
	if w == nil {
		return
	}
	if c.leap == w {
		c.leap = nil
	}
	c.accept(w.record, w.at)
	c.tells = c.tells || w.tells
	for _, use := range w.uses {
		use()
	}
}

func (c *clock) believeFuture() {
	for _, w := range c.future {
		if c.place(w.record, w.line, w.at) == nil {
			w.release(c)
		} else {
			c.leap = w
		}
	}
	c.future, c.behind = nil, true
}

// soFar is the latest time that the file has shown.
func (c *clock) soFar() time.Time {
	if c.leap != nil {
		return lifecycle.Latest(c.end, c.leap.at)
	}
	return c.end
}

// present counts the records that are not from the future.
func (c *clock) present() int {
	if c.leap != nil {
		return c.records + 1
	}
	return c.records
}

// settleTimes decides on every record that still waits.
func (r *Reader) settleTimes() {
	present, latest := 0, time.Time{}
	for _, f := range r.files {
		present, latest = present+f.clock.present(), lifecycle.Latest(latest, f.clock.soFar())
	}
	for _, f := range r.files {
		f.settleFuture(present, latest)
		f.settleLeap()
	}
}

// settleFuture skips the records from the future if they are few among the file's, or a tiny file among others.
func (f *file) settleFuture(present int, latest time.Time) {
	c := &f.clock
	few := len(c.future) <= c.present() || len(c.future) <= min(fewRecords, present)
	near := slices.ContainsFunc(c.future, func(w *waiting) bool { return w.at.Sub(latest).Abs() <= day })
	if !few || near {
		c.believeFuture()
	}
	for _, w := range c.future {
		f.skip(errFuture, origin{line: w.line}, nil)
	}
	c.future = nil
}

// settleLeap skips a last record that lies far ahead. A log can be quiet for days, so there it must also tell nothing.
func (f *file) settleLeap() {
	c := &f.clock
	w := c.leap
	if w == nil {
		return
	}
	gap := w.at.Sub(c.end)
	far := w.watched && gap > day || !w.tells && gap > StrayGap
	if c.records < 2 || !far || gap < c.end.Sub(c.first) {
		w.release(c)
		return
	}
	f.skip(errStray, origin{line: w.line}, nil)
	c.leap = nil
}

// flushClock says where the file's evidence ends.
func (f *file) flushClock() {
	if !f.clock.end.IsZero() {
		f.Reader.emit(lifecycle.Observation{Seen: f.clock.end.UTC(), Source: f.source(origin{})})
	}
}

// Now is the latest time in the evidence, once it is finished. A single record, or a tiny file that tells
// of no node, counts only if it is no more than the gap after the rest.
func (r *Reader) Now(gap time.Duration) time.Time {
	var sure time.Time
	for _, f := range r.files {
		if c := &f.clock; c.tells || c.records > fewRecords {
			sure = lifecycle.Latest(sure, lifecycle.Latest(c.beforeEnd, c.vouched))
		}
	}
	now := sure
	for _, f := range r.files {
		if sure.IsZero() || f.clock.end.Sub(sure) <= gap {
			now = lifecycle.Latest(now, f.clock.end)
		}
	}
	return now.UTC()
}
