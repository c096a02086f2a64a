// Package chart_test checks what the Helm chart renders. It needs no cluster.
package chart_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

var update = flag.Bool("update", false, "write deploy/nodeobit.yaml")

func render(t *testing.T, values ...string) string {
	t.Helper()
	result := process.Run(t, helm.Command(t, "template", values...))
	require.Zero(t, result.ExitCode, result.Stderr)
	return result.Stdout
}

// all decodes the objects of the kinds.
func all[T any](t *testing.T, rendered string, kinds ...string) (objects []T) {
	t.Helper()
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var meta metav1.TypeMeta
		require.NoError(t, yaml.Unmarshal([]byte(document), &meta))
		if slices.Contains(kinds, meta.Kind) {
			var object T
			require.NoError(t, yaml.Unmarshal([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	return objects
}

const manifestHeader = `# Generated from deploy/chart by "make generate". Apply deploy/crds too: ` +
	`it is apart, so that deleting this keeps the history.
apiVersion: v1
kind: Namespace
metadata:
  name: nodeobit
  labels:
    pod-security.kubernetes.io/enforce: restricted
`

func TestPlainManifest(t *testing.T) {
	rendered := render(t, "{crd: {install: false}, enforcement: {cleanup: false}}")
	// Versions of Helm differ in blank lines.
	want := manifestHeader + regexp.MustCompile(`(?m)^(# Source: .*)?\n`).ReplaceAllString(rendered, "")
	path := filepath.Join(programs.Root(t), "deploy/nodeobit.yaml")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(committed), "run make generate")
}

func TestEveryRenderIsTheSame(t *testing.T) {
	values := []string{helm.StackValues(t), helm.EveryAction,
		"{enforcement: {admissionPolicy: true}, prometheus: {inhibition: true}, config: {thresholds: {settle: 1m}}}"}
	first := render(t, values...)
	assert.Equal(t, first, render(t, values...))

	upgrade := helm.Command(t, "template", values...)
	upgrade.Args = append(upgrade.Args, "--is-upgrade")
	assert.Equal(t, first, process.Run(t, upgrade).Stdout, "Argo CD renders an upgrade as an install")
}

func TestMistakesAreRefused(t *testing.T) {
	for values, named := range map[string]string{
		"replicaCount: 1":                                     "replicaCount",
		"otlp: {endpont: 'http://collector:4318'}":            "endpont",
		"otlp: {endpoint: 'collector:4318'}":                  "endpoint",
		"enforcement: {actions: [all]}":                       "actions",
		"enforcement: {webhookPort: 8080}":                    "webhookPort",
		"prometheus: {monitor: servicemonitor}":               "monitor",
		"prometheus: {rules: [inhibition]}":                   "rules",
		"silences: {alertmanagerURL: 'http://u:secret@am'}":   "alertmanagerURL",
		"traceURL: https://jaeger/trace/":                     "traceURL",
		"config: {treshold: {}}":                              "treshold",
		"resources: {limit: {memory: 1Gi}}":                   "limit",
		"extraArgs: [--enforce=announce]":                     "enforcement.actions",
		"extraArgs: [--alertmanager-url, 'http://elsewhere']": "silences.alertmanagerURL",
	} {
		result := process.Run(t, helm.Command(t, "template", values))
		assert.NotZero(t, result.ExitCode, values)
		assert.Contains(t, result.Stderr, named, values)
	}
}

func TestAWriteIsGrantedOnlyWithItsAction(t *testing.T) {
	own := []string{"create nodedisruptions", "update nodedisruptions", "delete nodedisruptions", "create leases in nodeobit",
		"update leases in nodeobit"}
	webhook := []string{"update secrets in nodeobit", "patch mutatingwebhookconfigurations"}
	keeper := []string{"create pods in nodeobit", "delete pods in nodeobit"}
	for action, want := range map[string][]string{
		"":                 nil,
		"release-node":     {"patch nodes"},
		"hold-daemonsets":  append([]string{"patch pods", "delete pods"}, webhook...),
		"drain-first":      {"patch nodes", "create pods/eviction", "create events in default"},
		"collect-leases":   {"delete leases in kube-node-lease"},
		"announce":         {"patch nodes/status", "create events", "create workloaddisruptions", "patch workloaddisruptions"},
		"surge":            append([]string{"patch pods", "update replicasets/finalizers"}, webhook...),
		"pre-stop":         webhook,
		"drain-tolerating": slices.Concat([]string{"patch nodes", "create pods/eviction"}, keeper, webhook),
		"await-balancers":  keeper,
	} {
		rendered := render(t, "enforcement: {cleanup: false, actions: ["+action+"]}")
		var writes []string
		for _, role := range all[rbacv1.Role](t, rendered, "Role", "ClusterRole") {
			writes = append(writes, writesOf(role)...)
		}
		assert.ElementsMatch(t, slices.Concat(own, want), writes, action)
		assert.Equal(t, slices.Contains(want, webhook[0]), strings.Contains(rendered, "kind: MutatingWebhookConfiguration"), action)
	}
}

func writesOf(role rbacv1.Role) (writes []string) {
	for _, rule := range role.Rules {
		for _, verb := range rule.Verbs {
			if !slices.Contains([]string{"get", "list", "watch"}, verb) {
				writes = append(writes, strings.TrimSuffix(verb+" "+strings.Join(rule.Resources, ",")+" in "+role.Namespace, " in "))
			}
		}
	}
	return writes
}

func TestHooksCleanUpOnlyAfterWhatIsOff(t *testing.T) {
	hooks := func(values string) map[string]string {
		only := map[string]string{}
		for _, job := range all[batchv1.Job](t, render(t, values), "Job") {
			only[job.Annotations["helm.sh/hook"]] = job.Spec.Template.Spec.Containers[0].Args[1]
		}
		return only
	}
	const change, uninstall = "post-upgrade,post-rollback", "post-delete"
	const every = "--only=announce,await-balancers,drain-first,drain-tolerating,hold-daemonsets,pre-stop,surge"
	assert.Equal(t, map[string]string{change: every}, hooks("{}"))
	assert.Equal(t, map[string]string{uninstall: every}, hooks(helm.EveryAction))
	assert.Equal(t, map[string]string{
		change: "--only=announce,await-balancers,drain-tolerating,hold-daemonsets,pre-stop,surge", uninstall: "--only=drain-first,silences",
	},
		hooks("{enforcement: {actions: [drain-first]}, silences: {alertmanagerURL: 'http://am'}}"))
}

func TestProtectionGetsItsValuesAndItsKeeper(t *testing.T) {
	rendered := render(t, `
image: {repository: example.test/nodeobit, tag: "1", pullSecrets: [registry]}
enforcement: {actions: [surge, await-balancers], surgeLimit: 2m30s, balancerWait: 90s}`)
	args := all[appsv1.Deployment](t, rendered, "Deployment")[0].Spec.Template.Spec.Containers[0].Args
	assert.Subset(t, args, []string{"--surge-limit=2m30s", "--balancer-wait=90s", "--keeper-image=example.test/nodeobit:1",
		"--keeper-command=/nodeobit,wait", "--keeper-pull-secrets=registry"})
	assert.NotContains(t, rendered, "--pre-stop-sleep", "a flag would win over the configuration file")
}

func TestSettingsReachTheRules(t *testing.T) {
	rendered := render(t, `
traceURL: "https://traces.example/x?id={trace_id}&a='b'"
prometheus:
  rules: [nodes, findings, info, health]
  inhibition: true
  stateMetricsJob: 'my\.ksm'
  nodeTargetJobs: nodes
  runbookURL: https://wiki.example/runbooks`)
	specs := all[struct{ Spec json.RawMessage }](t, rendered, "PrometheusRule")
	require.Len(t, specs, 5)
	for _, rule := range specs {
		result := process.Run(t, process.Spec{Path: programs.Promtool.Path(t), Args: []string{"check", "rules"}, Stdin: string(rule.Spec)})
		assert.Zero(t, result.ExitCode, result.Stdout+result.Stderr)
	}
	for _, chosen := range []string{`job=~"my\\.ksm"`, `job=~"nodes"`, "https://wiki.example/runbooks#",
		"https://traces.example/x?id={{ $labels.trace_id }}&a='b'"} {
		assert.Contains(t, rendered, chosen)
	}
	for _, replaced := range []string{`kube-state-metrics.*`, "node-exporter", "docs/runbooks.md", "localhost:16686"} {
		assert.NotContains(t, rendered, replaced)
	}
}

func TestOwnAlertsAreMutedBesideTheStockOnes(t *testing.T) {
	rendered := render(t, helm.StackValues(t),
		"{prometheus: {inhibition: true}, mute: {nodeAlerts: [Node.Down], podAlerts: [PodFailed], deploymentAlerts: [AppDown]}}")

	args := strings.Join(all[appsv1.Deployment](t, rendered, "Deployment")[0].Spec.Template.Spec.Containers[0].Args, " ")
	assert.Regexp(t, `--silence-node-alerts=KubeNodeNotReady,\S+,Node\.Down --silence-pod-alerts=KubePodNotReady,PodFailed`, args)
	assert.Contains(t, args, "--silence-deployment-alerts=KubeDeploymentReplicasMismatch,AppDown")

	type matcher struct{ Name, MatchType, Value string }
	rules := all[struct {
		Spec struct {
			InhibitRules []struct{ SourceMatch, TargetMatch []matcher }
		}
	}](t, rendered, "AlertmanagerConfig")[0].Spec.InhibitRules
	require.Len(t, rules, 4)
	assert.Equal(t, "KubeDeploymentReplicasMismatch|AppDown", rules[3].TargetMatch[0].Value)
	assert.Regexp(t, `^KubeNodeNotReady\|.*\|Node\\\.Down$`, rules[0].TargetMatch[0].Value)
	assert.Equal(t, []matcher{{"alertname", "=", "NodeobitPlannedPodTermination"}, {"pod", "=~", ".+"}}, rules[1].SourceMatch)
	assert.Equal(t, []matcher{{"alertname", "=~", "KubePodNotReady|PodFailed"}, {"pod", "=~", ".+"}}, rules[1].TargetMatch)
}

func TestDashboardsArriveUnchanged(t *testing.T) {
	maps := all[struct {
		Metadata metav1.ObjectMeta
		Data     map[string]string
	}](t, render(t, "dashboards: {enabled: true}"), "ConfigMap")
	require.Len(t, maps, 4)
	for _, m := range maps {
		assert.Equal(t, "1", m.Metadata.Labels["grafana_dashboard"])
		require.Len(t, m.Data, 1)
		for name, content := range m.Data {
			source, err := os.ReadFile(filepath.Join(programs.Root(t), "grafana", name))
			require.NoError(t, err)
			assert.JSONEq(t, string(source), content)
		}
	}
}

func TestASeverityOfOffStaysAWord(t *testing.T) {
	rendered := render(t, `
config:
  severities: {lease-leaked: off, node-lost: warning}
  pools: {gpu: {severities: {short-lived-node: off}}, plain: {thresholds: {overstay: 25m}}}
  disruptors: [{name: rotator, markers: [{taint: example.com/x, standing: false}]}]`)
	file := all[struct{ Data map[string]string }](t, rendered, "ConfigMap")[0].Data["config.yaml"]
	assert.YAMLEq(t, `
severities: {lease-leaked: "off", node-lost: warning}
pools: {gpu: {severities: {short-lived-node: "off"}}, plain: {thresholds: {overstay: 25m}}}
disruptors: [{name: rotator, markers: [{taint: example.com/x, standing: false}]}]`, file)
}

func TestAWebhookOutlivesItsLastCalls(t *testing.T) {
	for version, sleeps := range map[string]bool{"1.29.9": false, "1.30.0-eks-1": true} {
		spec := helm.Command(t, "template", "enforcement: {actions: [pre-stop]}")
		spec.Args = append(spec.Args, "--kube-version", version)
		rendered := process.Run(t, spec)
		require.Zero(t, rendered.ExitCode, rendered.Stderr)
		assert.Equal(t, sleeps, strings.Contains(rendered.Stdout, "sleep: {seconds: 5}"), version)
	}
}
