package format

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var errNoKind = skip.Lost("a row of Events that does not say the kind of its object: add the column KIND:.involvedObject.kind")

// eventTable reads the rows of `kubectl get events -o custom-columns`, of Azure's KubeEvents, and any like them.
type eventTable struct {
	*collect.File
	// aged has the rows that have ages.
	aged *collect.Paste
}

func newEventTable(file *collect.File) frame.Format {
	return frame.Format{Entry: (&eventTable{File: file}).readEventRow}
}

// inOneWord lets "Last Seen", LAST_SEEN and last-seen all name the column lastSeen. Azure's portal writes "LastSeen [UTC]".
func inOneWord(entry frame.Entry) (_ frame.Entry, isUTC bool) {
	entry.Members = slices.Clone(entry.Members)
	for i, m := range entry.Members {
		name, zone, _ := bytes.Cut(m.Key, []byte("["))
		isUTC = isUTC || bytes.EqualFold(zone, []byte("UTC]"))
		entry.Members[i].Key = bytes.Join(bytes.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune(" _-", c) }), nil)
	}
	return entry, isUTC
}

var (
	kindName = regexp.MustCompile(`^[\w.-]+$`)

	firstColumns = []string{"firstSeen", "firstTimestamp", "first"}
	lastColumns  = []string{"lastSeen", "lastTimestamp", "last", "time", "timestamp", "@timestamp", "eventTime", "timeGenerated", "age"}
)

func (f *eventTable) readEventRow(entry frame.Entry, from frame.Origin) error {
	if !entry.Has("reason") || !entry.Has("message") || !entry.Has("object", "name", "node", "kind", "type", "from") {
		return frame.ErrOtherFormat
	}
	entry, isUTC := inOneWord(entry)
	e := eventOfRow(entry)
	if e.Reason == "Finalized" && e.InvolvedObject.Kind == "" { // as in finalizedRow
		return nil
	}
	noteSourceless(f.File, e)
	if ages := ageCell.FindStringSubmatch(entry.Text(lastColumns...)); ages != nil {
		return f.readAged(agedRow{e, cmp.Or(ages[2], ageCell.FindString(entry.Text(firstColumns...))), ages[1]}, from)
	}
	at := func(keys []string) metav1.Time {
		written := stamp.Parse([]byte(entry.Text(keys...)))
		written.Zoned = written.Zoned || isUTC && written.Fault == nil
		return metav1.NewTime(f.Instant(written))
	}
	e.FirstTimestamp, e.LastTimestamp = at(firstColumns), at(lastColumns)
	seen := latestOf(stampsOf(e))
	switch {
	case seen.IsZero() || f.RefusedTime():
		return skip.ErrNoTime
	case e.InvolvedObject.Kind == "":
		return errNoKind
	}
	return f.EmitChange(kube.Change{Seen: seen, Type: watch.Added, Object: e}, from.Line)
}

func eventOfRow(entry frame.Entry) *corev1.Event {
	// -o wide has the host after the component.
	component, host, _ := strings.Cut(entry.Text("source", "from", "component", "sourceComponent", "reportingComponent"), ", ")
	kind, name := entry.Text("kind", "objectKind"), entry.Text("object", "name", "node")
	if before, after, ok := strings.Cut(name, "/"); ok {
		kind, name = before, after
	} else if entry.Has("node") && !entry.Has("object", "name") {
		kind = cmp.Or(kind, "Node")
	}
	about := objectOfKind(kindName.FindString(kind))
	about.Namespace, about.Name = entry.Text("namespace"), name
	return &corev1.Event{InvolvedObject: about, Reason: entry.Text("reason"), Message: entry.Text("message"),
		Source: corev1.EventSource{Component: component, Host: cmp.Or(host, entry.Text("host", "computer"))}}
}

func (f *eventTable) readAged(row agedRow, from frame.Origin) error {
	if about := &row.InvolvedObject; about.Name == "" {
		about.Kind, about.Name = kindOfRow(row.Event), collect.Unnamed
	} else if about.Kind == "" {
		return errNoKind
	}
	if f.aged == nil {
		f.aged = f.NewPaste()
	}
	return row.addTo(f.aged, f.File, from.Line)
}

func noteSourceless(f *collect.File, e *corev1.Event) {
	if e.Reason == "NodeNotReady" && e.InvolvedObject.Kind == "Node" && e.Source.Component == "" {
		f.Note("%s: the Events have no source, so a node that went silent reads as NotReady, and not as lost; "+
			"`kubectl get events -o wide` has the source", f.Name)
	}
}
