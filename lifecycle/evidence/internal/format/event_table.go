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
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var errNoKind = skip.Lost("a row of Events that does not say the kind of its object: add the column KIND:.involvedObject.kind")

// The rows of `kubectl get events` and `kubectl describe`, and the headers of their tables.
var relativeAge = regexp.MustCompile(`(?:Normal|Warning)\s+\w+\s+(?:\d+[smhd]|<unknown>)|\d[smhd]\)?\s+(?:Normal|Warning)\s|` +
	`^(?:NAME|LAST SEEN)\b.*\s(?:AGE|REASON)\b|^(?:API Version|Roles):\s\s`)

// wordsOfAges has one word of each of those.
var wordsOfAges = bytes.Fields([]byte("Normal Warning NAME LAST API Roles"))

// eventTable reads the rows of `kubectl get events -o custom-columns`.
type eventTable struct{ *collect.File }

func newEventTable(file *collect.File) frame.Format {
	return frame.Format{Entry: eventTable{file}.readEventRow, Text: refuseAges}
}

func refuseAges(line []byte, from frame.Origin) error {
	const searched = 2048
	line = line[:min(len(line), searched)]
	// The pattern is slow, and a log can have millions of lines of stack traces.
	isInLine := func(word []byte) bool { return bytes.Contains(line, word) }
	if from.Program == "" && slices.ContainsFunc(wordsOfAges, isInLine) && relativeAge.Match(line) {
		return skip.ErrRelative
	}
	return frame.ErrOtherFormat
}

// inOneWord lets "Last Seen", LAST_SEEN and last-seen all name the column lastSeen.
func inOneWord(entry frame.Entry) frame.Entry {
	entry.Members = slices.Clone(entry.Members)
	for i, m := range entry.Members {
		entry.Members[i].Key = bytes.Join(bytes.FieldsFunc(m.Key, func(c rune) bool { return strings.ContainsRune(" _-", c) }), nil)
	}
	return entry
}

func (f eventTable) readEventRow(entry frame.Entry, from frame.Origin) error {
	if !entry.Has("reason") || !entry.Has("message") || !entry.Has("object", "name", "node", "kind", "type", "from") {
		return frame.ErrOtherFormat
	}
	entry = inOneWord(entry)
	at := func(keys ...string) metav1.Time {
		return metav1.NewTime(f.Instant(stamp.Parse([]byte(entry.Text(keys...)))))
	}
	e := &corev1.Event{
		Reason: entry.Text("reason"), Message: entry.Text("message"),
		Source:         corev1.EventSource{Component: entry.Text("source", "from", "component"), Host: entry.Text("host")},
		FirstTimestamp: at("firstSeen", "firstTimestamp", "first"),
		LastTimestamp:  at("lastSeen", "lastTimestamp", "last", "time", "timestamp", "@timestamp"),
		InvolvedObject: corev1.ObjectReference{Kind: entry.Text("kind"), Namespace: entry.Text("namespace"),
			Name: entry.Text("object", "name", "node")},
	}
	if kind, name, ok := strings.Cut(e.InvolvedObject.Name, "/"); ok {
		e.InvolvedObject.Kind, e.InvolvedObject.Name = kind, name
	} else if !entry.Has("object", "name") {
		e.InvolvedObject.Kind = cmp.Or(e.InvolvedObject.Kind, "Node")
	}
	e.InvolvedObject.Kind = apijson.SpellKind(e.InvolvedObject.Kind)
	seen := latestOf(stampsOf(e))
	switch {
	case seen.IsZero() || f.RefusedTime():
		return skip.ErrRelative
	case e.InvolvedObject.Kind == "":
		return errNoKind
	}
	return f.EmitChange(kube.Change{Seen: seen, Type: watch.Added, Object: e}, from.Line)
}
