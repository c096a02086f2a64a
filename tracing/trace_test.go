package tracing_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

type otlpSpan struct {
	TraceID, SpanID, ParentSpanID, Name string
	StartTimeUnixNano, EndTimeUnixNano  string
	Attributes                          []struct {
		Key   string
		Value struct{ StringValue string }
	}
	Events []struct{ Name string }
	Links  []struct{ TraceID, SpanID string }
	Status struct{ Code int }
	scope  string
}

func (s otlpSpan) start() time.Time {
	nanos, _ := strconv.ParseInt(s.StartTimeUnixNano, 10, 64)
	return time.Unix(0, nanos)
}

func (s otlpSpan) attribute(key string) string {
	for _, a := range s.Attributes {
		if a.Key == key {
			return a.Value.StringValue
		}
	}
	return ""
}

func (s otlpSpan) has(event rules.Name) bool {
	return slices.Contains(s.Events, struct{ Name string }{string(event)})
}

func spansOf(t *testing.T, trace tracing.Trace) map[string]otlpSpan {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, tracing.WriteJSON(&text, trace))
	var data struct {
		ResourceSpans []struct {
			ScopeSpans []struct {
				Scope struct{ Name string }
				Spans []otlpSpan
			}
		}
	}
	require.NoError(t, json.Unmarshal(text.Bytes(), &data))
	spans := map[string]otlpSpan{}
	for _, scope := range data.ResourceSpans[0].ScopeSpans {
		for _, s := range scope.Spans {
			require.NotContains(t, spans, s.Name)
			s.scope = scope.Scope.Name
			spans[s.Name] = s
		}
	}
	return spans
}

func judged(s *story.Story) *rules.Obituary {
	return new(rules.Judge(s.Disruptions()[0], rules.DefaultSettings()))
}

func consolidation() *story.Story {
	return story.New().Pod("web").At(-30*time.Minute).Condition("Consolidatable", metav1.ConditionTrue, "").
		At(0).Choose("Underutilized").Delete().Evict("web").At(10 * time.Second).Finish("web").Terminate().At(time.Minute).Unknown()
}

func TestTheShapeOfATrace(t *testing.T) {
	t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
	o := judged(consolidation().At(2 * time.Minute).Gone().At(time.Hour))
	spans := spansOf(t, tracing.Whole(o, nil))

	root := spans["node disruption"]
	assert.Equal(t, o.TraceID, root.TraceID)
	assert.Empty(t, root.ParentSpanID)
	assert.Equal(t, "aws", root.attribute("cloud.provider"))
	for _, step := range o.Steps {
		s, parent := spans[string(step.Name)], root
		if step.Name == lifecycle.StepEvict {
			parent = spans["drain"]
		}
		assert.Regexp(t, "^[0-9a-f]{16}$", s.SpanID)
		assert.Equal(t, parent.SpanID, s.ParentSpanID, s.Name)
		assert.Equal(t, string(step.Name.Owner()), s.scope)
		assert.Equal(t, story.Node, s.attribute("k8s.node.name"))
		assert.Zero(t, s.Status.Code, "%s was expected", s.Name)
	}
	mark := spans["mark consolidatable"]
	assert.WithinDuration(t, story.Start, mark.start(), time.Minute, "an old mark is clipped")
	assert.Equal(t, "2026-03-01T11:30:00Z", mark.attribute("nodeobit.mark.since"))
}

func TestEverySpanHasALengthAndLiesWithinTheRoot(t *testing.T) {
	spans := spansOf(t, tracing.Whole(judged(story.New().Choose("Empty").Delete().Terminate().Gone().At(time.Hour)), nil))
	for _, s := range spans {
		assert.Less(t, s.StartTimeUnixNano, s.EndTimeUnixNano, s.Name)
		assert.LessOrEqual(t, s.EndTimeUnixNano, spans["node disruption"].EndTimeUnixNano, s.Name)
	}
	assert.Contains(t, spans, "taint")
}

func TestASeriousFindingSetsErrorStatusOnTheSpanAtFault(t *testing.T) {
	spans := spansOf(t, tracing.Whole(judged(story.New().Pod("web").At(time.Minute).Unknown().At(5*time.Minute).Gone()), nil))
	assert.True(t, spans["Unknown"].has(rules.NodeLost))
	assert.Equal(t, 2, spans["Unknown"].Status.Code)
}

func TestSpansThatWentEarlyAreNotSentAgainAndLateFindingsGoOnTheRoot(t *testing.T) {
	s := consolidation().At(20 * time.Minute)
	early := judged(s)
	sent := spansOf(t, tracing.Early(early))
	assert.Contains(t, sent, "drain")
	assert.NotContains(t, sent, "terminate")
	assert.NotContains(t, sent, "node disruption")

	final := judged(s.Gone().At(time.Hour))
	final.Findings = append(final.Findings, rules.Finding{Rule: rules.GracePeriodCut, Severity: rules.Warning, Step: lifecycle.StepDrain, At: story.Start})
	rest := spansOf(t, tracing.Whole(final, tracing.Early(early).Seal()))
	for name := range spansOf(t, tracing.Whole(final, nil)) {
		_, first := sent[name]
		_, second := rest[name]
		assert.NotEqual(t, first, second, "%s goes once", name)
	}
	assert.True(t, rest["node disruption"].has(rules.GracePeriodCut))
	assert.Equal(t, rest["node disruption"].SpanID, sent["drain"].ParentSpanID)
}

func TestAStalledTraceWithNoFinishedStepStillHasASpan(t *testing.T) {
	assert.Contains(t, spansOf(t, tracing.Early(judged(story.New().Pod("web").At(time.Minute).Unknown()))), "alert")
}

func TestALinkPointsAtTheOtherTracesRoot(t *testing.T) {
	a, b := judged(consolidation()), judged(story.New().At(time.Hour).Unknown())
	a.Links, a.BirthLinks = []lifecycle.Link{{Relation: lifecycle.ReplacedBy, TraceID: b.TraceID}}, nil
	for _, shift := range []time.Duration{0, time.Hour} {
		target := spansOf(t, tracing.Whole(b, nil).Shifted(shift))["node disruption"]
		assert.Equal(t, []struct{ TraceID, SpanID string }{{target.TraceID, target.SpanID}}, spansOf(t, tracing.Whole(a, nil).Shifted(shift))["node disruption"].Links)
	}
}

func TestAShiftedTraceIsAnotherTrace(t *testing.T) {
	whole := tracing.Whole(judged(consolidation()), nil)
	before, after := spansOf(t, whole)["drain"], spansOf(t, whole.Shifted(time.Hour))["drain"]
	assert.Equal(t, time.Hour, after.start().Sub(before.start()))
	assert.NotEqual(t, before.TraceID, after.TraceID)
}
