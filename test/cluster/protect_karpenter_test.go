package cluster_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestNoServiceLosesItsLastEndpointUnderKarpenter(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true, ControllerManagerFlags: servingControllers})
	protect(c)
	spans, alertmanager, webhook := collector.Start(t), monitoring.StartAlertmanager(t, monitoring.Routing{}), process.FreeAddress(t)
	nodeobit := c.StartNodeobit(rig.Run{Env: spans.GRPCEnv(), Args: []string{
		"--enforce", "surge,pre-stop,drain-tolerating,await-balancers", "--keeper-image", "example.test/wait:1", "--settle", "5s",
		"--webhook-address", webhook, "--webhook-url", "https://" + webhook, "--balancer-wait", "20s",
		"--cluster-name", "test", "--alertmanager-url", alertmanager.URL,
	}})
	waitForWebhook(t, nodeobit)

	t.Log("drift of a node with a pod that takes over half of it")
	first := c.LaunchNodes(1)[0]
	// It starts slowly enough for Karpenter to look for room twice while there are two of it.
	c.Deploy(rig.App{Name: "large", CPU: "2500m", StartTime: 15 * time.Second})
	c.Deploy(rig.App{Name: "pair", Replicas: 2, StartTime: 2 * time.Second})
	mustKeepServing(t, c, "large")
	mustKeepServing(t, c, "pair")
	spec := c.Pods("large")[0].Spec
	assert.EqualValues(t, 5, spec.Containers[0].Lifecycle.PreStop.Sleep.Seconds)
	assert.EqualValues(t, 35, *spec.TerminationGracePeriodSeconds)
	first.Drift()
	wait.Until(t, "the surge to be told to the alerts", func() bool {
		return nodeobit.Metrics().Sum("nodeobit_deployment_surging_pods", "namespace", rig.Namespace, "deployment", "large") == 1 &&
			len(alertmanager.Silences("test", "active")) > 0
	})
	var checked struct{ Findings []struct{ Check string } }
	require.NoError(t, json.Unmarshal([]byte(c.Exec("check", "-o", "json").Stdout), &checked))
	for _, f := range checked.Findings {
		assert.Equal(t, "eviction-held", f.Check, "a hold is no risk, and nor is our do-not-disrupt")
	}
	trace := spans.WaitTrace(first.Name)
	assert.Equal(t, []string{"done"}, actionResults(trace, "pre-stop"))
	assert.Subset(t, []string{"done"}, actionResults(trace, "surge"))
	assert.Equal(t, "nodeobit.dev/drain", trace.Named("surge")[0].Scope)
	assert.NotContains(t, nodeobit.Stderr(), "workload-outage")
	launches := slices.DeleteFunc(c.Writes("system:serviceaccount:kube-system:karpenter"), func(r rig.Request) bool {
		return r.Verb != "create" || r.ObjectRef.Resource != "nodeclaims"
	})
	assert.Len(t, launches, 1, "no spare node")
	require.Len(t, c.Nodes(), 1)

	t.Log("deletion of a node with pods that no drain can move")
	second := c.Nodes()[0]
	c.Deploy(rig.App{Name: "locked", StartTime: 2 * time.Second})
	c.BlockEviction("locked")
	c.Deploy(rig.App{Name: "tolerant", StartTime: 2 * time.Second, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Tolerations = []corev1.Toleration{{Key: rig.DisruptedTaint, Operator: corev1.TolerationOpExists}}
	}})
	mustKeepServing(t, c, "locked")
	mustKeepServing(t, c, "tolerant")
	second.DeleteClaim()
	trace = spans.WaitTrace(second.Name)
	assert.Contains(t, actionResults(trace, "drain-tolerating"), "done")
	assert.NotContains(t, nodeobit.Stderr(), "shutdown-before-drain")
	assert.NotContains(t, nodeobit.Stderr(), "work-lost")
	assert.NotContains(t, nodeobit.Stderr(), "action failed")

	t.Log("an empty node is kept for its load balancers")
	empty := c.LaunchNodes(1)[0]
	empty.DeleteClaim()
	trace = spans.WaitTrace(empty.Name)
	assert.Greater(t, trace.Named("terminate")[0].Start.Sub(trace.Named("drain")[0].Start), 18*time.Second)
	assert.Equal(t, []string{"done", "done"}, actionResults(trace, "await-balancers"))
	assert.Empty(t, keeperPods(c))
	for _, app := range []string{"large", "pair", "locked", "tolerant"} {
		assert.Empty(t, surgedPods(c, app))
	}
}
