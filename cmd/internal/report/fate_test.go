package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestFatesBeginWithThePresentAndNameEachPodOnce(t *testing.T) {
	s := story.New().Pod("old", story.Serving).Pod("held", story.Serving).At(time.Minute).Choose("Drifted").Evict("old").Finish("old").
		At(2*time.Minute).Withdraw().At(time.Hour).Delete().EditPod("held", story.Surged(time.Hour)).At(time.Hour + time.Minute)
	var r report.Report
	for _, d := range s.Disruptions() {
		r.Obituaries = append(r.Obituaries, rules.Judge(d, rules.DefaultSettings()))
	}
	require.Len(t, r.Obituaries, 2)
	r.Current = map[string]bool{r.Obituaries[1].TraceID: true}
	var out strings.Builder
	require.NoError(t, report.Fates(&out, r, func(*lifecycle.Pod) bool { return true }))
	text := strings.Join(strings.Fields(out.String()), " ")
	assert.Regexp(t, `^The node node-1 is being drained \(\w+\), and shop/held .*surge`, text)
	assert.Equal(t, 1, strings.Count(text, "shop/held"), text)
	assert.Contains(t, text, "shop/old was evicted")

	r.Current = nil
	out.Reset()
	require.NoError(t, report.Fates(&out, r, func(*lifecycle.Pod) bool { return true }))
	assert.NotContains(t, out.String(), "is being drained", "nobody keeps the record")
}
