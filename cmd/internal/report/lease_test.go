package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// renewing has the kubelet renew its Lease every 10 seconds of that time.
func renewing(s *story.Story, from, to time.Duration) *story.Story {
	for at := from; at <= to; at += 10 * time.Second {
		s.At(at).Lease(watch.Modified, true)
	}
	return s
}

func calledUnknown(s *story.Story) *story.Story {
	return renewing(s, 0, time.Minute).At(65 * time.Second).Unknown()
}

func rowInFeed(t *testing.T, o rules.Obituary) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, NewFeed(&out).Write(&o, true))
	return out.String()
}

func TestAnUnknownThatTheLeaseDisprovesIsNoLostNode(t *testing.T) {
	const notLost = "not lost: its Lease does not show that the kubelet stopped"
	over := renewing(calledUnknown(story.New().Pod("web")).At(68*time.Second).Ready(), 70*time.Second, 5*time.Minute)
	goesOn := renewing(calledUnknown(story.New().Pod("web")), 70*time.Second, 3*time.Minute)
	for want, s := range map[string]*story.Story{
		"The node read as Unknown for 3s from 12:01:05, but its Lease does not show that the kubelet stopped.": over,
		"The node reads as Unknown, but its kubelet is alive: it renewed its Lease at 12:03:00.":               goesOn,
	} {
		o := judged(s)
		for _, format := range []string{"text", "html"} {
			text := unwrapped(written(t, format, of(o)))
			assert.Contains(t, text, want, format)
			assert.Contains(t, text, "not lost: its status was Unknown", format)
			for _, wrong := range []string{"node-lost", "the node failed", "to return or be removed", "not planned"} {
				assert.NotContains(t, text, wrong, format)
			}
		}
		assert.Contains(t, unwrapped(written(t, "table", of(o))), notLost)
		assert.Contains(t, rowInFeed(t, o), notLost)
	}
}

func TestAFalseUnknownIsSaidBesideAPlannedDisruption(t *testing.T) {
	s := calledUnknown(story.New().Pod("web").Budget("web", 0).Choose("Drifted").Delete()).At(68 * time.Second).Ready()
	text := unwrapped(written(t, "text", of(judged(renewing(s, 70*time.Second, 2*time.Minute)))))
	assert.Contains(t, text, "drifted, planned")
	assert.Contains(t, text, "The node read as Unknown for 3s from 12:01:05")
	assert.NotContains(t, text, "not lost")
}

func TestASilentNodeIsNotExcused(t *testing.T) {
	o := judged(renewing(story.New().Pod("web"), 0, time.Minute).At(2 * time.Minute).Unknown().At(5 * time.Minute))
	for _, format := range forPeople {
		text := unwrapped(written(t, format, of(o)))
		assert.Contains(t, text, "node-lost", format)
		assert.NotContains(t, text, "not lost", format)
		assert.NotContains(t, text, "as Unknown", format)
	}
}
