package collect

import (
	"errors"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// File is what a format reads into.
type File struct {
	*Evidence
	Name string

	usable  bool
	skipped skip.List
	clock   clock
	// objects has the objects outside lists: one that comes again makes the dump a stream.
	objects map[objectKey]struct{}
	// timeFault is why the current entry's time was refused.
	timeFault error
}

// Open starts a file.
func (e *Evidence) Open(name string) *File { return &File{Evidence: e, Name: name} }

// Close returns what was skipped so far, and whether anything was not. Only such a file is part of the evidence.
func (f *File) Close() (skipped skip.List, usable bool) {
	skipped = f.skipped
	f.skipped, f.objects, f.timeFault = nil, nil, nil
	if f.usable {
		f.files = append(f.files, f)
	}
	return skipped, f.usable
}

// MarkUsable counts an entry of a known format whose time is not known yet.
func (f *File) MarkUsable() { f.usable = true }

// Source cites a line of a log.
func (f *File) Source(line int) lifecycle.Source {
	return lifecycle.Source{Kind: lifecycle.FromLog, File: f.Name, Line: line}
}

// Skip counts an entry that is not used. If it has no time because its time was refused, that is the reason given.
func (f *File) Skip(why error, line int, text []byte) {
	if f.timeFault != nil && (errors.Is(why, skip.ErrNoTime) || errors.Is(why, skip.ErrRelative)) {
		why = f.timeFault
	}
	f.skipped.For(why, f.Name, line, text).Count++
}

// SkipLines counts several lines at once.
func (f *File) SkipLines(why error, first, count int) {
	f.skipped.For(why, f.Name, first, nil).Count += count
}

// RefusedTime reports whether [File.Instant] has refused a time of the current entry.
func (f *File) RefusedTime() bool { return f.timeFault != nil }

// Instant places a stamp in time, and says so if it had to choose the zone. It is zero for one that is refused.
func (f *File) Instant(s stamp.Stamp) time.Time {
	switch {
	case s.Fault != nil && (s.IsZero() || f.Zone == nil):
		f.timeFault = s.Fault
		return time.Time{}
	case s.Zoned || s.IsZero():
		return s.UTC()
	case f.Zone == nil:
		f.Note("%s: times without a zone are taken as UTC; if that is wrong, set --log-zone", f.Name)
		return s.Time
	}
	f.Note("%s: times without a zone are taken as %s, from --log-zone", f.Name, f.Zone)
	return stamp.InZone(s.Time, s.Year(), f.Zone)
}

// EmitChange observes what a change of an API object says.
func (f *File) EmitChange(change kube.Change, line int) error {
	change.Source.File, change.Source.Line = f.Name, line
	o, err := f.Translator.Translate(change)
	if err != nil {
		return err
	}
	f.Saw(o.Seen)
	f.Emit(o)
	return nil
}
