package cluster_test

import (
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/podnet"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// One pod stands for the servers that the manual names.
const manualServices = `
{apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
---
{apiVersion: v1, kind: Service, metadata: {name: collector, namespace: monitoring},
 spec: {selector: {app: servers}, ports: [{name: http, port: 4318}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: kube-prometheus-stack-alertmanager, namespace: monitoring},
 spec: {selector: {app: servers}, ports: [{name: web, port: 9093}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: prometheus-operated, namespace: monitoring, labels: {operated-prometheus: "true"}},
 spec: {clusterIP: None, selector: {app: servers}, ports: [{name: http-web, port: 9090}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: checkout, namespace: shop}, spec: {selector: {app: checkout}, ports: [{port: 80}]}}
`

// TestManual does each task of the manual in one cluster, as a new user would.
func TestManual(t *testing.T) {
	t.Parallel()
	network := podnet.Start(t)
	c := rig.Start(t, rig.Options{
		Karpenter: true, NodeMonitorGracePeriod: neverUnknown,
		APIServerFlags:         []string{"--service-cluster-ip-range=127.79.0.0/24", network.APIServerFlag},
		ControllerManagerFlags: []string{"--controllers=endpoints-controller,endpointslice-controller"},
	})
	r := newReader(&clinic{chartRelease: chartRelease{t, c, process.FreeAddress(t)}, network: network})
	system := c.BootNode("system")
	prometheus := r.startMonitoring()

	r.follow("docs/install.md")
	r.before["nodeobit doctor"] = func() { prometheus.WaitFor("nodeobit_watches_current and on () kube_node_status_condition") }
	r.follow("docs/quiet.md")
	r.follow("docs/teams.md")

	r.rotateHalfway(system)
	r.follow("docs/rotation.md")
	c.AllowDisruptions("0")
	r.followAsTeam("docs/service-down.md")
	r.follow("docs/week.md")
	r.follow("docs/try.md")
	r.follow("docs/post-mortem.md")
	r.before["kubectl get nodedisruptions"] = func() { // nodeobit would put an open one back by itself
		wait.Until(t, "every record to close", func() bool { return r.enter("nodeobit list --open -o name") == "" })
	}
	r.before["kubectl create -f"] = func() { r.enter("kubectl delete -f history.yaml") }
	r.follow("docs/backup.md")
	assert.Contains(t, r.enter("nodeobit list -o workloads"), "shop/checkout", "the records are back")
	r.follow("README.md")
	r.follow("docs/protect.md")
	wait.Until(t, "a pod with a preStop sleep", func() bool {
		return strings.Contains(r.enter("kubectl get pods -n shop -o yaml"), "nodeobit.dev/pre-stop")
	})
	r.before["helm uninstall"] = func() {
		assert.NotRegexp(t, "--enforce|--alertmanager-url", r.enter("kubectl get deployment nodeobit -n nodeobit -o yaml"))
	}
	r.follow("docs/turn-off.md")
	assert.NotContains(t, r.enter("kubectl get pods,nodes -A -o yaml"), "nodeobit.dev/pre-stop")

	readme, err := os.ReadFile(filepath.Join(programs.Root(t), "README.md"))
	require.NoError(t, err)
	_, tasks, _ := strings.Cut(string(readme), "\n## Tasks\n")
	tasks, _, _ = strings.Cut(tasks, "\n## ")
	pages := regexp.MustCompile(`docs/[a-z-]+\.md`).FindAllString(tasks, -1)
	require.NotEmpty(t, pages)
	for _, page := range pages {
		assert.True(t, r.typed[page], "the commands of %s were not run", page)
	}
}

func (r *reader) startMonitoring() *monitoring.Prometheus {
	t, c := r.t, r.c
	c.Apply(manualServices)
	installOperatorCRDs(t, c, "prometheusrules", "servicemonitors")
	servers := rig.App{Name: "servers", StartTime: time.Millisecond}.Deployment()
	servers.Namespace = "monitoring"
	c.Create(servers)

	r.spans, r.alertmanager = collector.Start(t), monitoring.StartAlertmanager(t, monitoring.Routing{})
	prometheus := monitoring.StartPrometheus(t, monitoring.Scrape{
		Nodeobit: []string{r.metrics}, Alertmanager: r.alertmanager, RuleFiles: bundleFiles(t, "nodes", "findings", "health"),
		StateMetrics: monitoring.StartStateMetrics(t, c.Kubeconfig(rig.AdminUser)),
	})
	// The tests' Alertmanager has a path prefix, and the stack's has none.
	prefixed, err := url.Parse(r.alertmanager.URL)
	require.NoError(t, err)
	bare := httptest.NewServer(httputil.NewSingleHostReverseProxy(prefixed))
	t.Cleanup(bare.Close)
	ip := r.readyPodIP("monitoring")
	for port, address := range map[string]string{"4318": r.spans.HTTPAddress, "9093": bare.URL, "9090": prometheus.URL()} {
		r.network.Route(net.JoinHostPort(ip, port), strings.TrimPrefix(address, "http://"))
	}
	return prometheus
}

// rotateHalfway leaves a paused pool with one node replaced, which had both pods of checkout, and one to go.
func (r *reader) rotateHalfway(system *rig.Node) {
	c := r.c
	c.AllowDisruptions("0")
	nodes := c.LaunchNodes(2)
	c.Deploy(rig.App{Name: "checkout", Replicas: 2, On: nodes[0], StartTime: 4 * time.Second})
	r.aliases = []string{nodes[0].Name, "ip-10-0-12-34"}
	nodes[0].MarkDrifted()
	c.AllowDisruptions("1")
	wait.Until(r.t, "the first drain", func() bool { return nodes[0].HasTaint(rig.DisruptedTaint) })
	c.AllowDisruptions("0")
	nodes[1].MarkDrifted()
	c.WaitRecord(nodes[0].Name, "done")
	assert.Equal(r.t, corev1.ConditionTrue, system.Ready())
}

// followAsTeam reads the page with only the role view in shop.
func (r *reader) followAsTeam(page string) {
	r.c.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "team"},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: rig.NobodyUser}},
	})
	wait.Until(r.t, "the team's record", func() bool {
		return strings.Contains(r.c.Exec("list", "-n", rig.Namespace, "--kubeconfig", r.c.Kubeconfig(rig.NobodyUser)).Stdout, "was down for")
	})
	r.user = rig.NobodyUser
	r.follow(page)
	r.user = rig.AdminUser
}
