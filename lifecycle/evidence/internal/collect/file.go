package collect

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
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

// MarkUsable counts an entry of a log that tells of nodes, whose time is not known yet.
func (f *File) MarkUsable() { f.usable, f.sight.ofNodes = true, true }

// SawAside counts an entry of a known format that could show no disruption by itself.
func (f *File) SawAside(at time.Time) {
	f.usable = true
	f.admit(at)
}

// NeedsWholeObjects is true if the caller reads more of each object than kubectl prints for people.
func (f *File) NeedsWholeObjects() bool { return f.Translator.InspectJSON != nil }

// Source cites a line of a log.
func (f *File) Source(line int) lifecycle.Source {
	return lifecycle.Source{Kind: lifecycle.FromLog, File: f.Name, Line: line}
}

// Skip counts an entry that is not used. If it has no time because its time was refused, that is the reason given.
func (f *File) Skip(why error, line int, text []byte) {
	if f.timeFault != nil && errors.Is(why, skip.ErrNoTime) {
		why = f.timeFault
	}
	skipped := f.skipped.For(why, f.Name, line, text)
	skipped.Count++
	if skip.IsTelling(why, text) {
		skipped.Telling++
	}
}

// SkipLines counts several lines at once, of which some speak of a disruption.
func (f *File) SkipLines(why error, first, count, telling int) {
	skipped := f.skipped.For(why, f.Name, first, nil)
	skipped.Count += count
	skipped.Telling += telling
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

// Understands reports whether the Event says anything of a machine or a pod, so that it is worth keeping until it has a time.
func (f *File) Understands(e *corev1.Event) bool {
	dated := *e
	dated.LastTimestamp.Time = lifecycle.Undated
	o, _ := kube.Translator{Disruptors: f.Translator.Disruptors}.Translate(kube.Change{Seen: lifecycle.Undated, Object: &dated})
	return len(o.Facts) > 0 || o.Pod != nil
}

// EmitChange observes what a change of an API object says.
func (f *File) EmitChange(change kube.Change, line int) error {
	o, err := f.Translator.Translate(change)
	if err != nil {
		return err
	}
	f.sight.noteObject(change.Object)
	f.sketch(change)
	f.EmitTranslated(&o, line)
	return nil
}

// EmitTranslated observes what the translator has made of that line's change.
func (f *File) EmitTranslated(o *lifecycle.Observation, line int) {
	o.Source.File, o.Source.Line = f.Name, line
	f.sight.ofNodes = f.sight.ofNodes || o.Source.Watched
	f.SawAside(o.Seen)
	f.Emit(*o)
}

// sketch hands on the verdict in one of nodeobit's own Events.
func (f *File) sketch(change kube.Change) {
	e, isEvent := change.Object.(*corev1.Event)
	if !isEvent || change.Source.Watched || f.Sketch == nil {
		return
	}
	if d, ok := disruptor.ReadAnnouncement(e.Reason, e.Message); ok {
		d.Start, d.AsOf = change.Seen.UTC(), change.Seen.UTC()
		f.Sketch(d)
	}
}
