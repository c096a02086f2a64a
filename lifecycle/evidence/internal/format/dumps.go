package format

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// dumps reads API objects, as `kubectl get -o json` and `-o yaml` print them.
type dumps struct{ *collect.File }

func newDumps(file *collect.File) frame.Format {
	return frame.Format{Entry: dumps{file}.readDumpedObject}
}

var (
	errFragment = errors.New("part of an object, without its kind or name: save the whole of `kubectl get ... -o yaml`")
	errManifest = errors.New("a manifest, which has no status and no time: save the object with `kubectl get ... -o yaml`")
)

func (f dumps) readDumpedObject(entry frame.Entry, from frame.Origin) error {
	switch {
	case entry.Has("involvedObject", "regarding"):
		from.Kind = "Event"
	case entry.Has("kind") && entry.Has("metadata", "spec"), from.Kind != "" && entry.Has("metadata"):
	case entry.Has("conditions") || entry.Has("status") && loosejson.Member(entry.Get("status"), "conditions") != nil:
		return errFragment
	default:
		return frame.ErrOtherFormat
	}
	return f.readObject(entry.Raw, watch.Added, from)
}

// readObject dates a state that came without a time by the object's own stamps.
func (f dumps) readObject(raw []byte, event watch.EventType, from frame.Origin) error {
	c, list := loosejson.At(raw), metav1.TypeMeta{Kind: from.Kind, APIVersion: from.APIVersion}
	isInspected := f.Translator.InspectJSON != nil && f.Translator.InspectJSON(apijson.TypeOf(raw, list), raw)
	object, err := apijson.Read(&c, list)
	if err != nil && isInspected {
		return nil
	}
	if err != nil {
		return err
	}
	change := kube.Change{Type: event, Object: object}
	if _, isEvent := object.(*corev1.Event); isEvent {
		change.Seen = latestOf(stampsOf(object))
		if change.Seen.IsZero() && event != watch.Bookmark {
			return skip.ErrNoTime
		}
		return f.EmitChange(change, from.Line)
	}
	change.Seen = f.lastChange(object, from)
	if _, isPool := object.(*kube.NodePool); isPool { // it says what it allows without any time
		return f.EmitChange(change, from.Line)
	}
	err = f.AddState(change, from.Line, from.Listed)
	if errors.Is(err, skip.ErrNoTime) && loosejson.Member(raw, "status") == nil {
		return errManifest
	}
	return err
}
