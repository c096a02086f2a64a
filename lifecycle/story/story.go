// Package story lets a test tell what happened to one node, as the watch events that a cluster would
// send. A case then shows only what matters to it.
package story

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

// Node is the name of a story's node unless it is [Named], and Namespace that of its pods.
const (
	Node      = "node-1"
	Namespace = "shop"
)

// Start is when every story starts, with a node that has been Ready for an hour.
var Start = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Translator knows the built-in disruptors.
var Translator = kube.Translator{Disruptors: disruptor.BuiltIn()}

// Story is a node's watch events so far. Its methods add to it, and return it.
type Story struct {
	Changes []kube.Change
	now     time.Time
	name    string
	node    *corev1.Node
	claim   *kube.NodeClaim
	pods    map[string]*corev1.Pod
}

// New starts a story about a node that Karpenter manages.
func New() *Story { return Named(Node) }

// Named is [New] for a test that has several nodes.
func Named(node string) *Story { return begin(node, true) }

// Unmanaged starts a story about a node that has no NodeClaim.
func Unmanaged() *Story { return begin(Node, false) }

func begin(node string, managed bool) *Story {
	s := &Story{now: Start.Add(-time.Hour), name: node, pods: map[string]*corev1.Pod{}}
	s.Changes = append(s.Changes, kube.EndOfList("Pod", s.now, s.now))
	return s.Join(managed).At(0)
}

// At moves the clock to that long after [Start].
func (s *Story) At(offset time.Duration) *Story {
	s.now = Start.Add(offset)
	return s
}

// Now is the story's clock.
func (s *Story) Now() time.Time { return s.now }

// Tracker returns a tracker that has seen the story.
func (s *Story) Tracker() *tracker.Tracker {
	t := tracker.New(lifecycle.DefaultOptions())
	Feed(t, s.Changes...)
	return t
}

// Disruptions derives the story's disruptions as of its clock.
func (s *Story) Disruptions() []lifecycle.Disruption { return s.Tracker().Disruptions(s.now) }

// Recorded returns the story with only what a recording keeps of it.
func (s *Story) Recorded() *Story {
	recorded := &Story{now: s.now}
	for _, c := range s.Changes {
		c.Object = Translator.Strip(c)
		if c.Object != nil {
			recorded.Changes = append(recorded.Changes, c)
		}
	}
	return recorded
}

// Feed has the tracker observe the changes.
func Feed(t *tracker.Tracker, changes ...kube.Change) {
	for _, c := range changes {
		if o, err := Translator.Translate(c); err == nil {
			t.Observe(o)
		}
	}
}

// Send adds any change, a millisecond after the last.
func (s *Story) Send(kind watch.EventType, object kube.Object) *Story {
	s.now = s.now.Add(time.Millisecond)
	object.SetResourceVersion(strconv.Itoa(len(s.Changes)))
	s.Changes = append(s.Changes, kube.Change{Seen: s.now, Type: kind, Object: object.DeepCopyObject().(kube.Object),
		Source: lifecycle.Source{Watched: true}})
	return s
}

// Event adds an Event about the Node.
func (s *Story) Event(reason, message string) *Story {
	return s.event(corev1.ObjectReference{Kind: "Node", Name: s.name, UID: s.node.UID}, reason, message)
}

// EventAbout adds an Event about an object in the pods' namespace.
func (s *Story) EventAbout(kind, name, reason, message string) *Story {
	return s.event(corev1.ObjectReference{Kind: kind, Namespace: Namespace, Name: name}, reason, message)
}

func (s *Story) event(about corev1.ObjectReference, reason, message string) *Story {
	return s.Send(watch.Added, &corev1.Event{
		ObjectMeta: s.meta("event"), InvolvedObject: about, Reason: reason, Message: message, FirstTimestamp: s.stamp(),
	})
}

func (s *Story) stamp() metav1.Time { return metav1.NewTime(s.now.Truncate(time.Second)) }

func (s *Story) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, UID: types.UID(name + "-" + strconv.Itoa(len(s.Changes))), CreationTimestamp: s.stamp(),
		Labels: map[string]string{}, Annotations: map[string]string{}}
}
