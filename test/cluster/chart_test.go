package cluster_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const chartNamespace = `
apiVersion: v1
kind: Namespace
metadata: {name: nodeobit, labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}
---
apiVersion: v1
kind: Secret
metadata: {name: credentials, namespace: nodeobit}
stringData:
  headers: x-scope-orgid=shop
  http.yaml: "authorization: {credentials_file: token}"
  token: let-me-in
`

// The pods stay Pending, since the test runs their containers itself.
const chartValues = `
nodeSelector: {example.com/runs: nowhere}
clusterName: test
traceURL: https://traces.example/{trace_id}
config: {thresholds: {settle: 3s, follow: 5s, drain-stall: 5s, birth-stall: 5s}}
extraArgs: [--registration-timeout=30s]
otlp: {endpoint: "http://%s", protocol: grpc, headersSecret: {name: credentials}}
silences: {alertmanagerURL: %q, configSecret: {name: credentials}}
enforcement: {admissionPolicy: true, webhookPort: %s}
prometheus: {inhibition: true, rules: [nodes, findings, info, health]}
networkPolicy: {enabled: true}
mute: {nodeAlerts: [NodeDown]}
`

const (
	chartGate      = "nodeobit.dev/node-shutting-down"
	chartCordon    = "nodeobit.dev/drain-first"
	chartCondition = "nodeobit.dev/Disrupted"
)

// TestChart follows one release from its install to its uninstall.
func TestChart(t *testing.T) {
	t.Parallel()
	// With Services on loopback, the API server reaches the webhook through the chart's own Service.
	c := rig.Start(t, rig.Options{APIServerFlags: []string{"--service-cluster-ip-range=127.77.0.0/24"}})
	r := chartRelease{t, c, process.FreeAddress(t)}
	c.Apply(chartNamespace)

	t.Log("the defaults, with no Prometheus operator")
	r.helm(helm.Command(t, "install"))
	wait.Until(t, "two pods to pass Pod Security", func() bool { return len(r.pods("controller")) == 2 })
	r.helm(helm.Release(t, "uninstall"))
	wait.Until(t, "the pods to go", func() bool { return len(r.pods("controller")) == 0 })

	t.Log("everything but actions")
	installOperatorCRDs(t, c, "prometheusrules", "servicemonitors", "podmonitors", "alertmanagerconfigs")
	c.StartKarpenter()
	spans, alertmanager := collector.Start(t), monitoring.StartAlertmanager(t, monitoring.Routing{})
	boards := startDashboardCheck(t, c, r.metrics, alertmanager)
	values := []string{helm.StackValues(t),
		fmt.Sprintf(chartValues, spans.GRPCAddress, alertmanager.URL, process.Port(process.FreeAddress(t)))}
	r.helm(helm.Command(t, "install", values...))
	controller := r.start()
	watched, spare := c.UnderutilizedNode()
	watched.KeepInstance()
	c.Consolidate(watched)
	watched.WaitUnknown()
	boards.waitFor("nodeobit_daemonset_planned_unavailable")
	watched.RemoveInstance()
	trace := spans.WaitTrace(watched.Name)
	boards.waitFor("nodeobit_disruptions_total > 0")
	assert.Zero(t, controller.Stop())
	assert.Subset(t, []string{"create leases", "update leases", "create nodedisruptions", "update nodedisruptions"}, r.written())

	t.Log("every action")
	r.helm(helm.Command(t, "upgrade", append(values, helm.EveryAction, "prometheus: {monitor: PodMonitor}")...))
	controller = r.start()
	boards.waitFor("nodeobit_webhook_reachable == 1")
	marked := provokeEveryAction(t, r, spans, boards)
	provokeProtection(t, r)
	c.AllowDisruptions("0")
	spare.MarkDrifted()
	boards.waitFor(`nodeobit_rotation_waiting_nodes{reason="pool-paused"}`)
	boards.waitFor(`count_over_time(nodeobit_disruptions_total{planned="false"}[1m]) > 1`)
	boards.waitFor("nodeobit_workload_work_lost_total > 0")
	boards.check(watched.Name, trace.ID)
	controller.Kill() // an orderly stop might tidy up
	r.assertNothingRefused("nodeobit")
	assertPolicyConfines(t, c, spare)

	t.Log("turning most actions off")
	require.Contains(t, marksOnPods(c), "nodeobit.dev/pre-stop")
	r.helm(helm.Command(t, "upgrade", append(values, "enforcement: {actions: [announce, surge]}")...))
	assert.Empty(t, keeperPods(c))
	assert.NotContains(t, marksOnPods(c), "nodeobit.dev/pre-stop")
	assert.Len(t, surgedPods(c, "guarded"), 1)
	assert.False(t, marked.Object().Spec.Unschedulable)
	assert.NotContains(t, marked.Object().Annotations, chartCordon)
	assert.Empty(t, gatedPods(c))
	assert.NotEmpty(t, announcedNodes(c), "an action that stays on keeps its marks")
	r.assertNothingRefused("nodeobit-cleanup")

	t.Log("uninstalling")
	r.helm(helm.Release(t, "uninstall"))
	assert.Empty(t, announcedNodes(c))
	assert.Empty(t, surgedPods(c, "guarded"))
	assert.Subset(t, []string{"nodeobit.dev/keeper"}, marksOnPods(c), "a deleted keeper pod may still be stopping")
	assert.Empty(t, alertmanager.Silences("test", "active"))
	assert.NotEmpty(t, alertmanager.Silences("test", "expired"))
	r.assertNothingRefused("nodeobit-uninstall")
	var roles rbacv1.ClusterRoleList
	c.List(&roles, client.MatchingLabels{"app.kubernetes.io/name": "nodeobit"})
	assert.Empty(t, roles.Items)
	assert.Contains(t, c.Exec("why", watched.Name).Stdout, trace.ID, "the history stays")
}

