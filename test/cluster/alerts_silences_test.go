package cluster_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestSilencesOutliveALeaderAndEndWithTheVerdict(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	c.InstallRecordCRD() // after a plain drain, only the record tells a new process of it
	am := monitoring.StartAlertmanager(t, monitoring.Routing{})
	c.DaemonSet(rig.App{Name: "cni"})
	nodes := c.BootNodes(kubelet.Config{Name: "ip-1.internal"}, kubelet.Config{Name: "spare"})
	node := nodes[0]
	c.Deploy(rig.App{Name: "web", On: node})
	c.WaitReadyPods("cni", 2)
	silencing := []string{"--alertmanager-url", am.URL}
	run := rig.Run{Args: append([]string{"--leader-elect", "--trace-url", "https://traces.test/{trace_id}"}, silencing...)}
	first := c.StartNodeobit(run)
	wait.Until(t, "a leader", func() bool { return first.Metrics().Sum("nodeobit_leader") == 1 })
	second := c.StartNodeobit(run)

	node.Drain()
	active := func() []monitoring.Silence { return am.Silences("", "active") }
	wait.Until(t, "the silences", func() bool { return len(active()) == 2 })
	for _, s := range active() {
		assert.Regexp(t, `ip-1\.internal: planned termination \(manual\); the drain finished.* https://traces\.test/[0-9a-f]{32}$`,
			s.Comment)
		assert.WithinDuration(t, s.StartsAt, s.EndsAt, time.Minute)
		assert.Contains(t, []string{node.Name, node.Pods()[0].Name}, s.Matcher("node")+s.Matcher("pod"))
	}
	assertMetricsAreDocumented(t, first.Metrics())

	// A gap or a replacement would leave an expired silence, and a duplicate a third active one.
	waitRenewed := func(by string) {
		since := time.Now()
		wait.Until(t, by+" to renew the silences", func() bool {
			silences := active()
			require.Len(t, silences, 2)
			return !slices.ContainsFunc(silences, func(s monitoring.Silence) bool { return s.EndsAt.Before(since.Add(time.Minute)) })
		})
		require.Empty(t, am.Silences("", "expired"))
	}
	first.Kill()
	waitRenewed("the other replica")

	cleanup := func(args ...string) string {
		result := c.Exec(slices.Concat([]string{"cleanup", "--only", "silences"}, silencing, args)...)
		require.Zero(t, result.ExitCode, result.Stderr)
		return result.Stdout
	}
	assert.Contains(t, cleanup("--cluster-name", "staging"), "Nothing to remove")
	assert.Contains(t, cleanup("--dry-run"), "DaemonSet pods of node "+node.Name)
	second.Stop()
	second.Start()
	waitRenewed("the restarted replica")

	node.Uncordon()
	wait.Within(t, 20*time.Second, "the silences to end", func() bool { return len(active()) == 0 })
	assert.Zero(t, second.Metrics().Sum("nodeobit_node_planned_termination"))

	nodes[1].Drain()
	wait.Until(t, "the other node's silences", func() bool { return len(active()) == 2 })
	second.Kill()
	cleanup()
	assert.Empty(t, active())
}

func TestSilencesWithAFaultyAlertmanager(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{NodeMonitorGracePeriod: neverUnknown})
	am := monitoring.StartAlertmanager(t, monitoring.Routing{})
	front := startFaultyFront(t, am.Address)
	node := c.BootNode("worker")
	c.Deploy(pinnedApp(node, rig.App{Name: "web"}))
	nodeobit := c.NewNodeobit(rig.Run{Args: []string{
		"--enforce", "announce", "--alertmanager-url", strings.Replace(am.URL, "http://"+am.Address, front.url, 1)}})

	front.failWith(t, hanging, nodeobit.Start)
	node.Drain()
	waitSuppressed(t, nodeobit, node.Name)
	wait.Until(t, "the announcement", func() bool { return announcedOn(node).Type != "" })
	front.failWith(t, answering(http.StatusTooManyRequests), func() {})
	front.failWith(t, answering(http.StatusServiceUnavailable), func() {})
	assert.Positive(t, nodeobit.Metrics().Sum("nodeobit_alertmanager_requests_total", "result", "failed"))

	// Each write is made, and its answer lost.
	front.failWith(t, func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		if r.Method != http.MethodPost {
			return false
		}
		front.forward.ServeHTTP(httptest.NewRecorder(), r)
		return answering(http.StatusBadGateway)(w, r, body)
	}, func() {})
	wait.Until(t, "the silence to be found", func() bool { return nodeobit.Metrics().Sum("nodeobit_silences") == 1 })
	assert.Len(t, am.Silences("", "active"), 1)
	assert.Empty(t, am.Silences("", "expired"))

	front.fault.Store(nil)
	am.Kill() // before it has saved the silence
	am.Start()
	wait.Until(t, "the silence to be made again", func() bool { return len(am.Silences("", "active")) == 1 })
}

func assertMetricsAreDocumented(t *testing.T, served rig.Metrics) {
	t.Helper()
	page, err := os.ReadFile("../../docs/metrics.md")
	require.NoError(t, err)
	for name, family := range served {
		if !strings.HasPrefix(name, "nodeobit_") {
			continue
		}
		_, row, found := strings.Cut(string(page), "| `"+name+"` | "+strings.ToLower(family.GetType().String())+" |")
		assert.True(t, found, "%s is not in alerts/metric", name)
		labels, _, _ := strings.Cut(row, "|")
		for _, label := range family.GetMetric()[0].GetLabel() {
			assert.Contains(t, labels, "`"+label.GetName()+"`", name)
		}
	}
}
