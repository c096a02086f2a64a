package evidence

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var errNoKind = lost("a row of Events that does not say the kind of its object: add the column KIND:.involvedObject.kind")

// inOneWord lets "Last Seen", LAST_SEEN and last-seen all name the column lastSeen.
func (r record) inOneWord() record {
	r.members = slices.Clone(r.members)
	for i, m := range r.members {
		r.members[i].key = bytes.Join(bytes.FieldsFunc(m.key, func(c rune) bool { return strings.ContainsRune(" _-", c) }), nil)
	}
	return r
}

// readEventRow reads a row of `kubectl get events -o custom-columns`.
func (f *file) readEventRow(r record, from origin) error {
	if !r.has("reason") || !r.has("message") || !r.has("object", "name", "node", "kind", "type", "from") {
		return errNoShape
	}
	r = r.inOneWord()
	at := func(keys ...string) metav1.Time {
		return metav1.NewTime(f.instant(parseStamp([]byte(r.text(keys...)))))
	}
	e := &corev1.Event{
		Reason: r.text("reason"), Message: r.text("message"),
		Source:         corev1.EventSource{Component: r.text("source", "from", "component"), Host: r.text("host")},
		FirstTimestamp: at("firstSeen", "firstTimestamp", "first"),
		LastTimestamp:  at("lastSeen", "lastTimestamp", "last", "time", "timestamp", "@timestamp"),
		InvolvedObject: corev1.ObjectReference{Kind: r.text("kind"), Namespace: r.text("namespace"), Name: r.text("object", "name", "node")},
	}
	if kind, name, ok := strings.Cut(e.InvolvedObject.Name, "/"); ok {
		e.InvolvedObject.Kind, e.InvolvedObject.Name = kind, name
	} else if !r.has("object", "name") {
		e.InvolvedObject.Kind = cmp.Or(e.InvolvedObject.Kind, "Node")
	}
	for _, kind := range []string{"Node", "NodeClaim", "Pod", "DaemonSet"} {
		if strings.EqualFold(kind, e.InvolvedObject.Kind) {
			e.InvolvedObject.Kind = kind
		}
	}
	seen := latestOf(stampsOf(e))
	switch {
	case seen.IsZero() || f.timeFault != nil:
		return errRelative
	case e.InvolvedObject.Kind == "":
		return errNoKind
	}
	return f.readChange(kube.Change{Seen: seen, Type: watch.Added, Object: e}, from)
}
