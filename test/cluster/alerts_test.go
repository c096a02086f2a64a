package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/proxy"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Four Prometheus servers watch the one cluster and share an Alertmanager, each as a cluster of its own.
const (
	watched  = "watched"  // two replicas of nodeobit
	killed   = "killed"   // nodeobit dies once it has begun to suppress
	cutOff   = "cut-off"  // its watches hang then
	namesake = "namesake" // no nodeobit and no taints: nodes of the same names simply fail

	shortOverstay = 3 * time.Minute
)

type alertScene struct {
	*rig.Cluster
	t          *testing.T
	am         *monitoring.Alertmanager
	prometheus *monitoring.Prometheus
	doomed     *rig.Nodeobit
	link       *proxy.Proxy
	agent      *appsv1.DaemonSet

	consolidated, overstaying, healthy, blockedAndLost, blocked, lost, hanging *rig.Node
}

func TestAlertsAreQuietForPlannedTerminationsOnly(t *testing.T) {
	rig.ParallelAndFirst(t)
	s := &alertScene{Cluster: rig.Start(t, rig.Options{Karpenter: true, NodeMonitorGracePeriod: 25 * time.Second}), t: t}
	s.startNodes()
	s.startMonitoring()

	overstay := s.terminateTwoNodes()
	s.doomed.Kill()
	s.link.Hang()
	twin := nodeFailure("A node of the same name fails in another cluster", s.consolidated).in(namesake)
	podFailures := s.breakDaemonSets()
	// At most two nodes are lost at a time, since three would make one page.
	powerLosses := s.cutPower()
	s.waitNotified(append(everywhere(powerLosses...), twin)...)
	s.assertLostNodePagedInTime()
	s.consolidated.RemoveInstance()
	s.lost.Boot()
	s.blockedAndLost.Boot()
	s.consolidated.WaitGone()
	s.lost.WaitReady()
	s.blockedAndLost.WaitReady()

	hang := nodeFailure("A node hangs and recovers", s.hanging)
	s.hanging.Hang()
	s.waitNotified(everywhere(hang)...)
	s.hanging.Recover()
	failures := slices.Concat(powerLosses, []incident{hang, overstay}, podFailures)
	s.waitNotified(everywhere(failures...)...)
	wait.Until(t, "the consolidated node's pods to be collected", func() bool { return len(s.consolidated.Pods()) == 0 })

	s.assertSuppressionEndedWithNodeobit(overstay)
	s.assertConsolidationWasCounted()
	planned := s.plannedSymptoms()
	var rows [][]incident
	for _, i := range slices.Concat(planned, failures, []incident{twin}) {
		rows = append(rows, []incident{i})
	}
	rows = append(rows, allIn(killed, "while nodeobit is down", failures), allIn(cutOff, "while its watches hang", failures))
	for _, w := range ourWays() {
		for _, i := range planned {
			assert.Empty(t, i.notifications(s.am, w), "%s: %s", w.title, i.title)
			if w.name != "" { // the bundle's one page for many nodes is the twin's
				assert.NotEmpty(t, i.in(namesake).notifications(s.am, w), "without nodeobit, %s: %s", w.title, i.title)
			}
		}
	}
	assertTableIsCurrent(t, "terminations", alertTable(s.am, rows))
}

func (s *alertScene) startNodes() {
	s.DaemonSet(rig.App{Name: "cni", Edit: func(pod *corev1.PodTemplateSpec) { pod.Spec.PriorityClassName = "system-node-critical" }})
	s.DaemonSet(rig.App{Name: "logs"})
	s.agent = s.DaemonSet(rig.App{Name: "agent"})
	nodes := append(s.LaunchNodes(5), s.BootNodes(kubelet.Config{Name: "lost"}, kubelet.Config{Name: "hanging"})...)
	for i, node := range []**rig.Node{&s.consolidated, &s.overstaying, &s.healthy, &s.blockedAndLost, &s.blocked, &s.lost, &s.hanging} {
		*node = nodes[i]
	}
	for app, node := range map[string]*rig.Node{"checkout": s.consolidated, "db": s.blockedAndLost, "queue": s.blocked,
		"web": s.lost, "api": s.hanging} {
		s.Deploy(rig.App{Name: app, On: node})
	}
	s.BlockEviction("db")
	s.BlockEviction("queue")
	for _, app := range []string{"cni", "logs", "agent"} {
		s.WaitReadyPods(app, len(nodes))
	}
}

func startAlertmanagerOfEveryWay(t *testing.T) *monitoring.Alertmanager {
	inhibition, err := os.ReadFile("../../alerts/alertmanager/inhibit.yaml")
	require.NoError(t, err)
	return monitoring.StartAlertmanager(t, monitoring.Routing{
		// One scrape, and one evaluation of the sources.
		Routes:     `[{matchers: ['alertname=~"NodeobitPlanned.*"'], receiver: nobody}, {matchers: ['way="inhibition"'], group_wait: 20s}]`,
		Inhibition: strings.NewReplacer("KubeNodeNotReady", "InhibitedNode", "KubePodNotReady", "InhibitedPod").Replace(string(inhibition)),
	})
}

