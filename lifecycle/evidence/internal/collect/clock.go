package collect

import (
	"errors"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// StrayAfter is how far after the rest of its file a lone line must lie to be taken for a mistake.
const StrayAfter = 7 * day

const (
	day = 24 * time.Hour
	// A tiny file has at most fewEntries.
	fewEntries = 8
	// Once a file has had mostFuture entries from the future, it is this machine's clock that is wrong.
	mostFuture = 1000
)

// Why a time is not believed.
var (
	ErrFuture = errors.New("a time that is in the future, and far from the rest of the evidence")
	errStray  = errors.New("a lone time that is far later than the rest of the file")
)

// clock finds where a file's evidence ends. One wrong stamp must not move that, so an entry that
// leaps ahead waits until another one bears it out.
type clock struct {
	// entry numbers the one that is being read, which begins at line.
	entry, line int

	// These are of the entries that were accepted. vouched is the latest time that needs no second entry.
	first, beforeEnd, end, vouched time.Time
	entries, lastCounted           int
	tells                          bool

	leap   *waiting
	future []*waiting
	// behind is true once this machine's clock is known to be behind the file.
	behind bool
}

// waiting is an entry that is not yet believed.
type waiting struct {
	entry, line int
	at          time.Time
	// tells is true if it says something of a node, and watched if it is a line of a recording.
	tells, watched bool
	uses           []func()
}

// Begin starts the next entry.
func (f *File) Begin(line int) {
	f.clock.entry++
	f.clock.line, f.timeFault = line, nil
}

// Saw counts an entry of a log that tells of nodes, whether or not that entry does.
func (f *File) Saw(at time.Time) {
	f.MarkUsable()
	f.admit(at)
}

// Emit observes a part of the current entry, unless its time is in doubt.
func (f *File) Emit(o lifecycle.Observation) {
	w := f.admit(o.Seen)
	if w == nil {
		f.clock.tells = f.clock.tells || len(o.Facts) > 0
		f.observe(o)
		return
	}
	kept := o
	w.tells = w.tells || len(o.Facts) > 0 || o.Pod != nil
	w.watched = w.watched || o.Source.Watched
	w.uses = append(w.uses, func() { f.observe(kept) })
}

// Vouch takes the time of an entry that stands alone by nature: an object's last change, or an obituary.
func (f *File) Vouch(at time.Time, use func()) {
	f.usable = true
	accept := func() {
		f.clock.vouched, f.clock.tells = lifecycle.Latest(f.clock.vouched, at), true
		use()
	}
	if f.IsFuture(at) {
		w := f.admit(at)
		w.tells, w.uses = true, append(w.uses, accept)
		return
	}
	f.clock.accept(f.clock.entry, at)
	accept()
}

// IsFuture reports whether the time is over a day ahead of this machine's clock, while that clock is believed.
func (f *File) IsFuture(at time.Time) bool {
	return at.Unix() > f.Today.Unix()+int64(day/time.Second) && !f.Today.IsZero() && !f.clock.behind
}

// admit accepts the current entry, or returns where it waits.
func (f *File) admit(at time.Time) *waiting {
	c := &f.clock
	if at.IsZero() {
		return nil
	}
	if !f.IsFuture(at) {
		return c.place(c.entry, c.line, at)
	}
	if len(c.future) == 0 || c.future[len(c.future)-1].entry != c.entry {
		c.future = append(c.future, &waiting{entry: c.entry, line: c.line, at: at})
	}
	if len(c.future) > mostFuture && c.future[0].entry != c.entry {
		// The current entry's caller has yet to say what it contains.
		current := c.future[len(c.future)-1]
		c.future = c.future[:len(c.future)-1]
		c.believeFuture()
		c.leap.release(c)
		c.leap = current
		return current
	}
	return c.future[len(c.future)-1]
}

func (c *clock) place(entry, line int, at time.Time) *waiting {
	if c.leap != nil && c.leap.entry == entry {
		return c.leap
	}
	if c.leap != nil && c.leap.at.Sub(at) <= day {
		c.leap.release(c)
	}
	if c.leap == nil && at.Unix()-c.end.Unix() > int64(day/time.Second) {
		c.leap = &waiting{entry: entry, line: line, at: at}
		return c.leap
	}
	c.accept(entry, at)
	return nil
}

func (c *clock) accept(entry int, at time.Time) {
	if at.IsZero() {
		return
	}
	if entry != c.lastCounted {
		c.entries, c.lastCounted = c.entries+1, entry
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
	c.accept(w.entry, w.at)
	c.tells = c.tells || w.tells
	for _, use := range w.uses {
		use()
	}
}

func (c *clock) believeFuture() {
	for _, w := range c.future {
		if c.place(w.entry, w.line, w.at) == nil {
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

// present counts the entries that are not from the future.
func (c *clock) present() int {
	if c.leap != nil {
		return c.entries + 1
	}
	return c.entries
}

// settleTimes decides on every entry that still waits.
func (e *Evidence) settleTimes() {
	present, latest := 0, time.Time{}
	for _, f := range e.files {
		present, latest = present+f.clock.present(), lifecycle.Latest(latest, f.clock.soFar())
	}
	for _, f := range e.files {
		f.settleFuture(present, latest)
		f.settleLeap()
	}
}

// settleFuture skips the entries from the future if they are few among the file's, or a tiny file among others.
func (f *File) settleFuture(present int, latest time.Time) {
	c := &f.clock
	few := len(c.future) <= c.present() || len(c.future) <= min(fewEntries, present)
	near := slices.ContainsFunc(c.future, func(w *waiting) bool { return w.at.Sub(latest).Abs() <= day })
	if !few || near {
		c.believeFuture()
	}
	for _, w := range c.future {
		f.Skip(ErrFuture, w.line, nil)
	}
	c.future = nil
}

// settleLeap skips a last entry that lies far ahead. A log can be quiet for days, so there it must also tell nothing.
func (f *File) settleLeap() {
	c := &f.clock
	w := c.leap
	if w == nil {
		return
	}
	distance := w.at.Sub(c.end)
	far := w.watched && distance > day || !w.tells && distance > StrayAfter
	if c.entries < 2 || !far || distance < c.end.Sub(c.first) {
		w.release(c)
		return
	}
	f.Skip(errStray, w.line, nil)
	c.leap = nil
}

// flushClock says where the file's evidence ends.
func (f *File) flushClock() {
	if !f.clock.end.IsZero() {
		f.observe(lifecycle.Observation{Seen: f.clock.end.UTC(), Source: f.Source(0)})
	}
}

// Now is the latest time in the evidence, once it is finished. A single entry, or a tiny file that tells
// of no node, counts only if it is no more than the distance after the rest.
func (e *Evidence) Now(distance time.Duration) time.Time {
	var sure time.Time
	for _, f := range e.files {
		if c := &f.clock; c.tells || c.entries > fewEntries {
			sure = lifecycle.Latest(sure, lifecycle.Latest(c.beforeEnd, c.vouched))
		}
	}
	now := sure
	for _, f := range e.files {
		if sure.IsZero() || f.clock.end.Sub(sure) <= distance {
			now = lifecycle.Latest(now, f.clock.end)
		}
	}
	if now.IsZero() && e.hasUndated {
		return lifecycle.Undated
	}
	return now.UTC()
}
