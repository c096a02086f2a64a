package cluster_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const otherTeam = "payments"

type teamScene struct {
	*rig.Cluster
	t          *testing.T
	am         *monitoring.Alertmanager
	prometheus *monitoring.Prometheus
}

func TestEachTeamIsToldOnceAndAFlappingNodePagesOnce(t *testing.T) {
	t.Parallel()
	s := &teamScene{Cluster: rig.Start(t, rig.Options{}), t: t}
	s.InstallRecordCRD()
	nodeobit := s.StartNodeobit(rig.Run{Args: []string{"--enforce", "announce", "--settle", "5s"}})
	var manual struct {
		Route struct{ Routes json.RawMessage }
	}
	require.NoError(t, yaml.Unmarshal([]byte(readManualPage(t, "docs/teams.md").files["alertmanager.yaml"]), &manual))
	s.am = monitoring.StartAlertmanager(t,
		monitoring.Routing{Receivers: []string{rig.Namespace, otherTeam}, Routes: string(manual.Route.Routes)})
	s.prometheus = monitoring.StartPrometheus(t, monitoring.Scrape{
		Cluster: "test", StateMetrics: monitoring.StartStateMetrics(t, s.Kubeconfig(rig.AdminUser)),
		Nodeobit: []string{nodeobit.MetricsAddress}, RuleFiles: bundleFiles(t, "nodes", "findings"), Alertmanager: s.am,
	})
	nodes := s.BootNodes(kubelet.Config{Name: "drained"}, kubelet.Config{Name: "spare"},
		kubelet.Config{Name: "flaps"}, kubelet.Config{Name: "flaps-empty"})
	drained, flapping := nodes[0], nodes[2:]
	s.Deploy(rig.App{Name: "web", On: flapping[0]})
	for _, node := range flapping {
		node.Update(func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: "example.com/reserved", Effect: corev1.TaintEffectNoSchedule}}
		})
	}
	s.deployInBothNamespaces(drained)
	s.prometheus.WaitFor("sum(up) == 2 and on () kube_node_created")

	drained.Drain()
	s.flap(flapping)

	for team, workload := range map[string]string{rig.Namespace: "checkout", otherTeam: "ledger"} {
		told := s.am.Notified(func(n monitoring.Notification) bool { return n.Receiver == team })
		require.Len(t, told, 1, team)
		assert.Equal(t, "NodeobitWorkloadOutage", told[0].Labels["alertname"])
		assert.Equal(t, workload, told[0].Labels["object"])
		assert.Equal(t, "nodeobit why drained -n "+team, told[0].Annotations["command"])
	}
	for i, page := range []string{"NodeobitNodeLost", "NodeobitNodeUnknown"} {
		var told []string
		wait.Until(t, "the ticket for "+flapping[i].Name, func() bool {
			told = nil
			for _, n := range s.am.Notified(func(n monitoring.Notification) bool { return n.Labels["node"] == flapping[i].Name }) {
				told = append(told, n.Labels["severity"]+" "+n.Labels["alertname"])
			}
			return slices.Contains(told, "warning NodeobitNodeFlapping")
		})
		assert.Equal(t, []string{"critical " + page, "warning NodeobitNodeFlapping"}, told)
	}
	s.prometheus.WaitFor(`increase(nodeobit_workload_outage_seconds_total{workload="web"}[1h]) > 120`)
	assert.Contains(t, s.Exec("why", "drained", "-n", rig.Namespace).Stdout, "evict shop/checkout", "the alert's command is for an admin too")
	nodeobit.Kill()
	s.assertATeamReadsOnlyItsOwn()
}

func (s *teamScene) deployInBothNamespaces(on *rig.Node) {
	s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: otherTeam}})
	ledger := rig.App{Name: "ledger", Replicas: 2, On: on, StartTime: 6 * time.Second}.Deployment()
	ledger.Namespace = otherTeam
	s.Create(ledger)
	s.Deploy(rig.App{Name: "checkout", Replicas: 2, On: on, StartTime: 6 * time.Second})
	s.WaitReadyPods("ledger", 2)
	s.Create(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "front"},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "checkout"}, Ports: []corev1.ServicePort{{Port: 80}}},
	})
}

// flap takes the nodes down three times, each for long enough to page, and back for long enough to end a plain alert.
func (s *teamScene) flap(nodes []*rig.Node) {
	const allRead = `count(min_over_time(kube_node_status_condition{node=~"flaps.*", condition="Ready", status=%q}[%s]) == 1) == 2`
	for range 3 {
		for _, node := range nodes {
			node.Hang()
		}
		s.prometheus.WaitFor(fmt.Sprintf(allRead, "unknown", "5s"))
		s.prometheus.WaitFor(fmt.Sprintf(allRead, "unknown", "65s"))
		for _, node := range nodes {
			node.Recover()
		}
		s.prometheus.WaitFor(fmt.Sprintf(allRead, "true", "20s"))
	}
}

// asTeam binds view in shop to an account, with the chart's addition to that role.
func (s *teamScene) asTeam() func(args ...string) process.Result {
	for document := range strings.SplitSeq(process.Run(s.t, helm.Command(s.t, "template")).Stdout, "\n---\n") {
		if strings.Contains(document, "\n  name: nodeobit-view\n") {
			s.Apply(document)
		}
	}
	s.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "team"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: rig.NobodyUser}},
	})
	kubeconfig := s.Kubeconfig(rig.NobodyUser)
	run := func(args ...string) process.Result { return s.Exec(append(args, "--kubeconfig", kubeconfig)...) }
	wait.Until(s.t, "view to take in the chart's role", func() bool { return run("list", "-n", rig.Namespace).ExitCode == 0 })
	return run
}

func (s *teamScene) assertATeamReadsOnlyItsOwn() {
	t, run := s.t, s.asTeam()
	require.NoError(t, s.Client.DeleteAllOf(t.Context(), &corev1.Event{}, client.InNamespace(rig.Namespace)))
	answer := func(args ...string) string {
		result := run(append(args, "-n", rig.Namespace)...)
		require.Zero(t, result.ExitCode, result.Stderr)
		assert.NotRegexp(t, otherTeam+"|ledger", result.Stdout+result.Stderr)
		return strings.Join(strings.Fields(result.Stdout), " ")
	}
	for _, name := range []string{"drained", "deployment/checkout", "svc/front", s.Pods("checkout")[0].Name} {
		assert.Regexp(t, `shop/checkout was down for \d.*its node drained was disrupted: manual, planned`, answer("why", name))
	}
	assert.Regexp(t, `shop/web was down for .*its node flaps was disrupted`, answer("why", "web"))
	assert.Regexp(t, `checkout.*web`, answer("list"))
	assert.Regexp(t, "shop/checkout.*ask the cluster's owner whether surge is on", answer("check"))

	var found struct {
		WorkloadDisruptions []struct{ Outage metav1.Duration }
	}
	require.NoError(t, json.Unmarshal([]byte(answer("why", "checkout", "-o", "json")), &found))
	require.Len(t, found.WorkloadDisruptions, 1)
	assert.GreaterOrEqual(t, found.WorkloadDisruptions[0].Outage.Duration, 3*time.Second, "its pods take 6 seconds to turn ready")

	refused := run("why", "ledger", "-n", otherTeam)
	assert.Equal(t, 2, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "missing permission")
}