func (s *alertScene) startMonitoring() {
	s.am = startAlertmanagerOfEveryWay(s.t)
	run := func(cluster, namespace, kubeconfig string) *rig.Nodeobit {
		return s.StartNodeobit(rig.Run{Kubeconfig: kubeconfig, Args: []string{
			"--cluster-name", cluster, "--leader-elect", "--namespace", namespace, "--settle", "5s", "--overstay", shortOverstay.String(),
			"--alertmanager-url", s.am.URL, "--silence-node-alerts", "SilencedNode", "--silence-pod-alerts", "SilencedPod",
		}})
	}
	var proxied string
	proxied, s.link = s.ProxiedKubeconfig(rig.NodeobitUser)
	s.doomed = run(killed, rig.Namespace, "")
	scrapes := []monitoring.Scrape{
		{Cluster: namesake, Drop: "kube_node_spec_taint"},
		{Cluster: killed, Nodeobit: []string{s.doomed.MetricsAddress}},
		{Cluster: cutOff, Nodeobit: []string{run(cutOff, metav1.NamespacePublic, proxied).MetricsAddress}},
		{Cluster: watched, Nodeobit: []string{run(watched, metav1.NamespaceDefault, "").MetricsAddress,
			run(watched, metav1.NamespaceDefault, "").MetricsAddress}},
	}
	ruleFiles := append(bundleFiles(s.t, "nodes", "findings", "health", "inhibition"),
		filepath.Join(programs.Root(s.t), "test/cluster/testdata/own-rules.yaml"))
	stateMetrics := monitoring.StartStateMetrics(s.t, s.Kubeconfig(rig.AdminUser))
	for _, scrape := range scrapes {
		scrape.StateMetrics, scrape.RuleFiles, scrape.Alertmanager = stateMetrics, ruleFiles, s.am
		s.prometheus = monitoring.StartPrometheus(s.t, scrape)
	}
	s.prometheus.WaitFor("sum(up) == 3 and on () kube_node_created")
}

func bundleFiles(t *testing.T, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(programs.Root(t), "alerts/rules", name+".yaml"))
	}
	return paths
}

// terminateTwoNodes returns, once both are suppressed, the failure of the one that will never go.
func (s *alertScene) terminateTwoNodes() incident {
	s.consolidated.KeepInstance()
	s.overstaying.KeepInstance()
	s.Consolidate(s.consolidated, s.overstaying)
	s.blockedAndLost.DeleteClaim()
	s.blocked.DeleteClaim()
	s.overstaying.WaitClaim(karpv1.ConditionTypeInstanceTerminating)
	for _, cluster := range []string{watched, killed, cutOff} {
		wait.Until(s.t, "the silences of "+cluster, func() bool { return len(s.am.Silences(cluster, "active")) == 4 })
	}
	overstay := nodeFailure("A termination overstays", s.overstaying)
	overstay.began = s.overstaying.Claim().StatusConditions().Get(karpv1.ConditionTypeInstanceTerminating).
		LastTransitionTime.Add(shortOverstay)
	return overstay
}

func (s *alertScene) breakDaemonSets() []incident {
	wait.Until(s.t, "the blocked drain", func() bool { return s.blocked.HasTaint(rig.DisruptedTaint) })
	failures := []incident{
		podFailure("A DaemonSet pod fails on a healthy node meanwhile", s.healthy, "logs"),
		podFailure("A DaemonSet pod is stuck on a node whose drain is blocked", s.blocked, "logs"),
		podFailure("A DaemonSet's rollout breaks during the rotation", s.healthy, "agent"),
	}
	s.healthy.BreakPods("logs", kubelet.Fail)
	s.blocked.BreakPods("logs", kubelet.StayPending)
	s.Update(s.agent, func() {
		s.agent.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable = new(intstr.FromString("100%"))
		s.agent.Spec.Template.Annotations[kubelet.FaultAnnotation] = string(kubelet.StayPending)
	})
	return failures
}

func (s *alertScene) cutPower() []incident {
	wait.Until(s.t, "the blocked drain", func() bool { return s.blockedAndLost.HasTaint(rig.DisruptedTaint) })
	s.lost.PowerOff()
	s.blockedAndLost.PowerOff()
	return []incident{nodeFailure("A node loses power", s.lost), nodeFailure("A node loses power in a blocked drain", s.blockedAndLost)}
}

func nodeFailure(title string, node *rig.Node) incident {
	began := time.Now()
	return incident{title, watched, began, func(n monitoring.Notification) bool {
		if n.Labels["alertname"] == "NodeobitManyNodesLost" {
			return n.Labels["cluster"] != watched && n.At.After(began) // without nodeobit, the planned ones count as lost
		}
		name := n.Labels["alertname"]
		return n.Labels["node"] == node.Name &&
			(strings.HasSuffix(name, "Node") || name == "NodeobitNodeUnknown" || name == "NodeobitNodeLost" || name == "NodeobitBirthStalled")
	}}
}

