package podstore

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// A part that is not released would stay for as long as the process does.
func TestPodsLeaveNothingBehindHoweverTheyGo(t *testing.T) {
	const count = mostPerNode + 10
	start := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	later := start.Add(time.Second)
	s := New()
	for i := range count {
		p := lifecycle.Pod{
			Name: fmt.Sprint("web-", i), UID: fmt.Sprint("uid-", i), Node: "node", Seen: start, AliveUntil: start, Watched: true,
			Profile: lifecycle.Profile{Namespace: "shop", Owner: fmt.Sprint("web-", i%7), Labels: "app=web"},
		}
		s.Add(&p)
		event := lifecycle.Pod{Name: p.Name, UID: p.UID, Profile: lifecycle.Profile{Namespace: "shop"}, Fate: lifecycle.Fate{Evicted: later}}
		if i%2 == 0 {
			event.UID = "" // which no pod adopts
		}
		s.Add(&event)
		if p.Seen, p.Labels, p.Gone, p.Removed = later, "app=other", later, true; i%3 > 0 {
			s.Add(&p)
		}
	}
	s.Adopt("node")
	assert.Len(t, s.unplaced, count/2)
	s.EndMissing("node", period.Of(later, later))
	s.Prune(later, func(string) time.Time { return start })
	pods := s.On("node")
	require.Len(t, pods, mostPerNode)
	assert.Equal(t, []string{"shop", "web-0", "uid-0"}, []string{pods[0].Namespace, pods[0].Owner, pods[0].UID})
	assert.Equal(t, later, pods[0].Evicted)

	s.Prune(later.Add(time.Hour), func(string) time.Time { return time.Time{} })
	assert.Empty(t, s.On("node"))
	assert.Zero(t, s.families.Len())
	assert.Zero(t, s.rests.Len())
}
