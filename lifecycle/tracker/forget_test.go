package tracker_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

// entriesIn counts what each map of a struct holds, so that a map that is added later is counted too.
func entriesIn(value reflect.Value, path string, counts map[string]int) map[string]int {
	switch value.Kind() {
	case reflect.Map:
		if value.Len() > 0 {
			counts[path] = value.Len()
		}
	case reflect.Struct:
		for i := range value.NumField() {
			entriesIn(value.Field(i), path+"."+value.Type().Field(i).Name, counts)
		}
	}
	return counts
}

func TestTwoNodesOfOneInstanceAreRetiredApart(t *testing.T) {
	told := consolidation()
	for _, c := range slices.Clone(told.Changes) {
		if node, isNode := c.Object.(*corev1.Node); isNode {
			twin := node.DeepCopy()
			twin.Name, twin.UID = "renamed", "renamed"
			c.Object = twin
			told.Changes = append(told.Changes, c)
		}
	}
	store, later := told.Tracker(), told.Now().Add(time.Hour)
	for _, name := range []string{story.Node, "renamed"} {
		found := store.Of(lifecycle.Machine{Node: name}, later)
		require.Len(t, found, 1)
		assert.Equal(t, name, found[0].Node)
		store.Retire(&found[0])
	}
	assert.Empty(t, store.Disruptions(later))
}

func TestNothingIsLeftOfARetiredDisruption(t *testing.T) {
	told := consolidation()
	changes := told.Changes
	for _, c := range changes {
		if _, isPod := c.Object.(*corev1.Pod); isPod && c.Type == watch.Added {
			told.Send(watch.Deleted, c.Object)
		}
	}
	stored, later := storedAfter(t, told.Changes)[0], told.Now().Add(time.Hour)
	for name, store := range map[string]*tracker.Tracker{"watched": told.Tracker(),
		"restored": startedAfter(told.Changes, told.Now().Add(time.Second))} {
		store.Restore(&stored)
		found := store.Of(storyMachine, later)
		require.Len(t, found, 1, name)
		store.Retire(&found[0])
		if name == "watched" {
			store.Restore(&stored) // a record that arrives late
		}
		store.TakeChanged()
		store.Prune(later, func(lifecycle.Machine) time.Time { return time.Time{} })

		left := entriesIn(reflect.ValueOf(store).Elem(), "", map[string]int{})
		delete(left, ".watch.Watch.Lists")
		assert.Empty(t, left, name)
	}
}
