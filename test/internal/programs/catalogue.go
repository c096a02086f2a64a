package programs

// Program is something that the tests run but do not contain.
type Program struct {
	name string
	// conda is the conda-forge package that has the program, if one does.
	conda string
	// module is the directory under test/tools that pins the source, and pkg the main package in it.
	module, pkg string
	flags       []string
	// usable vets a copy on PATH. Nil takes any.
	usable func(path string) bool
}

var (
	// These programs do little in a test, and an unoptimised build takes half as long.
	unoptimised = []string{"-gcflags=all=-N -l"}
	// The cloud SDKs behind service discovery are most of Prometheus's build.
	withoutDiscovery = append([]string{"-tags=remove_all_sd"}, unoptimised...)
)

// The programs. conda-forge's etcd is 3.4, and its Prometheus is 2.34 with no promtool, so both come from source.
var (
	Etcd = Program{name: "etcd", module: "etcd", pkg: "go.etcd.io/etcd/server/v3",
		flags: unoptimised, usable: etcdIsRecent}
	KubeAPIServer         = kubernetes("kube-apiserver")
	KubeControllerManager = kubernetes("kube-controller-manager")
	KubeScheduler         = kubernetes("kube-scheduler")
	Collector             = Program{name: "otelcol-contrib", module: "collector", pkg: ".", flags: unoptimised}
	Prometheus            = Program{name: "prometheus", module: "prometheus", pkg: "github.com/prometheus/prometheus/cmd/prometheus",
		flags: withoutDiscovery}
	Promtool = Program{name: "promtool", module: "prometheus", pkg: "github.com/prometheus/prometheus/cmd/promtool",
		flags: withoutDiscovery}
	Alertmanager = Program{name: "alertmanager", module: "alertmanager",
		pkg: "github.com/prometheus/alertmanager/cmd/alertmanager", flags: unoptimised}
	KubeStateMetrics = Program{name: "kube-state-metrics", module: "kube-state-metrics",
		pkg: "k8s.io/kube-state-metrics/v2", flags: unoptimised}
	VMAlertTool = Program{name: "vmalert-tool", module: "vmalert-tool",
		pkg: "github.com/VictoriaMetrics/VictoriaMetrics/app/vmalert-tool", flags: unoptimised}
	Helm = Program{name: "helm", conda: "kubernetes-helm=4.2.0", module: "helm",
		pkg: "helm.sh/helm/v4/cmd/helm", flags: unoptimised}
	Kubectl = Program{name: "kubectl", conda: "kubernetes-client=1.34.3", module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kubectl",
		flags: unoptimised, usable: kubectlFits}
	// The module also has Jaeger 2, which is 70% more code and answers with the same query service.
	Jaeger = Program{name: "jaeger-all-in-one", module: "jaeger", pkg: "github.com/jaegertracing/jaeger/cmd/all-in-one",
		flags: unoptimised}
	Actionlint = Program{name: "actionlint", conda: "actionlint=1.7.12", module: "actionlint",
		pkg: "github.com/rhysd/actionlint/cmd/actionlint", flags: unoptimised}
)

func kubernetes(name string) Program {
	// Without the stamp, a build from the module calls itself v0.0.0, which fails a chart's kubeVersion.
	const stamp = " -X k8s.io/component-base/version."
	return Program{
		name: name, conda: "kubernetes-server=1.34.3", module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/" + name,
		flags: []string{"-ldflags=-s -w" + stamp + "gitVersion=v1.34.3" + stamp + "gitMajor=1" + stamp + "gitMinor=34"},
	}
}
