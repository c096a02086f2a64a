package alerts_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func newNode() *story.Story {
	return story.Unborn().Claim().Launch().Boot().Register().Pod("cni-1", story.Starting("cni")).
		Pod("logs-1", story.Starting("logs"), story.Waiting("CrashLoopBackOff"))
}

// ledgerOfBirth moves the verdict's times so that the story ends now.
func ledgerOfBirth(s *story.Story) *ledger {
	b := rules.JudgeBirth(s.Births()[0], rules.DefaultSettings())
	b.Symptoms.Until, b.AsOf = time.Now().Add(b.Symptoms.Until.Sub(b.AsOf)), time.Now()
	return &ledger{births: []*rules.Birth{&b}}
}

func TestTheSeriesOfABirth(t *testing.T) {
	const node, pod = `nodeobit_node_joining{node="node-1"} 1`, `nodeobit_pod_joining{namespace="shop",pod="cni-1"} 1`
	ofNode := func(l *ledger) (lines []string) {
		for line := range strings.Lines(scrape(t, metricsOf(l))) {
			if strings.Contains(line, `"node-1"`) || strings.Contains(line, `pod="`) {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
		return lines
	}
	assert.Equal(t, []string{node, pod}, ofNode(ledgerOfBirth(newNode())))
	assert.Empty(t, ofNode(ledgerOfBirth(newNode().Ready().Initialize().At(2*time.Minute))))
	assert.Equal(t, []string{`nodeobit_birth_finding{node="node-1",pool="default",rule="birth-stalled",severity="warning",` +
		`step="initialize",waiting_on="cni",object="shop/logs-1"} 1`}, ofNode(ledgerOfBirth(newNode().At(6*time.Minute))))

	behind, stale := ledgerOfBirth(newNode()), ledgerOfBirth(newNode())
	behind.set(errors.New("the watch hangs"))
	stale.births[0].AsOf = time.Now().Add(-time.Minute)
	assert.Empty(t, ofNode(behind))
	assert.Empty(t, ofNode(stale))
}

func TestBirthsAreCountedByPoolAndStep(t *testing.T) {
	m := metricsOf(ledgerOf())
	m.CountBirth(ledgerOfBirth(newNode().At(25 * time.Second).Ready().Initialize()).births[0])
	text := scrape(t, m)
	for _, line := range []string{
		`nodeobit_births_total{outcome="joined",pool="default"} 1`,
		`nodeobit_birth_duration_seconds_bucket{pool="default",le="20"} 0`,
		`nodeobit_birth_duration_seconds_bucket{pool="default",le="30"} 1`,
		`nodeobit_birth_step_duration_seconds_bucket{pool="default",step="launch",le="2.5"} 1`,
	} {
		assert.Contains(t, text, line+"\n")
	}
}

func TestSilencesFollowABirth(t *testing.T) {
	store, options := newStore(t)
	var recorded []lifecycle.Action
	options.Record = recorder{&recorded}
	l := ledgerOfBirth(newNode())
	s := silencerOf(t, l, options)
	s.Warm()
	require.NoError(t, s.Pass(t.Context()))
	assert.ElementsMatch(t, []string{`alertname=~B|Node\.\* node=node-1 cluster=prod`, "alertname=~P namespace=~shop pod=~cni-1 cluster=prod"},
		store.matchers())
	assert.Len(t, recorded, 2)

	l.births = ledgerOfBirth(newNode().Unknown()).births
	require.NoError(t, s.Pass(t.Context()))
	assert.Empty(t, store.live)
}
