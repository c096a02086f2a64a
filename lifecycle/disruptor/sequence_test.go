package disruptor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	sec = time.Second
	mnt = time.Minute
)

// sequence is a story, and what must be made of it at its end.
type sequence struct {
	story *story.Story
	// cause is empty if there must be no disruption.
	cause   lifecycle.Cause
	by      string
	outcome lifecycle.Outcome
	// steps leaves out the evictions.
	steps []lifecycle.StepName
	// quiet is whether the node's symptoms are expected at the story's end.
	quiet bool
	// serious lists the findings above info.
	serious []rules.Name
}

func steps(names ...lifecycle.StepName) []lifecycle.StepName { return names }

// The usual sequences, up to the node's shutdown.
var (
	taintedAndDrained = steps("taint", "drain", "NotReady")
	onlyDrained       = steps("drain", "NotReady")
)

func runSequences(t *testing.T, cases map[string]sequence) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			disruptions := c.story.Disruptions()
			assert.Equal(t, disruptions, c.story.Recorded().Disruptions(), "in a recording")
			if !slices.Contains(c.serious, rules.NodeLost) {
				neverLost(t, c.story)
			}
			if c.cause == "" {
				require.Empty(t, disruptions)
				return
			}
			require.Len(t, disruptions, 1)
			o := rules.Judge(disruptions[0], rules.DefaultSettings())
			got := sequence{story: c.story, cause: o.Cause, by: o.Disruptor, outcome: o.Outcome, quiet: o.Symptoms.Expected,
				serious: seriousOf(&o)}
			for _, s := range o.Steps {
				if s.Name != lifecycle.StepEvict {
					got.steps = append(got.steps, s.Name)
				}
			}
			if c.outcome == "" {
				c.outcome = lifecycle.OutcomeInProgress
			}
			c.story, got.story = nil, nil
			assert.Equal(t, c, got)
		})
	}
}

// neverLost judges after each change, as a watch does: a page cannot be taken back.
func neverLost(t *testing.T, s *story.Story) {
	t.Helper()
	store := tracker.New(lifecycle.DefaultOptions())
	for _, change := range s.Changes {
		story.Feed(store, change)
		for _, d := range store.Disruptions(change.Seen) {
			o := rules.Judge(d, rules.DefaultSettings())
			assert.NotContains(t, seriousOf(&o), rules.NodeLost, "at %s", change.Seen)
		}
	}
}

var lost = []rules.Name{rules.NodeLost}

// heard has the kubelet renew its Lease.
func heard(s *story.Story) *story.Story { return s.Lease(watch.Modified, true) }

// dies has the kubelet renew its Lease for the last time.
func dies(s *story.Story) *story.Story { return later(heard(s), 50*sec).Unknown() }

func seriousOf(o *rules.Obituary) (names []rules.Name) {
	for _, f := range o.Findings {
		if f.Severity.AtLeast(rules.Warning) {
			names = append(names, f.Rule)
		}
	}
	return names
}

// marked is a node without Karpenter that has the pod web, and gets the marks a minute into the story.
func marked(marks ...func(*corev1.Node)) *story.Story {
	s := story.Unmanaged().Pod("web").At(mnt)
	for _, mark := range marks {
		s.EditNode(mark)
	}
	return s
}

// later moves the story's clock on.
func later(s *story.Story, by time.Duration) *story.Story { return s.At(s.Now().Sub(story.Start) + by) }

func evicted(s *story.Story) *story.Story {
	return later(later(s, sec).Evict("web"), 10*sec).Finish("web")
}

func drained(s *story.Story) *story.Story { return evicted(s.Cordon(true)) }

func shutDown(s *story.Story) *story.Story { return later(later(s, 20*sec).ShutDown(), 5*sec) }

func silent(s *story.Story) *story.Story { return later(later(s, 90*sec).Unknown(), 5*sec) }

func taint(key, value string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule})
	}
}

func label(key, value string) func(*corev1.Node) {
	return func(n *corev1.Node) { n.Labels[key] = value }
}

func condition(kind, message string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		n.Status.Conditions = append(n.Status.Conditions,
			corev1.NodeCondition{Type: corev1.NodeConditionType(kind), Status: corev1.ConditionTrue, Message: message})
	}
}

func cordonBy(manager string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		n.Spec.Unschedulable = true
		n.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager,
			FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:unschedulable":{}}}`)}}}
	}
}

// unmark removes every marker and the cordon.
func unmark(n *corev1.Node) {
	n.Spec.Taints, n.Spec.Unschedulable, n.ManagedFields, n.Status.Conditions = nil, false, nil, n.Status.Conditions[:1]
	clear(n.Labels)
	clear(n.Annotations)
}

// reported adds an Event that names the node without its UID.
func reported(s *story.Story, component, reason, message string) *story.Story {
	return s.Send(watch.Added, &corev1.Event{
		Reason: reason, Message: message, Source: corev1.EventSource{Component: component},
		FirstTimestamp: metav1.NewTime(s.Now().Truncate(sec)), InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: story.Node},
	})
}
