package tracker_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

func TestOnlyANewFactIsMoreThanAMinorChange(t *testing.T) {
	label := func(n *corev1.Node) { n.Labels["team"] = "shop" }
	for name, c := range map[string]struct {
		next func(*story.Story)
		want tracker.Change
	}{
		"a new pod":     {func(s *story.Story) { s.Pod("api") }, tracker.PodRuns},
		"an eviction":   {func(s *story.Story) { s.Evict("web") }, tracker.MinorChange},
		"a label":       {func(s *story.Story) { s.EditNode(label) }, tracker.MinorChange},
		"NotReady":      {func(s *story.Story) { s.NotReady() }, tracker.AnyChange},
		"a withdrawal":  {func(s *story.Story) { s.Withdraw() }, tracker.AnyChange},
		"a deletion":    {func(s *story.Story) { s.Delete() }, tracker.AnyChange},
		"the Node gone": {func(s *story.Story) { s.NodeGone() }, tracker.AnyChange},
	} {
		s := story.New().Pod("web").At(time.Minute).Choose("Drifted")
		store, before := s.Tracker(), len(s.Changes)
		store.TakeChanged()
		c.next(s.At(2 * time.Minute))
		story.Feed(store, s.Changes[before:]...)
		changed := store.TakeChanged()
		assert.Contains(t, changed, storyMachine, name)
		assert.Equal(t, c.want, changed[storyMachine], name)
	}
}
