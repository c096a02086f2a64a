package evidence

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
)

var (
	errFragment = errors.New("part of an object, without its kind or name: save the whole of `kubectl get ... -o yaml`")
	errManifest = errors.New("a manifest, which has no status and no time: save the object with `kubectl get ... -o yaml`")
)

// readRecorded reports false for what is no line of a recording.
func (f *file) readRecorded(line []byte, from origin) bool {
	change, err := recording.Decode(line)
	if errors.Is(err, recording.ErrNotAnEvent) {
		return false
	}
	if err == nil {
		err = f.readChange(change, from)
	}
	if err != nil {
		f.skip(err, from, nil)
	}
	return true
}

// readWatchEvent reads a recording's line, or kubectl's with --output-watch-events, which has no time.
func (f *file) readWatchEvent(r record, from origin) error {
	object := r.get("object")
	if object == nil || object[0] != '{' || !r.has("type") {
		return errNoShape
	}
	event := watch.EventType(r.text("type"))
	if !r.has("observedAt") {
		return f.readObject(object, event, from)
	}
	if f.readRecorded(r.raw, from) {
		return nil
	}
	// A tool has written the time in its own way.
	change := kube.Change{Type: event, Seen: f.instant(parseStamp([]byte(r.text("observedAt")))), Source: lifecycle.Source{Watched: true}}
	if change.Seen.IsZero() {
		return errNoTime
	}
	var err error
	c := loosejson.At(object)
	change.Object, err = apijson.Read(&c, metav1.TypeMeta{})
	if err != nil {
		return err
	}
	return f.readChange(change, from)
}

func (f *file) readDumpedObject(r record, from origin) error {
	switch {
	case r.has("involvedObject", "regarding"):
		from.kind = "Event"
	case r.has("kind") && r.has("metadata", "spec"), from.kind != "" && r.has("metadata"):
	case r.has("conditions") || r.has("status") && loosejson.Member(r.get("status"), "conditions") != nil:
		return errFragment
	default:
		return errNoShape
	}
	return f.readObject(r.raw, watch.Added, from)
}

// readObject dates a state that came without a time. The object's own latest stamp is the earliest
// that it can have been captured; in a stream, so is every stamp before it.
func (f *file) readObject(raw []byte, event watch.EventType, from origin) error {
	c := loosejson.At(raw)
	object, err := apijson.Read(&c, metav1.TypeMeta{Kind: from.kind, APIVersion: from.apiVersion})
	if err != nil {
		f.readPool(raw)
		return err
	}
	change := kube.Change{Type: event, Object: object}
	_, isEvent := object.(*corev1.Event)
	if isEvent {
		change.Seen = latestOf(stampsOf(object))
	} else {
		change.Seen = f.lastChange(object, from)
	}
	key := objectKey{kube.KindOf(object).Kind, object.GetNamespace(), object.GetName()}
	state := f.dumpedOf(change, from)
	streamed := !isEvent && f.isStreamed(key, state, event, from)
	if streamed {
		f.endDump(key)
		change.Seen = lifecycle.Latest(change.Seen, f.clock.soFar())
	}
	// A pod says what it is, and how long it needs to stop, without any time.
	if _, isPod := object.(*corev1.Pod); change.Seen.IsZero() && !isPod && event != watch.Bookmark {
		if loosejson.Member(raw, "status") == nil && !isEvent {
			return errManifest
		}
		return errNoTime
	}
	if isEvent || streamed || key.name == "" {
		return f.readChange(change, from)
	}
	f.vouch(change.Seen, func() { f.addDumped(key, change, state) })
	return nil
}

// isStreamed reports whether the state follows an earlier one as in `kubectl get -w`, where the order is the truth.
func (f *file) isStreamed(key objectKey, state *dumped, event watch.EventType, from origin) bool {
	if from.listed && event == watch.Added {
		return false
	}
	if f.objects == nil {
		f.objects = map[objectKey]struct{}{}
	}
	_, again := f.objects[key]
	f.objects[key] = struct{}{}
	return event != watch.Added || again && state.compareVersions(f.dumps[key]) >= 0
}

// readPool observes that a NodePool exists, even if it has no node. Nothing else of it is read.
func (f *file) readPool(raw []byte) {
	if string(loosejson.Text(loosejson.Member(raw, "kind"))) == "NodePool" {
		name := loosejson.Text(loosejson.Member(loosejson.Member(raw, "metadata"), "name"))
		f.emit(lifecycle.Observation{Traits: lifecycle.Traits{Pool: string(name)}})
	}
}

func (f *file) readChange(change kube.Change, from origin) error {
	change.Source.File, change.Source.Line = f.name, from.line
	o, err := f.Translator.Translate(change)
	if err != nil {
		return err
	}
	f.saw(o.Seen)
	f.emit(o)
	return nil
}
