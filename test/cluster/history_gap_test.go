package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func setScaleDownTaint(c *rig.Cluster, node *corev1.Node, on bool) {
	c.Update(node, func() {
		node.Spec.Taints = nil
		if on {
			node.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Value: fmt.Sprint(time.Now().Unix()),
				Effect: corev1.TaintEffectNoSchedule}}
		}
	})
}

func editRecord(t *testing.T, c *rig.Cluster, r rig.Record, value string, path ...string) {
	c.Update(r.Object, func() { require.NoError(t, unstructured.SetNestedField(r.Object.Object, value, path...)) })
}

func waitAllDone(t *testing.T, c *rig.Cluster, count int) {
	t.Helper()
	wait.Until(t, fmt.Sprint(count, " records, all done"), func() bool {
		records := c.Records()
		return len(records) >= count && !slices.ContainsFunc(records, func(r rig.Record) bool { return r.State() != "done" })
	})
}

func TestHistoryAcrossAnAPIServerRestartAndEditsByHand(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{NodeMonitorGracePeriod: neverUnknown})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	nodes := map[string]*corev1.Node{}
	disrupted := []string{"deleted-record", "damaged-record", "edited-record", "reused", "withdrawn"}
	for _, name := range disrupted {
		nodes[name] = bareNode(c, name)
		setScaleDownTaint(c, nodes[name], true) // under way before nodeobit starts
	}
	vanishing, drained := bareNode(c, "vanishing"), c.BootNode("drained")
	c.Deploy(rig.App{Name: "web", Replicas: 2, On: drained})
	c.BootNode("spare")
	kubeconfig, link := c.ProxiedKubeconfig(rig.NodeobitUser)
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "2s", "--leader-elect"}, Env: spans.GRPCEnv(), Kubeconfig: kubeconfig})
	ids := map[string]string{}
	for _, name := range disrupted {
		ids[name] = c.WaitRecord(name, "open").Name
	}

	forged := c.Records("withdrawn")[0].Object
	forged.SetName("copied-by-hand")
	forged.SetResourceVersion("")
	require.NoError(t, unstructured.SetNestedField(forged.Object, "copy", "summary", "node"))
	c.Create(forged)
	deleted := c.Records("deleted-record")[0]
	c.Delete(deleted.Object)
	editRecord(t, c, c.Records("damaged-record")[0], "bm9uc2Vuc2U=", "obituary", "data")
	editRecord(t, c, c.Records("edited-record")[0], "done", "metadata", "labels", "nodeobit.dev/state")
	unreadable := c.Records("copy", "damaged-record")
	wait.Until(t, "the deleted and the edited record to be mended", func() bool {
		return len(c.Records("deleted-record")) == 1 && c.Records("edited-record")[0].State() == "open"
	})

	link.Refuse()
	ready := process.HTTPReady("http://" + nodeobit.ProbeAddress + "/readyz")
	wait.Until(t, "nodeobit to know that it is blind, and lose the lead", func() bool {
		return !ready() && nodeobit.Metrics().Sum("nodeobit_leader") == 0
	})
	assert.True(t, process.HTTPReady("http://"+nodeobit.ProbeAddress+"/healthz")(), "a restart would not help")
	c.Delete(bareNode(c, "brief"))
	c.Delete(vanishing)
	c.Delete(nodes["reused"])
	bareNode(c, "reused")
	setScaleDownTaint(c, nodes["withdrawn"], false)
	drained.Drain()
	drained.PowerOff()
	drained.Delete()
	c.APIServer.Restart()
	link.Resume()
	nodeobit.WaitReady()
	for _, name := range disrupted[:3] {
		c.Delete(nodes[name])
	}
	c.WaitRecord("reused", "terminated")
	setScaleDownTaint(c, nodes["reused"], true)
	c.WaitRecord("reused", "in-progress")
	c.Delete(nodes["reused"])

	wait.Until(t, "the seven records that can be read to be done", func() bool {
		return len(slices.DeleteFunc(c.Records(), func(r rig.Record) bool { return r.State() != "done" })) == 7
	})
	assertVerdict(t, spans.WaitTrace("damaged-record"), "scale-down", "true", "terminated")
	var verdicts []string
	for _, o := range obituariesFrom(t, c, "list") {
		verdicts = append(verdicts, fmt.Sprint(o.Node, " ", o.Cause, " ", o.Outcome))
		assert.Empty(t, o.Findings, o.Node)
		if id, known := ids[o.Node]; o.Node != "reused" || id == o.TraceID {
			assert.True(t, o.hasGap(), o.Node)
			assert.True(t, !known || id == o.TraceID, o.Node)
		}
	}
	assert.ElementsMatch(t, []string{
		"deleted-record scale-down terminated", "edited-record scale-down terminated",
		"reused scale-down terminated", "reused scale-down terminated", "withdrawn scale-down cancelled",
		"vanishing unknown terminated", "drained unknown terminated",
	}, verdicts)
	assert.Equal(t, unreadable, c.Records("copy", "damaged-record"), "what cannot be read is left as it is")
	require.Zero(t, nodeobit.Stop())
	spans.Stop()
	assert.Len(t, spans.Traces(), len(verdicts)+1)
}

