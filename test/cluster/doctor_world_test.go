package cluster_test

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/podnet"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// doctorSecret is planted wherever a password can be, and must never be printed.
const doctorSecret = "hunter2-planted"

const doctorValues = `
replicas: 1
clusterName: test
config: {thresholds: {settle: 1s, follow: 1s}}
otlp: {endpoint: "http://collector.shop:4318"}
extraEnv: [{name: OTEL_EXPORTER_OTLP_HEADERS, value: authorization=` + doctorSecret + `}]
silences: {alertmanagerURL: "http://alertmanager.shop.svc:9093/alertmanager"}
enforcement: {cleanup: false, webhookPort: %s}
prometheus: {rules: [nodes, findings, health]}
`

// One pod stands for all the servers, and the network takes each of its ports to the real one.
const doctorServices = `
{apiVersion: v1, kind: Service, metadata: {name: collector, namespace: shop},
 spec: {selector: {app: servers}, ports: [{name: grpc, port: 4317}, {name: http, port: 4318}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: alertmanager, namespace: shop},
 spec: {selector: {app: servers}, ports: [{name: web, port: 9093}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: prometheus-operated, namespace: shop, labels: {operated-prometheus: "true"}},
 spec: {clusterIP: None, selector: {app: servers}, ports: [{name: http-web, port: 9090}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: scaled-down, namespace: shop}, spec: {selector: {app: none}, ports: [{port: 4318}]}}
`

// clinic is a working installation with all that it talks to.
type clinic struct {
	chartRelease
	network      *podnet.Network
	controller   *process.Process
	spans        *collector.Collector
	alertmanager *monitoring.Alertmanager
	// Each of these is a Prometheus with one mistake. The good one is found through its Service.
	unscraped, overwriting, ruleless, misnamed *monitoring.Prometheus
	// These are addresses inside the cluster.
	webhook, leaderMetrics string
}

func startDoctorsCluster(t *testing.T) *clinic {
	network := podnet.Start(t)
	c := rig.Start(t, rig.Options{
		NodeMonitorGracePeriod: neverUnknown,
		APIServerFlags:         []string{"--service-cluster-ip-range=127.78.0.0/24", network.APIServerFlag},
		ControllerManagerFlags: []string{"--controllers=endpoints-controller,endpointslice-controller"},
	})
	return &clinic{chartRelease: chartRelease{t, c, process.FreeAddress(t)}, network: network}
}

func (k *clinic) install() {
	t, c := k.t, k.c
	k.spans, k.alertmanager = collector.Start(t), monitoring.StartAlertmanager(t, monitoring.Routing{})
	c.BootNode("worker")
	c.Apply(chartNamespace, doctorServices)
	installOperatorCRDs(t, c, "prometheusrules")
	webhookPort := process.Port(process.FreeAddress(t))
	k.helm(helm.Command(t, "install", fmt.Sprintf(doctorValues, webhookPort), helm.EveryAction))
	k.controller = process.Start(t, k.controllerFor(k.spans.HTTPAddress, k.alertmanager.URL))
	good := k.startPrometheuses()

	c.Deploy(rig.App{Name: "servers", StartTime: time.Millisecond}) // only a pod with a readiness probe gets an address
	servers := k.readyPodIP(rig.Namespace)
	for port, address := range map[string]string{
		"4317": k.spans.GRPCAddress, "4318": k.spans.HTTPAddress,
		"9093": k.alertmanager.Address, "9090": strings.TrimPrefix(good.URL(), "http://"),
	} {
		k.network.Route(net.JoinHostPort(servers, port), address)
	}
	service := &corev1.Service{ObjectMeta: chartObject("nodeobit")}
	require.True(t, c.Get(service))
	k.webhook, k.leaderMetrics = net.JoinHostPort(service.Spec.ClusterIP, webhookPort), net.JoinHostPort(k.readyPodIP(helm.Name), "8080")
	k.network.Route(k.webhook, k.webhook)
	k.network.Route(k.leaderMetrics, k.metrics)

	// Paused, the Deployment can be given wrong settings and keep its pod.
	deployment := &appsv1.Deployment{ObjectMeta: chartObject("nodeobit")}
	c.Update(deployment, func() { deployment.Spec.Paused = true })
	for _, p := range []*monitoring.Prometheus{good, k.overwriting, k.ruleless, k.misnamed} {
		p.WaitFor("nodeobit_watches_current and on () kube_node_status_condition")
	}
}

