package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

var forPeople = []string{"text", "table", "html"}

func TestAnOpenDisruptionWasLastSeenWhenItsEvidenceEnds(t *testing.T) {
	draining := blocked("web", 47*time.Minute)
	awaitingPods := judged(story.New().Pod("db-0", story.OwnedBy("StatefulSet", "db")).Delete().
		Evict("db-0").Finish("db-0").Terminate().Gone().At(2 * time.Minute))
	for at, o := range map[string]rules.Obituary{"12:47:00": draining, "12:02:00": awaitingPods} {
		current := of(o)
		current.Current = map[string]bool{o.TraceID: true}
		for _, format := range forPeople {
			text := unwrapped(written(t, format, of(o)))
			assert.Contains(t, text, "last seen at 2026-03-01 "+at+" UTC", format)
			assert.NotContains(t, text, "still in progress", format)
			assert.NotContains(t, unwrapped(written(t, format, current)), "last seen", format)
		}
		assert.Contains(t, written(t, "csv", of(o)), o.TraceID+",2026-03-01T"+at+"Z,")
	}
	over := judged(story.New().Delete().Terminate().Gone().At(time.Hour))
	for _, format := range forPeople {
		assert.NotContains(t, unwrapped(written(t, format, of(over))), "last seen", format)
	}
}

func TestLaterEvidenceStretchesNoOtherDisruption(t *testing.T) {
	early := blocked("web", 47*time.Minute)
	late := judged(story.New().At(307 * 24 * time.Hour).Choose("Drifted").At(307*24*time.Hour + time.Minute))
	late.Node = "later"
	both := of(early, late)

	assert.True(t, strings.HasPrefix(written(t, "text", both), written(t, "text", of(early))))
	table := unwrapped(written(t, "table", both))
	assert.Contains(t, table, "in-progress 47m warning drain-stalled └ waiting 47m for the drain")
	assert.Contains(t, table, "(PodDisruptionBudget web); last seen at 2026-03-01 12:47:00 UTC")
	assert.NotContains(t, table, "307d")
	assert.Empty(t, pattern.Find(both.Obituaries).Chains)
	view := both.CardOf(&early)
	require.Equal(t, early.AsOf.UnixMilli(), view.To, "the timeline draws from From to To")
	assert.Equal(t, "47m…", view.Lasted)
}

func TestAWrongClockIsSaid(t *testing.T) {
	o := blocked("web", time.Minute)
	for _, format := range []string{"text", "html"} {
		for seconds, want := range map[float64]string{300: "5m ahead", -7.5: "7.5s behind"} {
			o.ClockOffsetSeconds = seconds
			assert.Contains(t, written(t, format, of(o)), "The kubelet's clock was "+want+". Its times are corrected here.")
		}
		o.ClockOffsetSeconds = 0
		assert.NotContains(t, written(t, format, of(o)), "kubelet's clock")
	}
}
