package format

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// description is the output of `kubectl describe` for one object, up to its Events. It is kept flat, since people cut
// parts of it away.
type description struct {
	line, size int
	lines      []describedLine
	// isElided is true if a line stands for others that were cut away.
	isElided bool
}

// describedLine has a key and a value if it is "Key: value".
type describedLine struct {
	indent           int
	text, key, value string
}

// take reports whether the line belongs to the description.
func (d *description) take(l describedLine) bool {
	isInside := l.indent > d.lines[0].indent
	switch {
	case l.text == "":
		return true
	case elision.MatchString(l.text):
		d.isElided = d.isElided || !isInside
		return true
	case len(d.lines) == 1 && l.key == "": // it was prose
		return false
	case !isInside && (l.key == "" || l.key == "Name" || l.key == "Events"):
		return false
	case mayBeRow([]byte(l.text)) && describedRow.MatchString(l.text): // the line "Events:" was cut
		return false
	}
	d.size += max(len(l.text), maxDescription/loosejson.MaxValues)
	if d.size <= maxDescription {
		d.lines = append(d.lines, l)
	}
	return true
}

func (d *description) index(key string, onTop bool) int {
	return slices.IndexFunc(d.lines, func(l describedLine) bool {
		return strings.EqualFold(l.key, key) && (!onTop || l.indent <= d.lines[0].indent)
	})
}

func (d *description) has(key string) bool { return d.index(key, true) >= 0 }

// top is the value of a key that is not inside another. "<none>" is empty.
func (d *description) top(key string) string { return d.valueAt(d.index(key, true)) }

// inner is the first value of the key at any depth.
func (d *description) inner(key string) string { return d.valueAt(d.index(key, false)) }

func (d *description) valueAt(i int) string {
	if i < 0 || d.lines[i].value == "<none>" {
		return ""
	}
	return d.lines[i].value
}

// under returns the lines inside a key.
func (d *description) under(key string) []describedLine {
	i := d.index(key, false)
	if i < 0 {
		return nil
	}
	rest := d.lines[i+1:]
	if end := slices.IndexFunc(rest, func(l describedLine) bool { return l.indent <= d.lines[i].indent }); end >= 0 {
		return rest[:end]
	}
	return rest
}

// list returns the items of a key, of which the first is on its own line.
func (d *description) list(key string) (items []string) {
	if first := d.inner(key); first != "" {
		items = append(items, first)
	}
	for _, l := range d.under(key) {
		items = append(items, l.text)
	}
	return items
}

// metadata reads what all kinds print alike. A long annotation's value is on the next line.
func (d *description) metadata() metav1.ObjectMeta {
	m := metav1.ObjectMeta{Name: d.top("Name"), Namespace: d.top("Namespace")}
	m.Labels, m.Annotations = map[string]string{}, map[string]string{}
	for _, label := range d.list("Labels") {
		key, value, _ := strings.Cut(label, "=")
		m.Labels[key] = value
	}
	annotations := d.list("Annotations")
	for i, annotation := range annotations {
		key, value, found := strings.Cut(annotation, ":")
		if !found || strings.ContainsAny(key, ` "`) {
			continue
		}
		if value == "" && i+1 < len(annotations) && !strings.Contains(annotations[i+1], ": ") {
			value = annotations[i+1]
		}
		m.Annotations[key] = strings.TrimSpace(value)
	}
	return m
}

// subject has no kind if only the Events can show it.
func (d *description) subject() corev1.ObjectReference {
	has := func(keys ...string) bool { return slices.ContainsFunc(keys, d.has) }
	about := corev1.ObjectReference{Name: d.top("Name"), Namespace: d.top("Namespace")}
	about.Kind, about.APIVersion = d.top("Kind"), d.top("API Version")
	switch {
	case about.Kind != "":
	case has("Roles", "Taints", "Unschedulable", "Lease", "System Info"):
		about.Kind = "Node"
	case has("Node"):
		about.Kind = "Pod"
	case has("Desired Number of Nodes Scheduled"):
		about.Kind = "DaemonSet"
	case about.Namespace != "":
		about.Kind = "Object"
	case d.inner("Provider ID") != "" || d.inner("Node Name") != "":
		about.Kind = "NodeClaim"
	case slices.ContainsFunc(d.under("Conditions"), func(l describedLine) bool { return conditionRow.MatchString(l.text) }):
		about.Kind = "Node"
	}
	return about
}
