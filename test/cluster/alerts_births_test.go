package cluster_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/cloud"
	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const shortJoin = time.Minute

type birthScene struct {
	alertScene
	// One nodeobit runs throughout, and the other is killed in the midst of the replacement's birth.
	steady, restarted           *rig.Nodeobit
	steadySpans, restartedSpans *collector.Collector
}

func TestAlertsAreQuietForGoodBirthsOnly(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true, NodeMonitorGracePeriod: 25 * time.Second})
	s := &birthScene{alertScene: alertScene{Cluster: c, t: t}}
	s.InstallRecordCRD()
	s.DaemonSet(rig.App{Name: "cni", Edit: func(pod *corev1.PodTemplateSpec) { pod.Spec.PriorityClassName = "system-node-critical" }})
	s.DaemonSet(rig.App{Name: "agent"})
	old := s.LaunchNodes(1)[0]
	s.WaitReadyPods("cni", 1)
	s.WaitReadyPods("agent", 1)
	recording := filepath.Join(s.Dir, "watch.jsonl")
	recorder := process.Start(t, s.Command("record", "--output", recording))
	s.startMonitoring()

	stuck := s.AddNode(kubelet.Config{Name: "stuck", NetworkTime: time.Hour})
	crashing, dying := s.AddNode(kubelet.Config{Name: "crashing"}), s.AddNode(kubelet.Config{Name: "dying"})
	crashing.SetFault("agent", kubelet.CrashLoop)
	neverReady := nodeFailure("A new node never turns Ready", stuck)
	neverReady.began = neverReady.began.Add(shortJoin)
	for _, node := range []*rig.Node{stuck, crashing, dying} {
		node.Boot()
	}
	crashing.WaitReady()
	crashLoop := incident{"A DaemonSet pod crash-loops on a new node", watched, time.Now(), func(n monitoring.Notification) bool {
		isOfDaemonSet := n.Labels["daemonset"] == "agent" && n.Labels["node"] == ""
		return isOfDaemonSet || n.Labels["created_by_name"] == "agent" && n.Labels["node"] == "crashing"
	}}
	dying.WaitReady()
	joined := time.Now()

	replacement := s.beginRotation(old)
	wait.Within(t, 2*time.Minute, "a minute after joining", func() bool { return time.Since(joined) >= time.Minute })
	death := nodeFailure("A node dies a minute after joining", dying)
	dying.PowerOff()
	old.WaitGone()
	failures := []incident{neverReady, crashLoop, death}
	s.waitNotified(failures...)
	wait.Until(t, "the old node's pods to be collected", func() bool { return len(old.Pods()) == 0 })

	rotation := s.wholeRotation(old, replacement)
	for _, w := range ourWays() {
		assert.Empty(t, rotation.notifications(s.am, w), w.title)
		assert.False(t, neverReady.notifications(s.am, w)[0].At.Before(neverReady.began.Add(-time.Second)), "%s waits its time", w.title)
	}
	assertTableIsCurrent(t, "births", alertTable(s.am, [][]incident{{rotation}, {neverReady}, {crashLoop}, {death}}))
	s.assertStallIsExplained()
	recorder.Stop()
	s.assertOneTraceOfBirth(old, replacement, recording)
}

// ownRulesOfBirths widens the user's own rules to NotReady and to crash loops, and adds the joining series to each `unless`.
func (s *birthScene) ownRulesOfBirths() string {
	own, err := os.ReadFile("testdata/own-rules.yaml")
	require.NoError(s.t, err)
	return s.WriteFile("own-rules.yaml", strings.NewReplacer(
		`status="unknown"`, `condition="Ready", status!="true"`,
		`kube_pod_status_phase{phase=~"Failed|Pending"} == 1`,
		`(kube_pod_status_phase{phase=~"Failed|Pending"} == 1 or kube_pod_container_status_waiting_reason{reason="CrashLoopBackOff"})`,
		`key="karpenter.sh/disrupted"`, `key=~"karpenter.sh/disrupted|node.kubernetes.io/not-ready"`,
		"nodeobit_node_planned_termination", "(nodeobit_node_planned_termination or nodeobit_node_joining)",
		"nodeobit_pod_planned_termination", "(nodeobit_pod_planned_termination or nodeobit_pod_joining)",
	).Replace(string(own)))
}

