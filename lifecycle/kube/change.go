// Package kube turns Kubernetes objects into observations, whether they come from a watch, a
// recording or a dump.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// listedSince is the annotation of a bookmark that ends a complete list. Its value is the list's start.
const listedSince = "nodeobit.dev/listed-since"

// errNoName means that an object, or the one that an Event is about, has no name.
var errNoName = errors.New("names no object")

// Object is an API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Change is one watch event. An object of a list or a dump is [watch.Added].
type Change struct {
	Seen   time.Time
	Type   watch.EventType
	Object Object
	// Source needs no Kind.
	Source lifecycle.Source
}

// EndOfList returns the change that follows a complete list of that kind, begun at that time.
func EndOfList(kind string, began, seen time.Time) Change {
	object := New(kind)
	object.SetAnnotations(map[string]string{listedSince: began.UTC().Format(time.RFC3339Nano)})
	return Change{Seen: seen, Type: watch.Bookmark, Object: object, Source: lifecycle.Source{Watched: true}}
}

// Translator turns changes into observations.
type Translator struct {
	Disruptors disruptor.Set
	// Inspect, if set, is shown each change first, for a reader that needs the objects themselves.
	// It is not shown an Event about a foreign kind.
	Inspect func(Change)
	// InspectJSON, if set, is shown each object of a dump, for a reader that needs kinds or fields that the model does
	// not. It reports whether it used the object.
	InspectJSON func(kind metav1.TypeMeta, object []byte) bool
}

// Translate returns what the change says. For one that says nothing, only Seen is set.
func (t Translator) Translate(c Change) (lifecycle.Observation, error) {
	c.Seen = c.Seen.UTC().Truncate(time.Millisecond) // a recording's precision, so that both agree
	if t.Inspect != nil && !isAboutForeign(c.Object) {
		t.Inspect(c)
	}
	if c.Type == watch.Bookmark {
		return completeList(c), nil
	}
	if _, isEvent := c.Object.(*corev1.Event); !isEvent && c.Object.GetName() == "" {
		return lifecycle.Observation{}, fmt.Errorf("a %s that %w", KindOf(c.Object).Kind, errNoName)
	}
	var o lifecycle.Observation
	c.Source.Kind = lifecycle.FromState
	switch object := c.Object.(type) {
	case *corev1.Node:
		o = t.node(c, object)
	case *NodeClaim:
		o = claim(c, object)
	case *NodePool:
		o = nodePool(c, object)
	case *corev1.Pod:
		o = pod(c, object)
		addHold(&o, object)
	case *coordinationv1.Lease:
		o = lease(c, object)
	case *policyv1.PodDisruptionBudget:
		o = budget(c, object)
	case *storagev1.VolumeAttachment:
		o = volume(c, object)
	case *appsv1.Deployment:
		o = scale(c, object.Spec.Replicas, StrategyOf(object))
	case *appsv1.StatefulSet:
		o = scale(c, object.Spec.Replicas, "")
	case *corev1.Event:
		// Karpenter's Finalized never names its object. Nothing is wrong with the file, and nothing is missed.
		if object.InvolvedObject.Name == "" && object.Reason != "Finalized" {
			return lifecycle.Observation{Seen: c.Seen}, fmt.Errorf("an Event that %w", errNoName)
		}
		o, _ = t.event(c, object)
		o.ByKubelet = cmp.Or(object.Source.Component, object.ReportingController) == "kubelet"
		c.Source.Kind = lifecycle.FromEvent
	}
	o.UID = string(c.Object.GetUID())
	if c.Type == watch.Added {
		o.Written = lifecycle.Latest(o.Written, c.Object.GetCreationTimestamp().UTC())
	}
	o.Version, _ = strconv.ParseUint(c.Object.GetResourceVersion(), 10, 64) // a file may have none
	o.Seen, o.Source = c.Seen, c.Source
	return o, nil
}

func completeList(c Change) lifecycle.Observation {
	o := lifecycle.Observation{Seen: c.Seen, Source: c.Source}
	if began, err := time.Parse(time.RFC3339Nano, c.Object.GetAnnotations()[listedSince]); err == nil {
		o.List = &lifecycle.CompleteList{Of: lifecycle.Object(KindOf(c.Object).Kind), Began: began.Truncate(time.Millisecond)}
	}
	return o
}

// at sharpens one of the object's own stamps. A missing stamp stays zero.
func (c Change) at(stamp metav1.Time) time.Time {
	if stamp.IsZero() {
		return time.Time{}
	}
	return lifecycle.Refine(stamp.Time, c.Seen)
}

func (c Change) gone() bool { return c.Type == watch.Deleted }

// isCreation tells an object that was just created from one that a list shows.
func (c Change) isCreation() bool {
	return c.Type == watch.Added && c.Seen.Sub(c.Object.GetCreationTimestamp().Time).Abs() <= lifecycle.Tolerance
}

// usualFacts is how many a Node or a NodeClaim at rest has.
const usualFacts = 5

// facts collects the facts of one object.
type facts struct {
	Change
	list []lifecycle.Fact
}

// moment adds a fact at one of the object's stamps, if it has it.
func (f *facts) moment(fact lifecycle.Fact, stamp metav1.Time) {
	fact.At = f.at(stamp)
	if !fact.At.IsZero() {
		f.list = append(f.list, fact)
	}
}

// now adds a fact at the time of the change. Of an object seen for the first time, that is a bound.
func (f *facts) now(fact lifecycle.Fact) {
	fact.At = f.Seen
	fact.Inferred = fact.Inferred || f.Type == watch.Added && !fact.Off && fact.Since.IsZero()
	f.list = append(f.list, fact)
}

func orZero(stamp *metav1.Time) metav1.Time {
	if stamp == nil {
		return metav1.Time{}
	}
	return *stamp
}
