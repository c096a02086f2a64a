package tracing_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// notReadyAt returns an obituary whose only steps are ten seconds of NotReady at each of those minutes.
func notReadyAt(minutes ...int) *rules.Obituary {
	o := judged(consolidation())
	o.Steps, o.Impact, o.Actions, o.Findings = nil, nil, nil, nil
	for _, minute := range minutes {
		start := o.Start.Add(time.Duration(minute) * time.Minute)
		o.Steps = append(o.Steps, lifecycle.Step{Name: lifecycle.StepNotReady, Start: start, End: start.Add(10 * time.Second)})
	}
	return o
}

func stepsOf(o *rules.Obituary) tracing.Trace { return tracing.OfSteps(o, o.Steps) }

func TestARepeatedStepKeepsItsSpanWhenAnEarlierOneIsCut(t *testing.T) {
	sealed := stepsOf(notReadyAt(1, 2, 3)).Seal()
	for _, shortened := range []*rules.Obituary{notReadyAt(1, 3, 4), notReadyAt(1, 4), notReadyAt(4)} {
		rest := stepsOf(shortened).After(sealed)
		assert.Equal(t, shortened.Start.Add(4*time.Minute).UnixNano(), spansOf(t, rest)["NotReady"].start().UnixNano())
		require.Len(t, rest.Seal(), 1)
		assert.False(t, slices.ContainsFunc(sealed, func(s tracing.Span) bool { return s.ID() == rest.Seal()[0].ID() }))
	}
}

func TestAStepWhoseTimeIsCorrectedKeepsItsSpan(t *testing.T) {
	corrected := notReadyAt(1)
	corrected.ClockOffsetSeconds = 300
	assert.Empty(t, stepsOf(corrected).After(stepsOf(notReadyAt(6)).Seal()).Seal())
}

func TestEachSpanIsOneControllers(t *testing.T) {
	o := judged(consolidation().At(2 * time.Minute).Gone().At(time.Hour))
	var sealed []tracing.Span
	for _, c := range slices.Backward(lifecycle.Controllers()) {
		sealed = append(sealed, tracing.OfController(o, c).Seal()...)
	}
	whole := tracing.Whole(o, nil).Seal()
	require.Len(t, sealed, len(whole))
	for _, s := range whole {
		i := slices.IndexFunc(sealed, func(part tracing.Span) bool { return part.ID() == s.ID() })
		require.GreaterOrEqual(t, i, 0)
		assert.Equal(t, marshal(t, s), marshal(t, sealed[i]))
	}
}

func marshal(t *testing.T, spans ...tracing.Span) []byte {
	encoded, err := tracing.Marshal(spans)
	require.NoError(t, err)
	return encoded
}

func TestAnActionThatWasTakenGoesWithItsStep(t *testing.T) {
	o := notReadyAt(1)
	at := o.Steps[0].Start
	o.Actions = []lifecycle.Action{
		{Name: "taken", Step: lifecycle.StepNotReady, At: at, Result: lifecycle.ActionDone},
		{Name: "withheld", Step: lifecycle.StepNotReady, At: at, Result: lifecycle.ActionWithheld},
		{Name: "of no step", At: at, Result: lifecycle.ActionDone},
	}
	spans := spansOf(t, stepsOf(o))
	assert.Len(t, spans, 2)
	assert.Equal(t, spans["NotReady"].SpanID, spans["taken"].ParentSpanID)
}

func TestASealedSpanKeepsItsResource(t *testing.T) {
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.version=before")
	stored := marshal(t, wholeTrace().Seal()...)
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.version=after")
	back, err := tracing.Unmarshal(stored)
	require.NoError(t, err)
	assert.Equal(t, stored, marshal(t, back...))
	assert.NotEqual(t, stored, marshal(t, wholeTrace().Seal()...))
}
