// Package recording reads and writes recordings: one {"observedAt", "type", "object"} watch event a line.
package recording

import (
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// ErrNotAnEvent means that a line is no watch event of a recording, not even a broken one.
var ErrNotAnEvent = errors.New("not a recorded watch event")

type line struct {
	ObservedAt time.Time       `json:"observedAt"`
	Type       watch.EventType `json:"type"`
	Object     kube.Object     `json:"object"`
}

// Decode reads one line.
func Decode(text []byte) (kube.Change, error) { return decode(text, nil) }

var scratches = sync.Pool{New: func() any { return &apijson.Scratch{} }}

// Translate returns what one line says, and keeps no object. So the translator must not inspect any.
func Translate(text []byte, t kube.Translator) (lifecycle.Observation, error) {
	scratch, _ := scratches.Get().(*apijson.Scratch)
	defer scratches.Put(scratch)
	change, err := decode(text, scratch)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	return t.Translate(change)
}

func decode(text []byte, scratch *apijson.Scratch) (kube.Change, error) {
	change := kube.Change{Source: lifecycle.Source{Watched: true}}
	objectErr := ErrNotAnEvent
	c := loosejson.At(text)
	for key := range c.Members() {
		switch string(key) {
		case "observedAt":
			_ = change.Seen.UnmarshalText(loosejson.Text(c.Raw())) // it stays zero
		case "type":
			change.Type = watch.EventType(loosejson.Text(c.Raw()))
		case "object":
			change.Object, objectErr = apijson.ReadInto(&c, metav1.TypeMeta{}, scratch)
		}
	}
	switch {
	case c.Err() != nil || c.Peek() != 0 || change.Seen.IsZero() || change.Type == "":
		return kube.Change{}, ErrNotAnEvent
	case change.Type == watch.Error:
		return kube.Change{}, errors.New("a watch error")
	case objectErr != nil:
		return kube.Change{}, objectErr
	}
	return change, nil
}

// Write appends a change, without what could contain a secret. A line is one write, so that a reader
// sees at most the last one cut off.
func Write(w io.Writer, t kube.Translator, c kube.Change) error {
	object := t.Strip(c)
	if object == nil {
		return nil
	}
	return json.NewEncoder(w).Encode(line{c.Seen.UTC().Truncate(time.Millisecond), c.Type, object})
}
