package tracing_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/tracing"
)

func TestAnActionIsASpanOfItsStepsControllerAndGoesWithTheRoot(t *testing.T) {
	o := judged(consolidation().At(20 * time.Minute))
	o.Actions = []lifecycle.Action{
		{Name: "drain-first", Step: lifecycle.StepDrain, At: story.Start.Add(-5 * time.Minute), Result: lifecycle.ActionDone},
		{Name: "collect-leases", Step: lifecycle.StepLeaseGC, At: story.Start, Result: lifecycle.ActionFailed, Detail: "forbidden"},
	}
	early, rest := spansOf(t, tracing.Early(o)), spansOf(t, tracing.Whole(o, tracing.Early(o).Seal()))
	root, done, failed := rest["node disruption"], rest["drain-first"], rest["collect-leases"]

	assert.NotContains(t, early, "drain-first")
	assert.Equal(t, early["drain"].SpanID, done.ParentSpanID)
	assert.Equal(t, string(lifecycle.DrainController), done.scope)
	assert.False(t, done.start().Before(root.start()), "the root covers an action that came before the disruption")

	assert.Equal(t, root.SpanID, failed.ParentSpanID, "its step never happened")
	assert.Equal(t, string(lifecycle.LeaseController), failed.scope)
	assert.Equal(t, "failed", failed.attribute("nodeobit.action.result"))
	assert.Equal(t, 2, failed.Status.Code)
}
