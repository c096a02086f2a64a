package tracker_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

func TestEveryReplacementOfACommandIsFoundAndNoneOfTheNext(t *testing.T) {
	store := tracker.New(lifecycle.DefaultOptions())
	story.Feed(store, story.Named("old").Choose("Drifted").Changes...)
	launch := func(name string, created, told time.Duration) string {
		s := story.Named(name).At(created)
		claim := "claim-" + name + "-1"
		s.EditClaim(func(c *kube.NodeClaim) { c.CreationTimestamp.Time = story.Start.Add(created) })
		s.At(told).EventAbout("NodeClaim", claim, "DisruptionLaunching", "Launching NodeClaim: Drifted")
		story.Feed(store, s.Changes[len(s.Changes)-2:]...)
		return claim
	}
	want := []string{launch("a", 0, 0), launch("b", 0, time.Second)}
	launch("next", 3*time.Second, 3*time.Second)
	assert.Equal(t, want, store.Of(lifecycle.Machine{Node: "old"}, story.Start.Add(time.Minute))[0].Replacements)
}
