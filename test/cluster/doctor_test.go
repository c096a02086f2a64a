package cluster_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// TestDoctor breaks one installation in one way after another. Those that cannot be undone come last.
func TestDoctor(t *testing.T) {
	t.Parallel()
	k := startDoctorsCluster(t)
	k.doctor(t).assertNames(t, "pods", "No Deployment in this cluster", "Install the chart")
	k.install()
	k.waitHealthy(t)

	t.Run("it changes nothing", k.changesNothing)
	t.Run("a user who may see little", k.withFewRights)
	t.Run("a permission", k.breakPermission)
	t.Run("the webhook", k.breakWebhook)
	t.Run("a forgotten pause", k.pause)
	t.Run("the collector", k.breakCollector)
	t.Run("Prometheus", k.breakPrometheus)
	t.Run("the silences", k.breakSilences)
	t.Run("what only nodeobit's metrics show", k.breakFromInside)
	t.Run("the CRDs", k.breakCRDs)
}

func (k *clinic) waitHealthy(t *testing.T) {
	var last string
	wait.Until(t, "every check to pass", func() bool {
		d := k.doctor(t)
		if d.ExitCode != 0 && d.Stdout != last {
			t.Log("not yet:", d.with("failed"), d.with("unknown"))
		}
		last = d.Stdout
		return d.ExitCode == 0 && len(d.with("ok")) == len(d.Results)
	})
}

func (k *clinic) changesNothing(t *testing.T) {
	result := k.c.For(t).Exec("doctor")
	t.Log(result.Stdout)
	assert.Zero(t, result.ExitCode, result.Stderr)
	assert.Contains(t, result.Stdout, "Passed: 12. Failed: 0. Could not check: 0.")

	writes := k.c.For(t).Writes(rig.NodeobitUser)
	require.NotEmpty(t, writes)
	for _, write := range writes {
		isHarmless := write.ObjectRef.Resource == "subjectaccessreviews" || strings.Contains(write.RequestURI, "dryRun=All") ||
			strings.Contains(write.RequestURI, "/proxy/v1/traces")
		assert.True(t, isHarmless, "%s %s", write.Verb, write.RequestURI)
	}
	assert.Empty(t, k.spans.Spans())
}

func (k *clinic) withFewRights(t *testing.T) {
	c := k.c.For(t)
	c.Create(&rbacv1.RoleBinding{
		ObjectMeta: chartObject("viewer"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: rig.NobodyUser}},
	})
	kubeconfig := c.Kubeconfig(rig.NobodyUser)
	wait.Until(t, "the role to apply", func() bool { return c.Exec("doctor", "--kubeconfig", kubeconfig).Stdout != "" })
	d := k.doctor(t, "--kubeconfig", kubeconfig)
	assert.Equal(t, 2, d.ExitCode)
	assert.Equal(t, []string{"pods", "pause"}, d.with("ok"))
	assert.Len(t, d.with("unknown"), len(d.Results)-2, d.Stdout)
}

func (k *clinic) breakPermission(t *testing.T) {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "nodeobit"}}
	t.Cleanup(func() { k.waitHealthy(t) })
	change(t, k.c, role, func() {
		role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Resources, "pods/eviction") })
	})
	wait.Until(t, "the role to apply", func() bool { return k.doctor(t).ExitCode != 0 })
	k.doctor(t).assertNames(t, "permissions", "may not create pods/eviction.", "Upgrade the chart")
}

func (k *clinic) pause(t *testing.T) {
	c, pause := k.c.For(t), &corev1.ConfigMap{ObjectMeta: chartObject("nodeobit-pause")}
	c.Create(pause)
	defer c.Delete(pause)
	k.doctor(t).assertNames(t, "pause", "Every action is paused", "delete configmap nodeobit-pause")
}

func (k *clinic) breakWebhook(t *testing.T) {
	t.Run("behind a firewall", func(t *testing.T) {
		k.network.Block(k.webhook)
		defer k.network.Route(k.webhook, k.webhook)
		k.doctor(t).assertNames(t, "webhook", "cannot reach the webhook", "port "+process.Port(k.webhook))
	})
	t.Run("missing for an action", func(t *testing.T) {
		hooks := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "nodeobit-webhook"}}
		change(t, k.c, hooks, func() {
			hooks.Webhooks = slices.DeleteFunc(hooks.Webhooks,
				func(w registrationv1.MutatingWebhook) bool { return w.Name == "surge.nodeobit.dev" })
		})
		k.doctor(t).assertNames(t, "webhook", "lacks the webhook surge.nodeobit.dev", "enforcement.actions")
	})
}

