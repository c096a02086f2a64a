// Package collect takes what the formats read, and observes it. On the way it settles what no single entry can:
// which times are stray, which of two dumps is the newer, and which names are one node's.
package collect

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Settings are the caller's. The fields of evidence.Reader say what each one means.
type Settings struct {
	Translator kube.Translator
	Observe    func(lifecycle.Observation)
	Obituary   func([]byte) (time.Time, error)
	Sketch     func(lifecycle.Disruption)
	Year       int
	Zone       *time.Location
	Today      time.Time
}

// Evidence is the state of reading all the files.
type Evidence struct {
	Settings

	files []*File
	names names
	sight sight
	notes []string
	noted map[string]bool
	// hasUndated is true if any ages could not be dated.
	hasUndated bool

	// These wait for the other files, and are settled in this order.
	dumps       dumps
	described   []func()
	atFinish    []func(latest time.Time)
	ofInstances []instanceRecord
	pastes      []*Paste
}

// AtFinish puts off what needs the other files. The function is given the latest time in them.
func (e *Evidence) AtFinish(finish func(latest time.Time)) { e.atFinish = append(e.atFinish, finish) }

// Finish observes all that still waits. It returns the notes, and what could not be used after all.
func (e *Evidence) Finish() (notes []string, skipped []skip.Skipped) {
	e.settleTimes()
	e.finishDumps()
	for _, emit := range e.described {
		emit()
	}
	latest := e.Now(StrayAfter)
	for _, finish := range e.atFinish {
		finish(latest)
	}
	e.described, e.atFinish = nil, nil
	e.settleTimes()
	e.finishInstances()
	e.finishPastes()
	e.settleTimes()
	e.finishNames()
	for _, f := range e.files {
		f.flushClock()
		skipped = append(skipped, f.skipped...)
	}
	e.names = names{}
	return e.notes, skipped
}

// Note tells the user of something that had to be assumed, once.
func (e *Evidence) Note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if e.noted[note] {
		return
	}
	if e.noted == nil {
		e.noted = map[string]bool{}
	}
	e.noted[note] = true
	e.notes = append(e.notes, note)
}
