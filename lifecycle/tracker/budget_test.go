package tracker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestEveryKindOfSelectorFindsItsPod(t *testing.T) {
	for selector, selects := range map[string]bool{
		"": true, "app=web": true, "app in (db,web)": true, "app": true, "!tier": true, "app notin (db)": true,
		"app=db": false, "app=web,tier=front": false, "tier": false, "app notin (web)": false, "no selector at all!": false,
	} {
		s := story.New().Pod("web").Delete().At(mnt)
		tracker := s.Tracker()
		state := lifecycle.Budget{Namespace: story.Namespace, Name: "b", Selector: selector, Blocks: true}
		tracker.Observe(lifecycle.Observation{Seen: story.Start, Budget: &state})
		assert.Equal(t, selects, tracker.Disruptions(s.Now())[0].Pods[0].Blocked, selector)

		tracker.Prune(s.Now().Add(60*mnt), func(lifecycle.Machine) time.Time { return story.Start })
		assert.Equal(t, selects, tracker.Disruptions(s.Now())[0].Pods[0].Blocked, "%s, after pruning", selector)
	}
}

func BenchmarkPodsWithABudgetEach(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := story.New()
			for i := range size {
				s.Pod(fmt.Sprint("web-", i)).Budget(fmt.Sprint("web-", i), 0)
			}
			tracker := s.At(mnt).Delete().At(2 * mnt).Tracker()
			for b.Loop() {
				require.True(b, tracker.Disruptions(s.Now())[0].Pods[0].Blocked)
			}
		})
	}
}
