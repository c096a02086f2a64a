package evidence

import (
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

// archive sums up what was skipped in the parts of one file. A plain file has one part.
type archive struct {
	name    string
	skipped skip.List
	usable  bool
	// fault is why the file itself could not be read.
	fault error
	// idle counts the files that have nothing to do with nodes. A support bundle has thousands.
	idle int
}

func (a *archive) add(part frame.Part, skipped skip.List, usable bool) {
	a.usable = a.usable || usable
	matters := func(s Skipped) bool { return s.Lost || s.Telling > 0 }
	switch {
	case part.Path == "":
		a.fault = part.Fault
	case !usable && !slices.ContainsFunc(skipped, matters):
		a.idle++
		return
	}
	a.skipped = append(a.skipped, skipped...)
}

func (a *archive) result() ([]Skipped, error) {
	if a.idle > 0 {
		reason := "the archive has " + phrase.Count(a.idle, "file") + " with nothing usable"
		a.skipped = append(a.skipped, Skipped{File: a.name, Reason: reason, Count: a.idle})
	}
	switch {
	case a.usable:
		return a.skipped, nil
	case a.fault != nil:
		return a.skipped, fmt.Errorf("%s: %w: %w", a.name, ErrNothingUsable, a.fault)
	}
	return a.skipped, fmt.Errorf("%s: %w: %s", a.name, ErrNothingUsable, a.skipped.Explain())
}
