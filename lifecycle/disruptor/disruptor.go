// Package disruptor knows the programs that take nodes away by the markers, Events and log lines that they
// leave. Each has one file.
package disruptor

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Disruptor is one such program.
type Disruptor struct {
	Name    string
	Markers []Marker
	// ReadEvent, if set, says what one of its Events means.
	ReadEvent func(Event) (lifecycle.Observation, bool)
}

// Set is the disruptors to look for. Where two have marked a node, the first wins.
type Set []Disruptor

// BuiltIn returns the disruptors that need no configuration.
func BuiltIn() Set {
	return Set{
		karpenter(),
		clusterAutoscaler(),
		terminationHandler(),
		azure(),
		gke(),
		eks(),
		clusterAPI(),
		kured(),
		openShift(),
		lifecycleConditions(),
	}
}

// Marker is something on a Node that shows a disruptor at work. One of Taint, Label, Annotation
// and Condition is its key, unless When alone decides.
type Marker struct {
	Taint, Label, Annotation, Condition string
	// Value, if set, must match. A condition must be True unless Value says otherwise.
	Value string
	// When, if set, must be true too.
	When  func(*corev1.Node) bool
	Cause lifecycle.Cause
	// Detail, if set, goes into the fact.
	Detail string
	// Standing marks one that can long precede the act. It gives the cause but opens nothing.
	Standing bool
	// Cordons marks a standing one that keeps pods off the node, so that an eviction under it is a drain.
	Cordons bool
	// Since, if set, reads the time of marking from the Node or the marker's value.
	Since func(node *corev1.Node, value string) time.Time
}

// Sample returns the Node's Tainted and Flagged levels, without their time.
func (s Set) Sample(node *corev1.Node) (tainted, flagged lifecycle.Fact) {
	tainted, flagged = lifecycle.Fact{Kind: lifecycle.Tainted, Off: true}, lifecycle.Fact{Kind: lifecycle.Flagged, Off: true}
	for _, d := range s {
		for _, m := range d.Markers {
			since, found := m.on(node)
			switch {
			case !found:
			case !m.Standing && tainted.Off:
				tainted = lifecycle.Fact{Kind: lifecycle.Tainted, Since: since, Cause: m.Cause, Actor: d.Name, Detail: m.Detail}
			// Karpenter's taint states no cause, so a marker that it hides still gives one.
			case flagged.Off && (m.Standing || tainted.Cause == "" && m.Cause != "" && m.Cause != lifecycle.CauseManual):
				flagged = lifecycle.Fact{Kind: lifecycle.Flagged, Since: since, Cause: m.Cause, Actor: d.Name}
			}
		}
	}
	return tainted, flagged
}

// Cordons reports whether the Node has a marker that stands for a cordon.
func (s Set) Cordons(node *corev1.Node) bool {
	for _, d := range s {
		for _, m := range d.Markers {
			if m.Cordons {
				if _, found := m.on(node); found {
					return true
				}
			}
		}
	}
	return false
}

func (m Marker) on(node *corev1.Node) (since time.Time, found bool) {
	var value string
	want := m.Value
	switch {
	case m.Label != "":
		value, found = node.Labels[m.Label]
	case m.Annotation != "":
		value, found = node.Annotations[m.Annotation]
	case m.Condition != "":
		want = cmp.Or(want, string(corev1.ConditionTrue))
		for _, c := range node.Status.Conditions {
			if string(c.Type) == m.Condition {
				value, since, found = string(c.Status), c.LastTransitionTime.Time, true
			}
		}
	case m.Taint == "":
		found = m.When != nil
	default:
		for _, t := range node.Spec.Taints {
			if t.Key == m.Taint {
				value, found = t.Value, true
				if t.TimeAdded != nil {
					since = t.TimeAdded.Time
				}
			}
		}
	}
	if found && m.Since != nil {
		since = cmp.Or(m.Since(node, value), since)
	}
	return since.UTC(), found && (want == "" || value == want) && (m.When == nil || m.When(node))
}

// ReadEvent asks each disruptor in turn, and then Kubernetes itself.
func (s Set) ReadEvent(e Event) (lifecycle.Observation, bool) {
	for _, d := range s {
		if d.ReadEvent == nil {
			continue
		}
		if o, ok := d.ReadEvent(e); ok {
			return o, true
		}
	}
	return readKubernetesEvent(e)
}
