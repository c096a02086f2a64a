package tracing_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

func TestADisplacedWorkloadHasASpanThatOutlastsTheNode(t *testing.T) {
	owner := story.OwnedBy("StatefulSet", "db")
	s := story.New().Pod("db-0", owner).Delete().Evict("db-0").Finish("db-0").Terminate().At(time.Minute).Gone()
	early := judged(s.At(3 * time.Minute))
	assert.NotContains(t, spansOf(t, tracing.Early(early)), "recover")

	s.At(6*time.Minute).Pod("db-0", owner, func(p *corev1.Pod) { p.Spec.NodeName = "node-2" })
	spans := spansOf(t, tracing.Whole(judged(s.At(time.Hour)), tracing.Early(early).Seal()))

	require.Contains(t, spans, "recover")
	workload, root := spans["recover"], spans["node disruption"]
	assert.Equal(t, root.SpanID, workload.ParentSpanID)
	assert.Equal(t, root.EndTimeUnixNano, workload.EndTimeUnixNano)
	assert.Equal(t, "db", workload.attribute("k8s.statefulset.name"))
	assert.True(t, workload.has(rules.WorkloadOutage))
}