func installOperatorCRDs(t *testing.T, c *rig.Cluster, names ...string) {
	all := process.Run(t, process.Spec{Path: programs.OperatorCRDs.Path(t)}).Stdout
	for document := range strings.SplitSeq(all, "\n---\n") {
		for _, name := range names {
			if strings.Contains(document, "\n  name: "+name+".monitoring.coreos.com\n") {
				c.Apply(document)
			}
		}
	}
}

// provokeEveryAction has each action make each of its writes. It leaves a gate, a condition, a blocked drain, a lost node,
// and the node that it returns cordoned.
func provokeEveryAction(t *testing.T, r chartRelease, spans *collector.Collector, boards dashboardCheck) *rig.Node {
	c := r.c
	leaked := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: "long-gone"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: time.Now().Add(-time.Hour)}},
	}
	c.Create(leaked)
	nodes := c.LaunchNodes(4)
	lost := c.BootNode("lost")
	released, ended, held, blocked := nodes[0], nodes[1], nodes[2], nodes[3]
	c.Deploy(rig.App{Name: "cart", On: released})
	c.Deploy(rig.App{Name: "ledger", On: blocked})
	c.BlockEviction("ledger")
	c.Deploy(rig.App{Name: "slow", On: ended, StartTime: 4 * time.Second})
	c.Create(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "bare", Labels: map[string]string{"app": "bare"}},
		Spec:       rig.App{Name: "bare", On: ended}.Deployment().Spec.Template.Spec,
	})
	c.WaitReadyPods("bare", 1)
	c.WaitReadyPods("cni", 6)
	c.WaitReadyPods("logs", 6)
	// A cordon would do as well to keep pods off, but the end of an empty cordoned node is planned.
	lost.Update(func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "example.com/reserved", Effect: corev1.TaintEffectNoSchedule}}
	})
	lost.PowerOff()
	// Another's finalizer keeps a released Node, and with it the need to hold its DaemonSet pods.
	for _, node := range []*rig.Node{ended, held} {
		node.Update(func(n *corev1.Node) { n.Finalizers = append(n.Finalizers, "example.com/keep") })
	}
	c.Consolidate(released)
	for _, node := range nodes[1:] {
		node.DeleteClaim()
	}
	unregistered := bootUnregistered(t, c)

	// While the DaemonSet controller still makes pods, it would delete those of a Node that goes before nodeobit does.
	wait.Until(t, "a held pod of both DaemonSets for both nodes", func() bool {
		isOther := func(node string) bool { return node != ended.Name && node != held.Name }
		return len(slices.DeleteFunc(gatedPods(c), isOther)) == 4
	})
	boards.waitFor(`nodeobit_workload_work_lost_total == 0 and on () nodeobit_workload_outage_seconds_total{workload="slow"} == 0`)
	ended.Update(func(n *corev1.Node) { n.Finalizers = nil })
	spans.WaitTrace(released.Name)
	want := []string{
		"patch nodes", "patch nodes/status", "create events", "create pods/eviction", "delete pods", "delete leases",
		"update secrets", "patch mutatingwebhookconfigurations", "patch workloaddisruptions",
	}
	wait.Until(t, "every write", func() bool {
		r.assertNothingRefused("nodeobit")
		written := r.written()
		return t.Failed() || !slices.ContainsFunc(want, func(write string) bool { return !slices.Contains(written, write) })
	})
	require.True(t, unregistered.Object().Spec.Unschedulable)
	require.NotEmpty(t, gatedPods(c))
	return unregistered
}

