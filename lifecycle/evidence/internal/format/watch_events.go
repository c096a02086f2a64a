package format

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
)

// watchEvents reads recordings, and `kubectl get -w --output-watch-events`.
type watchEvents struct{ *collect.File }

// recordedLine has an observation or, for a reader that inspects the objects in their order, a change.
type recordedLine struct {
	observation lifecycle.Observation
	change      kube.Change
	err         error
}

func newWatchEvents(file *collect.File) frame.Format {
	f := watchEvents{File: file}
	plain := &frame.Ahead[recordedLine]{Prefix: `{"observedAt":`, Parse: f.parseRecorded, Read: f.readRecorded}
	return frame.Format{Entry: f.readWatchEvent, JSONLines: plain}
}

func (f watchEvents) parseRecorded(line []byte, into *recordedLine) {
	if f.Translator.Inspect != nil {
		into.change, into.err = recording.Decode(line)
	} else {
		into.observation, into.err = recording.Translate(line, f.Translator)
	}
}

// readRecorded reports false for what is no line of a recording.
func (f watchEvents) readRecorded(l *recordedLine, line int) bool {
	err := l.err
	switch {
	case errors.Is(err, recording.ErrNotAnEvent):
		return false
	case err != nil:
	case l.change.Object != nil:
		err = f.EmitChange(l.change, line)
	default:
		f.EmitTranslated(&l.observation, line)
	}
	if err != nil {
		f.Skip(err, line, nil)
	}
	return true
}

// readWatchEvent reads a recording's line, or kubectl's with --output-watch-events, which has no time.
func (f watchEvents) readWatchEvent(entry frame.Entry, from frame.Origin) error {
	object := entry.Get("object")
	if object == nil || object[0] != '{' || !entry.Has("type") {
		return frame.ErrOtherFormat
	}
	event := watch.EventType(entry.Text("type"))
	if !entry.Has("observedAt") {
		return dumps(f).readObject(object, event, from)
	}
	var l recordedLine
	if f.parseRecorded(entry.Raw, &l); f.readRecorded(&l, from.Line) {
		return nil
	}
	// A tool has written the time in its own way.
	seen := f.Instant(stamp.Parse([]byte(entry.Text("observedAt"))))
	change := kube.Change{Type: event, Seen: seen, Source: lifecycle.Source{Watched: true}}
	if change.Seen.IsZero() {
		return skip.ErrNoTime
	}
	var err error
	c := loosejson.At(object)
	change.Object, err = apijson.Read(&c, metav1.TypeMeta{})
	if err != nil {
		return err
	}
	return f.EmitChange(change, from.Line)
}
