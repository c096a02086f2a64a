package ui

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestARecordWithAGapDoesNotReplaceWhatThePageSaw(t *testing.T) {
	told := story.New().Pod("a").At(time.Minute).Delete().Evict("a").Finish("a").Terminate().At(2 * time.Minute).Gone().At(time.Hour)
	whole := rules.Judge(told.Disruptions()[0], rules.DefaultSettings())
	require.True(t, whole.Closed)
	shownAfter := func(hasGap bool, see func(*past, *rules.Obituary, map[string]*entry)) string {
		stored := whole
		stored.Pool = "as stored"
		if hasGap {
			stored.Facts = lifecycle.Facts{{Kind: lifecycle.Unobserved, At: whole.Start, Until: whole.End}}
		}
		r, err := record.New(&stored, v1alpha1.Done)
		require.NoError(t, err)
		p, changes := newPast(report.Report{}, func(*rules.Obituary) bool { return true }), map[string]*entry{}
		see(p, new(whole), changes)
		p.takeIn(batch{changed: []*v1alpha1.NodeDisruption{r}}, changes, func(*rules.Obituary) {})
		var shown report.Report
		changes[whole.TraceID].addTo(&shown)
		return shown.Obituaries[0].Pool
	}
	stillOpen := func(p *past, o *rules.Obituary, _ map[string]*entry) { p.watched[o.TraceID] = o }
	for _, see := range []func(*past, *rules.Obituary, map[string]*entry){stillOpen, (*past).addOwn} {
		assert.Equal(t, whole.Pool, shownAfter(true, see))
		assert.Equal(t, "as stored", shownAfter(false, see))
	}
}
