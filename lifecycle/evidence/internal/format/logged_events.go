package format

import (
	"cmp"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A controller logs each Event that it sends, without its source: as a sentence, or since 1.19 with keys.

var loggedEvent = regexp.MustCompile(`Event\(v1\.ObjectReference\{Kind:"(\w*)", Namespace:"([^"]*)", Name:"([^"]+)", UID:"([^"]*)", ` +
	`APIVersion:"([^"]*)"[^)]*\): type: '\w+' reason: '(\w+)' ?(.*)`)

// eventKeys are those of the line "Event occurred", but for its reason.
type eventKeys struct{ object, kind, apiVersion, text string }

func (k *eventKeys) set(key, value string) {
	switch key {
	case "object":
		k.object = value
	case "kind":
		k.kind = value
	case "apiVersion":
		k.apiVersion = value
	case "message":
		k.text = value
	}
}

// eventIn is nil for any other line.
func eventIn(l *kubeletLine) *corev1.Event {
	if l.message == "Event occurred" && l.keys.object != "" {
		object := referenceTo(l.keys.object)
		about := corev1.ObjectReference{Kind: l.keys.kind, APIVersion: l.keys.apiVersion, Namespace: object.Namespace, Name: object.Name}
		return &corev1.Event{InvolvedObject: about, Reason: l.reason, Message: l.keys.text}
	}
	m := loggedEvent.FindStringSubmatch(cmp.Or(l.message, l.body))
	if m == nil {
		return nil
	}
	about := corev1.ObjectReference{Kind: m[1], Namespace: m[2], Name: m[3], UID: types.UID(m[4]), APIVersion: m[5]}
	return &corev1.Event{InvolvedObject: about, Reason: m[6], Message: m[7]}
}
