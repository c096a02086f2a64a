package format

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
)

// alloyEvents reads the Events that Grafana Alloy and Grafana Agent send to Loki, as logfmt or JSON.
// A line has no time and no namespace: Loki keeps those beside it.
type alloyEvents struct{ *collect.File }

func newAlloyEvents(file *collect.File) frame.Format {
	return frame.Format{Entry: alloyEvents{file}.read, Pairs: alloyEvents{file}.read}
}

func (f alloyEvents) read(entry frame.Entry, from frame.Origin) error {
	if !entry.Has("eventRV", "objectAPIversion", "sourcecomponent", "reportingcontroller") || !entry.Has("msg") || !entry.Has("name") {
		return frame.ErrOtherFormat
	}
	e := &corev1.Event{
		InvolvedObject: corev1.ObjectReference{
			Kind: apijson.SpellKind(entry.Text("kind")), APIVersion: entry.Text("objectAPIversion"),
			Namespace: cmp.Or(entry.Text("namespace"), from.Namespace), Name: entry.Text("name"),
		},
		Reason: entry.Text("reason"), Message: entry.Text("msg"),
		Source:              corev1.EventSource{Component: entry.Text("sourcecomponent"), Host: entry.Text("sourcehost")},
		ReportingController: entry.Text("reportingcontroller"), ReportingInstance: entry.Text("reportinginstance"),
	}
	return emitEvent(f.File, e, f.Instant(entry.Stamp().Within(from.Stamp)), from.Line)
}