func (s *birthScene) startMonitoring() {
	s.am = startAlertmanagerOfEveryWay(s.t)
	s.steadySpans, s.restartedSpans = collector.Start(s.t), collector.Start(s.t)
	s.steady = s.StartNodeobit(rig.Run{Env: s.steadySpans.HTTPEnv(), Args: []string{
		"--cluster-name", watched, "--settle", "5s", "--join-stall", shortJoin.String(),
		"--alertmanager-url", s.am.URL, "--silence-node-alerts", "SilencedNode", "--silence-pod-alerts", "SilencedPod",
	}})
	s.restarted = s.StartNodeobit(rig.Run{Env: s.restartedSpans.HTTPEnv(), Args: []string{"--namespace", metav1.NamespacePublic}})
	s.prometheus = monitoring.StartPrometheus(s.t, monitoring.Scrape{
		Cluster: watched, Nodeobit: []string{s.steady.MetricsAddress}, Alertmanager: s.am,
		StateMetrics: monitoring.StartStateMetrics(s.t, s.Kubeconfig(rig.AdminUser)),
		RuleFiles:    append(bundleFiles(s.t, "nodes", "findings", "inhibition"), s.ownRulesOfBirths()),
	})
	s.prometheus.WaitFor("sum(up) == 2 and on () kube_node_created")
}

// beginRotation returns the replacement once it has joined. It is NotReady for long enough to be scraped several times.
func (s *birthScene) beginRotation(old *rig.Node) *rig.Node {
	s.Cloud.Configure(func(c *cloud.Config) { c.Kubelet.NetworkTime = 25 * time.Second })
	replacement := old.StallDrift().Replacement
	replacement.Boot()
	replacement.WaitClaim(karpv1.ConditionTypeRegistered)
	s.restarted.Kill()
	s.restarted.Start()
	replacement.WaitClaim(karpv1.ConditionTypeInitialized)
	s.restartedSpans.WaitBirth(replacement.Name)
	s.restarted.Stop() // so that one nodeobit closes the record
	return replacement
}

func (s *birthScene) wholeRotation(old, replacement *rig.Node) incident {
	var pods []string
	for _, series := range s.prometheus.Query(fmt.Sprintf(`max_over_time(kube_pod_info{node=~"%s|%s"}[1h])`, old.Name, replacement.Name)) {
		pods = append(pods, series["pod"])
	}
	return incident{title: "A whole rotation", cluster: watched, isAbout: func(n monitoring.Notification) bool {
		return n.Labels["node"] == old.Name || n.Labels["node"] == replacement.Name || slices.Contains(pods, n.Labels["pod"]) ||
			n.Labels["daemonset"] == "cni"
	}}
}

func (s *birthScene) assertStallIsExplained() {
	pages := s.am.Notified(func(n monitoring.Notification) bool { return n.Labels["way"] == "" && n.Labels["node"] == "stuck" })
	require.Len(s.t, pages, 1, "neither its NotReady nor its pods have an alert of their own")
	assert.Equal(s.t, "NodeobitBirthStalled", pages[0].Labels["alertname"])
	assert.Contains(s.t, pages[0].Annotations["description"], "It waits on: cni")
	why := s.Exec("why", "stuck", "--kubeconfig", s.Kubeconfig(rig.AdminUser))
	assert.Zero(s.t, why.ExitCode, why.Stderr)
	assert.Regexp(s.t, `(?s)stuck  joining for .*initialize .*waiting on the CNI`, why.Stdout)
}

func (s *birthScene) assertOneTraceOfBirth(old, replacement *rig.Node, recording string) {
	birth, disruption := s.steadySpans.WaitBirth(replacement.Name), s.steadySpans.WaitTrace(old.Name)
	assert.Subset(s.t, birth.Names(), []string{"node birth", "launch", "register", "initialize", "silence"})
	assert.Equal(s.t, "cni", birth.Named("initialize")[0].Attributes["nodeobit.waited_on"])
	leadsTo := func(from, to collector.Trace) bool {
		return slices.ContainsFunc(from.Root().Links, func(l collector.Link) bool { return l.TraceID == to.ID && l.SpanID == to.Root().SpanID })
	}
	assert.True(s.t, leadsTo(birth, disruption))
	assert.True(s.t, leadsTo(disruption, birth))
	assert.Equal(s.t, birth.ID, s.restartedSpans.WaitBirth(replacement.Name).ID)

	for _, args := range [][]string{{"audit", recording, "--node"}, {"why", "--kubeconfig", s.Kubeconfig(rig.AdminUser)}} {
		var report struct{ Births []struct{ TraceID string } }
		result := s.Exec(append(args, replacement.Name, "-o", "json")...)
		require.NoError(s.t, json.Unmarshal([]byte(result.Stdout), &report), result.Stderr)
		assert.Equal(s.t, []struct{ TraceID string }{{birth.ID}}, report.Births, args[0])
	}

	assert.Len(s.t, s.steadySpans.Births(), 3, "the old node has none, and the stuck one has not ended")
	assert.Empty(s.t, s.Records(replacement.Name, "crashing", "stuck"))
	metrics := s.steady.Metrics()
	assert.InDelta(s.t, 3, metrics.Sum("nodeobit_births_total", "outcome", "joined"), 0)
	assert.Zero(s.t, metrics.Sum("nodeobit_node_joining")+metrics.Sum("nodeobit_pod_joining"))
}