// provokeProtection leaves a surged pod whose replacement does not turn ready, and a keeper pod of each action.
func provokeProtection(t *testing.T, r chartRelease) {
	c := r.c
	protect(c)
	node := c.LaunchNodes(1)[0]
	guarded := rig.App{Name: "guarded", On: node, StartTime: time.Second, TolerateAll: true, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{kubelet.NameLabel: node.Name}
	}}
	c.Deploy(guarded)
	node.DeleteClaim()
	wait.Until(t, "a surge and both keeper pods", func() bool {
		r.assertNothingRefused("nodeobit")
		keepers := slices.DeleteFunc(keeperPods(c), func(p corev1.Pod) bool { return p.Spec.NodeName != node.Name })
		return t.Failed() || len(surgedPods(c, "guarded")) == 1 && len(keepers) == 2
	})
}

// bootUnregistered starts a node with a workload, whose NodeClaim is of a class that this Karpenter leaves alone.
func bootUnregistered(t *testing.T, c *rig.Cluster) *rig.Node {
	node := c.BootNodes(kubelet.Config{Name: "unregistered", ProviderID: "test:///unregistered"})[0]
	c.Deploy(rig.App{Name: "early", On: node, Grace: 5 * time.Second})
	claim := &karpv1.NodeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name},
		Spec: karpv1.NodeClaimSpec{
			NodeClassRef: &karpv1.NodeClassReference{Group: "example.com", Kind: "Other", Name: "other"},
			Requirements: []karpv1.NodeSelectorRequirementWithMinValues{},
		},
	}
	c.Create(claim)
	claim.Status.ProviderID = node.Object().Spec.ProviderID
	claim.StatusConditions().SetTrue(karpv1.ConditionTypeLaunched)
	require.NoError(t, c.Client.Status().Update(t.Context(), claim))
	return node
}

// gatedPods names the node of each pod that has the gate.
func gatedPods(c *rig.Cluster) (nodes []string) {
	var pods corev1.PodList
	c.List(&pods)
	for _, pod := range pods.Items {
		if slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: chartGate}) {
			nodes = append(nodes,
				pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0])
		}
	}
	return nodes
}

// marksOnPods returns the keys of nodeobit's annotations and labels, each once.
func marksOnPods(c *rig.Cluster) (keys []string) {
	var pods corev1.PodList
	c.List(&pods)
	for _, pod := range pods.Items {
		keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(pod.Annotations)), maps.Keys(pod.Labels))
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return !strings.HasPrefix(key, "nodeobit.dev/") })
}

func announcedNodes(c *rig.Cluster) (names []string) {
	var nodes corev1.NodeList
	c.List(&nodes)
	for _, node := range nodes.Items {
		if slices.ContainsFunc(node.Status.Conditions,
			func(condition corev1.NodeCondition) bool { return condition.Type == chartCondition }) {
			names = append(names, node.Name)
		}
	}
	return names
}
