package evidence

import (
	"errors"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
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

// lastChange is the latest of the object's stamps and its wrapper's. One writer's wrong clock does not date it.
func (f *file) lastChange(object kube.Object, from origin) time.Time {
	stamps := stampsOf(object)
	if from.stamp.zoned {
		stamps = append(stamps, from.stamp.Time)
	}
	latest := latestOf(stamps)
	if !f.isFuture(latest) {
		return latest
	}
	past := latestOf(slices.DeleteFunc(stamps, f.isFuture))
	if past.IsZero() {
		return latest
	}
	f.skip(errFuture, from, nil)
	return past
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

func latestOf(stamps []time.Time) (latest time.Time) {
	for _, stamp := range stamps {
		latest = lifecycle.Latest(latest, stamp)
	}
	return latest
}

// stampsOf lists the times at which the object is known to have been written.
func stampsOf(object kube.Object) []time.Time {
	all := append(make([]time.Time, 0, 16), object.GetCreationTimestamp().Time)
	add := func(stamps ...*metav1.Time) {
		for _, stamp := range stamps {
			if stamp != nil {
				all = append(all, stamp.Time)
			}
		}
	}
	if deleted, grace := object.GetDeletionTimestamp(), object.GetDeletionGracePeriodSeconds(); deleted != nil && grace != nil {
		add(&metav1.Time{Time: deleted.Add(-time.Duration(*grace) * time.Second)})
	} else if _, isPod := object.(*corev1.Pod); !isPod {
		add(deleted)
	}
	for _, entry := range object.GetManagedFields() {
		add(entry.Time)
	}
	var conditions []metav1.Condition
	switch o := object.(type) {
	case *corev1.Node:
		for _, c := range o.Status.Conditions {
			add(&c.LastHeartbeatTime, &c.LastTransitionTime)
		}
		for _, taint := range o.Spec.Taints {
			add(taint.TimeAdded)
		}
	case *corev1.Pod:
		add(podStamps(o)...)
	case *corev1.Event:
		add(&o.FirstTimestamp, &o.LastTimestamp, &metav1.Time{Time: o.EventTime.Time})
		if o.Series != nil {
			add(&metav1.Time{Time: o.Series.LastObservedTime.Time})
		}
	case *coordinationv1.Lease:
		add((*metav1.Time)(o.Spec.RenewTime))
	case *kube.NodeClaim:
		conditions = o.Status.Conditions
	case *policyv1.PodDisruptionBudget:
		conditions = o.Status.Conditions
	}
	for _, c := range conditions {
		add(&c.LastTransitionTime)
	}
	return all
}

func podStamps(pod *corev1.Pod) []*metav1.Time {
	var stamps []*metav1.Time
	for _, c := range pod.Status.Conditions {
		stamps = append(stamps, &c.LastTransitionTime)
	}
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Running != nil {
			stamps = append(stamps, &c.State.Running.StartedAt)
		}
		if c.State.Terminated != nil {
			stamps = append(stamps, &c.State.Terminated.FinishedAt)
		}
	}
	return stamps
}
