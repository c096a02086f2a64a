package kube

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// event reports false for an Event that says nothing about a disruption.
func (t Translator) event(c Change, e *corev1.Event) (lifecycle.Observation, bool) {
	first := cmp.Or(c.at(e.FirstTimestamp), e.EventTime.UTC(), c.at(e.LastTimestamp), c.at(e.CreationTimestamp))
	last := lifecycle.Latest(first, c.at(e.LastTimestamp))
	if e.Series != nil {
		last = lifecycle.Latest(last, e.Series.LastObservedTime.UTC())
	}
	if first.IsZero() || c.gone() { // an Event's deletion is only its expiry
		return lifecycle.Observation{}, false
	}
	if isAboutForeign(e) {
		return lifecycle.Observation{}, false
	}
	about := e.InvolvedObject
	o, ok := t.Disruptors.ReadEvent(disruptor.Event{
		Kind: lifecycle.Object(about.Kind), Namespace: about.Namespace, Name: about.Name, UID: string(about.UID),
		Reason: e.Reason, Message: strings.TrimPrefix(e.Message, "(combined from similar events): "),
		Component: cmp.Or(e.Source.Component, e.ReportingController), Host: cmp.Or(e.Source.Host, e.ReportingInstance),
		Node: relatedNode(c, e), First: first, Last: last, Watched: c.Source.Watched,
	})
	if !ok {
		o, ok = objection(e, last)
	}
	if !ok {
		return workloadEvent(e, first, last)
	}
	return o, true
}

// relatedNode is left out under a watch, which shows the pod itself.
func relatedNode(c Change, e *corev1.Event) string {
	if c.Source.Watched || e.Related == nil || e.Related.Kind != string(lifecycle.ObjectNode) {
		return ""
	}
	return e.Related.Name
}

// isAboutForeign is true of an Event about, say, Longhorn's Node, which has both the kind and the name of a node.
func isAboutForeign(object Object) bool {
	e, isEvent := object.(*corev1.Event)
	return isEvent && QualifiedKind(e.InvolvedObject.Kind, e.InvolvedObject.APIVersion) != e.InvolvedObject.Kind
}