func (k *clinic) breakCollector(t *testing.T) {
	const endpoint, grpc = "OTEL_EXPORTER_OTLP_ENDPOINT=http://user:" + doctorSecret + "@", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"
	for message, setting := range map[string]string{
		"the Service shop/colector does not exist":      endpoint + "colector.shop:4318",
		"the Service shop/collector has no port 4319":   endpoint + "collector.shop.svc.cluster.local:4319",
		"the Service shop/scaled-down has no ready pod": endpoint + "scaled-down.shop:4318",
		"the port or the path is wrong":                 endpoint + "collector.shop:4318/" + doctorSecret,
		"but nodeobit sends http/protobuf":              endpoint + "collector.shop:4317",
		"but nodeobit sends grpc":                       grpc,
	} {
		t.Run(message, func(t *testing.T) {
			k.set(t, setting)
			k.doctor(t).assertNames(t, "collector", message, "otlp.endpoint")
		})
	}
	t.Run("gRPC needs an address", func(t *testing.T) {
		k.network.Block(k.leaderMetrics) // or they might show that the node's birth was sent
		defer k.network.Route(k.leaderMetrics, k.metrics)
		k.set(t, endpoint+"collector.shop:4317", grpc)
		d := k.doctor(t)
		assert.Equal(t, 2, d.ExitCode)
		assert.Equal(t, []string{"collector"}, d.with("unknown"))
		assert.Zero(t, k.doctor(t, "--collector-url", "http://"+k.spans.GRPCAddress).ExitCode)
	})
	t.Run("it is down", func(t *testing.T) {
		k.spans.Kill()
		defer k.spans.Start()
		k.doctor(t).assertNames(t, "collector", "refuses connections", "Check that the collector runs")
	})
}

func (k *clinic) breakPrometheus(t *testing.T) {
	d := k.doctor(t, "--prometheus-url", k.unscraped.URL(), "--skip", "rules")
	d.assertNames(t, "scrape", "does not scrape nodeobit", "prometheus.monitor")
	assert.Equal(t, []string{"honor-labels"}, d.with("unknown"))

	k.doctor(t, "--prometheus-url", k.overwriting.URL()).
		assertNames(t, "honor-labels", "The scrape job nodeobit lacks honor_labels", "honor_labels: true")
	k.doctor(t, "--prometheus-url", k.ruleless.URL()).
		assertNames(t, "rules", "exists, but Prometheus has not loaded it", "prometheus.labels")
	k.doctor(t, "--prometheus-url", k.misnamed.URL()).
		assertNames(t, "rules", `they look for nodeobit in job=~".*nodeobit.*"`, "a name with nodeobit in it")

	d = k.doctor(t, "--prometheus-url", "http://user:"+doctorSecret+"@"+process.FreeAddress(t)+"/?token="+doctorSecret)
	assert.Equal(t, 2, d.ExitCode)
	assert.Subset(t, d.with("unknown"), []string{"scrape", "honor-labels", "rules"})
}

func (k *clinic) breakSilences(t *testing.T) {
	const mismatch = `they are for alerts with cluster="prod", but yours have cluster="test".`
	t.Run("a wrong path", func(t *testing.T) {
		k.set(t, "--alertmanager-url=http://alertmanager.shop:9093")
		k.doctor(t).assertNames(t, "silences", "the port or the path is wrong", "silences.alertmanagerURL")
	})
	t.Run("a wrong scope, while no alert fires", func(t *testing.T) {
		k.set(t, "--cluster-name=prod")
		k.doctor(t).assertNames(t, "silence-scope", mismatch, "silences.scope")
		assert.Equal(t, "unknown", k.doctor(t, "--prometheus-url", "http://"+process.FreeAddress(t)).of("silence-scope").Status)
	})
	t.Run("a wrong scope, with only Alertmanager to ask", func(t *testing.T) {
		response, err := http.Post(k.alertmanager.URL+"/api/v2/alerts", "application/json",
			strings.NewReader(`[{"labels": {"alertname": "Watchdog", "cluster": "test"}}]`))
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		withoutPrometheus := []string{"--prometheus-url", "http://" + process.FreeAddress(t), "--skip", "scrape,honor-labels,rules"}
		assert.Zero(t, k.doctor(t, withoutPrometheus...).ExitCode)
		k.set(t, "--cluster-name=prod")
		k.doctor(t, withoutPrometheus...).assertNames(t, "silence-scope", mismatch, "silences.scope")
	})
}

// breakFromInside leaves the servers as they are, and cuts only nodeobit off from them, as a NetworkPolicy would.
func (k *clinic) breakFromInside(t *testing.T) {
	c := k.c.For(t)
	require.Zero(t, k.controller.Stop())
	assert.Contains(t, k.doctor(t).of("leader").Message, "No replica is the leader")

	k.controller.Spec = k.controllerFor(process.FreeAddress(t), "http://"+process.FreeAddress(t))
	k.controller.Start()
	c.Delete(bareNode(c, "leaving"))
	var d diagnosis
	wait.Until(t, "both failures to show", func() bool {
		d = k.doctor(t)
		return slices.Contains(d.with("failed"), "collector") && slices.Contains(d.with("failed"), "silences")
	})
	assert.Contains(t, d.of("collector").Message, "nodeobit's requests to the collector fail")
	assert.Contains(t, d.of("silences").Message, "nodeobit's requests to Alertmanager fail")
}

func (k *clinic) breakCRDs(t *testing.T) {
	c, crd := k.c.For(t), &unstructured.Unstructured{}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	crd.SetName("nodedisruptions.nodeobit.dev")
	others := []string{"--skip", "leader,webhook,collector,scrape,honor-labels,rules,silences,silence-scope"}

	require.NoError(t, c.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spans"}]`))))
	k.doctor(t, others...).assertNames(t, "crds", "is out of date: it lacks the field spans.", "deploy/crds")

	c.Delete(crd)
	k.doctor(t, others...).assertNames(t, "crds", "The CRD nodedisruptions.nodeobit.dev is not installed", "crd.install")
}
