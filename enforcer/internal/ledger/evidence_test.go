package ledger

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

func observePods(l *Ledger, node string, count int) {
	for i := range count {
		l.Observe(lifecycle.Observation{Pod: &lifecycle.Pod{Name: fmt.Sprint("pod-", i), Node: node, Seen: time.Now(), Watched: true}})
	}
}

func TestAWatchDoesNotWaitForAJudgement(t *testing.T) {
	l := New(lifecycle.DefaultOptions(), Judge{}, nil)
	l.withTracker(func(*tracker.Tracker) { observePods(l, "node", inboxSize) })
	assert.Len(t, l.wake, 1)
	l.withTracker(func(store *tracker.Tracker) { assert.Len(t, store.PodsOn("node"), inboxSize) })
}

func TestAFullInboxLosesNothingAndKeepsTheOrder(t *testing.T) {
	l := New(lifecycle.DefaultOptions(), Judge{}, nil)
	var watching sync.WaitGroup
	l.withTracker(func(*tracker.Tracker) {
		observePods(l, "node", inboxSize)
		// A list ends only the pods that were folded before it.
		later := time.Now().Add(time.Minute)
		watching.Go(func() {
			l.Observe(lifecycle.Observation{Seen: later, List: &lifecycle.CompleteList{Of: lifecycle.ObjectPod, Began: later}})
		})
	})
	watching.Wait()
	l.withTracker(func(store *tracker.Tracker) {
		removed := 0
		for _, p := range store.PodsOn("node") {
			if p.Removed {
				removed++
			}
		}
		assert.Equal(t, inboxSize, removed)
	})
}