func podFailure(title string, node *rig.Node, daemonSet string) incident {
	return incident{title, watched, time.Now(), func(n monitoring.Notification) bool {
		return n.Labels["node"] == node.Name && (n.Labels["daemonset"] == daemonSet || n.Labels["created_by_name"] == daemonSet)
	}}
}

func (s *alertScene) plannedSymptoms() []incident {
	var pods []string
	for _, series := range s.prometheus.Query(fmt.Sprintf(`max_over_time(kube_pod_info{node=%q}[1h])`, s.consolidated.Name)) {
		pods = append(pods, series["pod"])
	}
	return []incident{
		{title: "A consolidated node turns Unknown", cluster: watched, isAbout: func(n monitoring.Notification) bool {
			return n.Labels["node"] == s.consolidated.Name && n.Labels["pod"] == ""
		}},
		{title: "Its DaemonSet pods are Failed or Pending", cluster: watched, isAbout: func(n monitoring.Notification) bool {
			return slices.Contains(pods, n.Labels["pod"]) || n.Labels["daemonset"] == "cni" // which nothing else breaks
		}},
	}
}

func everywhere(incidents ...incident) (all []incident) {
	for _, i := range incidents {
		all = append(all, i, i.in(killed), i.in(cutOff))
	}
	return all
}

func allIn(cluster, when string, incidents []incident) (all []incident) {
	for _, i := range incidents {
		i.title = fmt.Sprintf("Each of the first %d failures, %s", len(incidents), when)
		all = append(all, i.in(cluster))
	}
	return all
}

func ourWays() []way {
	return slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return !w.ours })
}

func (s *alertScene) waitNotified(incidents ...incident) {
	s.t.Helper()
	for _, i := range incidents {
		for _, w := range ourWays() {
			wait.Within(s.t, time.Until(i.began)+inTime, fmt.Sprintf("%s to notify in %s: %s", w.title, i.cluster, i.title),
				func() bool { return !i.wrong(s.am, w) })
		}
	}
}

func (s *alertScene) assertLostNodePagedInTime() {
	conditions := s.lost.Object().Status.Conditions
	unknown := conditions[slices.IndexFunc(conditions,
		func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })].LastTransitionTime
	pages := s.am.Notified(func(n monitoring.Notification) bool {
		return n.Labels["cluster"] == watched && n.Labels["node"] == s.lost.Name && n.Labels["severity"] == "critical"
	})
	require.Len(s.t, pages, 1)
	s.t.Logf("the lost node paged %s after it turned Unknown", pages[0].At.Sub(unknown.Time).Round(time.Second))
	assert.WithinDuration(s.t, unknown.Time, pages[0].At, 2*time.Minute)
	assert.Equal(s.t, "NodeobitNodeLost", pages[0].Labels["alertname"])
	assert.Contains(s.t, pages[0].Annotations["description"], "Pod shop/")
	assert.Equal(s.t, "nodeobit why lost", pages[0].Annotations["command"])
	assert.Regexp(s.t, `/trace/[0-9a-f]{32}$`, pages[0].Annotations["trace_url"])
}

// The overstaying node is quiet until its time is up, unless nodeobit can no longer vouch for it.
func (s *alertScene) assertSuppressionEndedWithNodeobit(overstay incident) {
	for _, w := range ourWays() {
		assert.False(s.t, overstay.notifications(s.am, w)[0].At.Before(overstay.began), w.title)
		for _, cluster := range []string{killed, cutOff} {
			assert.True(s.t, overstay.in(cluster).notifications(s.am, w)[0].At.Before(overstay.began), "%s in %s", w.title, cluster)
		}
	}
}

func (s *alertScene) assertConsolidationWasCounted() {
	s.prometheus.WaitFor(`sum(nodeobit_disruptions_total{cause="underutilized", outcome="terminated"}) == 1`)
	info := s.prometheus.Query(fmt.Sprintf(`nodeobit_disruption_info{node=%q, outcome="terminated"}`, s.consolidated.Name))
	require.Len(s.t, info, 2, "one from each replica")
	assert.Equal(s.t, info[0]["trace_id"], info[1]["trace_id"])
	assert.Contains(s.t, s.prometheus.Exemplars(`nodeobit_step_duration_seconds_bucket{step="drain"}`), info[0]["trace_id"])
	s.prometheus.WaitFor(fmt.Sprintf(`nodeobit_disruption_waiting_since_timestamp_seconds{node=%q, step="drain", object="queue"}`,
		s.blocked.Name))
	s.prometheus.WaitFor(`nodeobit_actions_total{action="silence", result="done"} == 2`)
}
