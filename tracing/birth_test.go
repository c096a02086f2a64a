package tracing_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

func TestTheTraceOfABirth(t *testing.T) {
	told := story.Unborn().Claim().Launch().At(30 * time.Second).Boot().Register().At(7 * time.Minute).Ready().Initialize()
	b := rules.JudgeBirth(told.Births()[0], rules.DefaultSettings())
	b.Actions = []lifecycle.Action{{Name: "silence", At: story.Start.Add(time.Minute), Result: lifecycle.ActionDone}}
	spans := spansOf(t, tracing.OfBirth(&b))
	root := spans["node birth"]
	require.Len(t, spans, 5)
	assert.Equal(t, b.TraceID, root.TraceID)
	for name, s := range spans {
		assert.Equal(t, string(lifecycle.HealthController), s.scope, name)
		assert.Equal(t, story.Node, s.attribute("k8s.node.name"), name)
	}
	for step, waitedOn := range map[string]string{"launch": "cloud", "register": "kubelet", "initialize": "cni"} {
		assert.Equal(t, root.SpanID, spans[step].ParentSpanID)
		assert.Equal(t, waitedOn, spans[step].attribute("nodeobit.waited_on"))
	}
	assert.True(t, spans["initialize"].has(rules.BirthStalled))
	assert.Equal(t, map[string]otlpSpan{"silence": spans["silence"]}, spansOf(t, tracing.OfLateActions(&b, 0)))
	assert.Empty(t, tracing.OfLateActions(&b, 1).Seal())

	death := spansOf(t, tracing.Whole(judged(told.At(time.Hour).Choose("Drifted")), nil))["node disruption"]
	assert.Equal(t, []struct{ TraceID, SpanID string }{{root.TraceID, root.SpanID}}, death.Links)
}
