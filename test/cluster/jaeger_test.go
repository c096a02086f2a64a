package cluster_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/jaeger"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const nodeAttribute = "k8s.node.name"

func TestJaegerFindsEachTraceByNodeAndHasNoWarnings(t *testing.T) {
	t.Parallel()
	backend := jaeger.Start(t)
	spans := collector.Start(t, backend.CollectorOverlay())
	sent := sendRecordings(t, "watch-*", spans.HTTPAddress)
	spans.Stop()
	require.Len(t, spans.Traces(), sent)
	for _, whole := range spans.Traces() {
		attribute, root := nodeAttribute, whole.Root()
		if root.Attributes[attribute] == "" { // its node never registered
			attribute = "nodeobit.nodeclaim.name"
		}
		assertJaegerHasTheWhole(t, waitForJaeger(t, backend, attribute, root.Attributes[attribute], whole), whole)
	}
	t.Logf("checked %d traces", sent)
}

// waitForJaeger searches by the attribute until the trace has all its spans. Jaeger stores them a moment after it accepts them.
func waitForJaeger(t *testing.T, backend *jaeger.Jaeger, attribute, value string, want collector.Trace) (found jaeger.Trace) {
	t.Helper()
	wait.Until(t, "Jaeger to have the trace of "+value, func() bool {
		for _, found = range backend.Search(attribute, value) {
			// Jaeger leaves out an ID's leading zeros.
			if strings.HasSuffix(want.ID, found.TraceID) && len(found.Spans) >= len(want.Spans) {
				return true
			}
		}
		return false
	})
	return found
}

// assertJaegerShowsTheDrainSoFar is for a trace whose root has not been sent.
func assertJaegerShowsTheDrainSoFar(t *testing.T, backend *jaeger.Jaeger, node string, sent collector.Trace) {
	t.Helper()
	found := waitForJaeger(t, backend, nodeAttribute, node, sent)
	assert.True(t, slices.ContainsFunc(found.Spans, func(s jaeger.Span) bool { return s.OperationName == "drain" }))
	assert.NotEmpty(t, found.AllWarnings())
	for _, warning := range found.AllWarnings() {
		assert.Contains(t, warning, "parent span", "only the root is missing")
	}
}

// assertJaegerJoinsTheParts wants one tree, and no warning left from the time without a root.
func assertJaegerJoinsTheParts(t *testing.T, backend *jaeger.Jaeger, node string, whole collector.Trace) {
	t.Helper()
	assertJaegerHasTheWhole(t, waitForJaeger(t, backend, nodeAttribute, node, whole), whole)
}

func assertJaegerHasTheWhole(t *testing.T, found jaeger.Trace, whole collector.Trace) {
	t.Helper()
	sentParents, shownParents := map[string]string{}, map[string]string{}
	for _, span := range whole.Spans {
		sentParents[span.SpanID] = span.ParentID
	}
	for _, span := range found.Spans {
		shownParents[span.SpanID] = span.ParentID()
	}
	assert.Equal(t, sentParents, shownParents)
	assert.Empty(t, found.AllWarnings())
}