// controllerFor replaces the Services' names, which a process outside the cluster cannot resolve.
func (k *clinic) controllerFor(collectorAddress, alertmanagerURL string) process.Spec {
	spec := k.chartRelease.controller()
	spec.Args = append(spec.Args, "--alertmanager-url", alertmanagerURL)
	spec.Env = append(spec.Env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+collectorAddress)
	return spec
}

func (k *clinic) startPrometheuses() (good *monitoring.Prometheus) {
	right := monitoring.Scrape{
		Cluster: "test", Nodeobit: []string{k.metrics}, Alertmanager: k.alertmanager,
		StateMetrics: monitoring.StartStateMetrics(k.t, k.c.Kubeconfig(rig.AdminUser)),
	}
	for _, bundle := range []string{"nodes", "findings", "health"} {
		right.RuleFiles = append(right.RuleFiles, filepath.Join(programs.Root(k.t), "alerts/rules", bundle+".yaml"))
	}
	with := func(mistake func(*monitoring.Scrape)) *monitoring.Prometheus {
		scrape := right
		mistake(&scrape)
		return monitoring.StartPrometheus(k.t, scrape)
	}
	k.unscraped = with(func(s *monitoring.Scrape) { s.Nodeobit = nil })
	k.overwriting = with(func(s *monitoring.Scrape) { s.OverwriteLabels = true })
	k.ruleless = with(func(s *monitoring.Scrape) { s.RuleFiles = nil })
	k.misnamed = with(func(s *monitoring.Scrape) { s.Job = "kubernetes-pods" })
	return monitoring.StartPrometheus(k.t, right)
}

func (k *clinic) readyPodIP(namespace string) (ip string) {
	wait.Until(k.t, "a pod in "+namespace, func() bool {
		var pods corev1.PodList
		k.c.List(&pods, client.InNamespace(namespace))
		if len(pods.Items) > 0 {
			ip = pods.Items[0].Status.PodIP
		}
		return ip != ""
	})
	return ip
}

// change edits an object until the subtest ends.
func change[T any, P interface {
	*T
	client.Object
}](t *testing.T, c *rig.Cluster, object P, edit func()) {
	c = c.For(t)
	var before P
	c.Update(object, func() {
		before = object.DeepCopyObject().(P)
		edit()
	})
	t.Cleanup(func() {
		c.Update(object, func() {
			before.SetResourceVersion(object.GetResourceVersion())
			*object = *before
		})
	})
}

// set gives the Deployment more variables (NAME=value) and flags, which win over the chart's, until the subtest ends.
func (k *clinic) set(t *testing.T, settings ...string) {
	deployment := &appsv1.Deployment{ObjectMeta: chartObject("nodeobit")}
	change(t, k.c, deployment, func() {
		container := &deployment.Spec.Template.Spec.Containers[0]
		for _, setting := range settings {
			if name, value, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "--") {
				container.Args = append(container.Args, setting)
			} else {
				container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
			}
		}
	})
}

type doctorResult struct{ Check, Status, Message, Fix string }

type diagnosis struct {
	process.Result
	Results []doctorResult
}

func (k *clinic) doctor(t *testing.T, args ...string) diagnosis {
	t.Helper()
	d := diagnosis{Result: k.c.For(t).Exec(append([]string{"doctor", "-o", "json"}, args...)...)}
	require.NoError(t, json.Unmarshal([]byte(d.Stdout), &d), d.Stderr)
	assert.NotContains(t, d.Stdout+d.Stderr, doctorSecret)
	return d
}

func (d diagnosis) with(status string) (checks []string) {
	for _, result := range d.Results {
		if result.Status == status {
			checks = append(checks, result.Check)
		}
	}
	return checks
}

func (d diagnosis) of(check string) doctorResult {
	return d.Results[slices.IndexFunc(d.Results, func(r doctorResult) bool { return r.Check == check })]
}

// assertNames wants the check to be the only one that failed.
func (d diagnosis) assertNames(t *testing.T, check, message, fix string) {
	t.Helper()
	assert.Equal(t, []string{check}, d.with("failed"), d.Stdout)
	assert.Equal(t, 1, d.ExitCode)
	assert.Contains(t, d.of(check).Message, message)
	assert.Contains(t, d.of(check).Fix, fix)
}