func TestHistoryWhenEveryNodeTurnsUnknown(t *testing.T) {
	t.Parallel()
	const count = 40
	c := rig.Start(t, rig.Options{Karpenter: true})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "2s", "--enforce", "release-node"}, Env: spans.GRPCEnv()})
	am := monitoring.StartAlertmanager(t, monitoring.Routing{})
	monitoring.StartPrometheus(t, monitoring.Scrape{
		StateMetrics: monitoring.StartStateMetrics(t, c.Kubeconfig(rig.AdminUser)), Nodeobit: []string{nodeobit.MetricsAddress},
		RuleFiles: bundleFiles(t, "nodes", "findings"), Alertmanager: am,
	})
	pages := func() (names []string) {
		for _, n := range am.Notified(func(n monitoring.Notification) bool { return n.Labels["severity"] == "critical" }) {
			names = append(names, n.Labels["alertname"])
		}
		return names
	}
	rotating := c.LaunchNodes(1)[0]
	c.Deploy(rig.App{Name: "checkout", On: rotating})
	budget := c.BlockEviction("checkout")
	configs := make([]kubelet.Config, count)
	for i := range configs {
		configs[i].Name = fmt.Sprint("worker-", i)
	}
	nodes := append(c.BootNodes(configs...), rotating)
	c.Deploy(rig.App{Name: "web", Replicas: count})
	rotating.DeleteClaim()
	c.WaitRecord(rotating.Name, "drain")

	for _, node := range nodes {
		node.Hang()
	}
	for _, node := range nodes {
		node.WaitUnknown()
	}
	wait.Until(t, "every outage to be seen", func() bool { return nodeobit.Metrics().Sum("nodeobit_disruption_info") == count+1 })
	assert.Zero(t, nodeobit.Metrics().Sum(plannedTermination))
	assert.EqualValues(t, 1, nodeobit.Metrics().Sum("nodeobit_enforcement_paused", "reason", "nodes-lost"))
	wait.Until(t, "the page", func() bool { return len(pages()) > 0 })
	assert.Len(t, c.RecordWrites(""), len(c.Writes(rig.NodeobitUser)), "it writes nothing but records")
	for _, node := range nodes {
		node.Recover()
	}
	rotating.WaitReady()
	c.Delete(budget)

	waitAllDone(t, c, count+1)
	assert.Len(t, obituariesFrom(t, c, "list", "--node", "worker-*"), count)
	assert.Equal(t, []string{"NodeobitManyNodesLost"}, pages())
	planned := c.Records(rotating.Name)[0].Name
	writes := slices.DeleteFunc(c.RecordWrites(""), func(r rig.Request) bool { return r.ObjectRef.Name == planned })
	t.Logf("%d writes for %d nodes", len(writes), count)
	const burst, perSecond, window, slack = 12, 4, 5 * time.Second, 3 * time.Second // a write arrives after it was allowed
	for i, first := range writes {
		within := slices.DeleteFunc(slices.Clone(writes[i:]), func(r rig.Request) bool { return r.At.Sub(first.At) > window })
		require.LessOrEqual(t, float64(len(within)), burst+perSecond*(window+slack).Seconds())
	}
}
