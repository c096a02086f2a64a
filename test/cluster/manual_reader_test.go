package cluster_test

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// These commands run until Ctrl-C. Each is given until it has printed this.
var endless = map[string]*regexp.Regexp{
	"nodeobit ui":     regexp.MustCompile(`http://127\.0\.0\.1:\d+/`),
	"nodeobit run":    regexp.MustCompile(`"msg":"started"`),
	"nodeobit record": regexp.MustCompile(`(?i)recording`),
}

// reader types the manual's commands into a shell, in a folder that looks like a clone.
type reader struct {
	*clinic
	folder, bin string
	// user is whose kubeconfig the shell has.
	user string
	// aliases turns generated names into those of the manual.
	aliases []string
	// before has what must happen before the next command that starts with the key.
	before map[string]func()
	typed  map[string]bool
	// running is the version of the Deployment that the controller was started from.
	running int64
}

func newReader(k *clinic) *reader {
	t := k.t
	r := &reader{clinic: k, folder: t.TempDir(), bin: t.TempDir(), user: rig.AdminUser, before: map[string]func(){}, typed: map[string]bool{}}
	for name, path := range map[string]string{
		"nodeobit": programs.Nodeobit(t), "helm": programs.Helm.Path(t), "kubectl": programs.Kubectl.Path(t),
	} {
		require.NoError(t, os.Symlink(path, filepath.Join(r.bin, name)))
	}
	for _, name := range []string{"deploy", "test"} {
		require.NoError(t, os.Symlink(filepath.Join(programs.Root(t), name), filepath.Join(r.folder, name)))
	}
	return r
}

func (r *reader) follow(name string) {
	r.t.Helper()
	page := readManualPage(r.t, name)
	require.NotEmpty(r.t, page.examples, name)
	for file, content := range page.files {
		require.NoError(r.t, os.WriteFile(filepath.Join(r.folder, file), []byte(content), 0o600))
	}
	for _, e := range page.examples {
		if name == "README.md" && r.typed[e.command] { // it repeats the task pages
			continue
		}
		for start, prepare := range r.before {
			if strings.HasPrefix(e.command, start) {
				delete(r.before, start)
				prepare()
			}
		}
		r.t.Logf("%s: %s", name, e.command)
		e.assertShown(r.t, strings.NewReplacer(r.aliases...).Replace(r.enter(e.command)))
		r.typed[e.command] = true
	}
	r.typed[name] = true
	require.Empty(r.t, r.before, "%s no longer has these commands", name)
}

// enter runs a command, which must succeed, and returns what it printed.
func (r *reader) enter(command string) string {
	r.t.Helper()
	spec := process.Spec{Path: "/bin/sh", Args: []string{"-c", "exec " + command}, Dir: r.folder, Env: []string{
		"PATH=" + r.bin + string(os.PathListSeparator) + os.Getenv("PATH"), "KUBECONFIG=" + r.c.Kubeconfig(r.user),
	}}
	words := strings.Fields(command)
	if words[0] == "go" || words[0] == "make" {
		// make only prints its recipes: one of them is this test, and another needs a registry.
		spec.Dir, spec.Env = programs.Root(r.t), append(os.Environ(), "GOBIN="+r.t.TempDir(), "MAKEFLAGS=n")
	}
	shell := process.Start(r.t, spec)
	started := endless[strings.Join(words[:2], " ")]
	wait.Until(r.t, command, func() bool {
		if words[0] == "helm" {
			r.runPods()
		}
		return !shell.Running() || started != nil && started.MatchString(shell.Stdout()+shell.Stderr())
	})
	if started != nil {
		require.True(r.t, shell.Running(), "%s\n%s", command, shell.Stderr())
		shell.Signal(syscall.SIGINT)
	}
	require.Zero(r.t, shell.Wait(), "%s\n%s%s", command, shell.Stdout(), shell.Stderr())
	if words[0] == "helm" {
		r.runPods()
	}
	return shell.Stdout()
}

// runPods stands in for the container runtime. One process runs as the Deployment says, and the hooks run once it does.
func (r *reader) runPods() {
	deployment := &appsv1.Deployment{ObjectMeta: chartObject("nodeobit")}
	installed := r.c.Get(deployment)
	if deployment.Generation != r.running {
		if r.controller != nil {
			require.Zero(r.t, r.controller.Stop())
		}
		r.controller, r.running = nil, deployment.Generation
		if installed {
			r.startController()
		}
	}
	for _, pod := range r.pods("controller") {
		r.network.Route(net.JoinHostPort(pod.Status.PodIP, "8080"), r.metrics)
	}
	r.runHooks()
}

func (r *reader) startController() {
	service := &corev1.Service{ObjectMeta: chartObject("nodeobit")}
	require.True(r.t, r.c.Get(service))
	webhook := net.JoinHostPort(service.Spec.ClusterIP, "9443")
	r.network.Route(webhook, webhook)
	spec := r.outside(r.chartRelease.controller())
	spec.Args = append(spec.Args, "--settle", "1s")
	r.controller = process.Start(r.t, spec)
	wait.Until(r.t, "nodeobit to lead", func() bool { return strings.Contains(r.controller.Stderr(), `"msg":"took the lead"`) })
}

// outside replaces the Services' names, which a process outside the cluster cannot resolve.
func (r *reader) outside(spec process.Spec) process.Spec {
	addresses := strings.NewReplacer("http://collector.monitoring:4318", "http://"+r.spans.HTTPAddress,
		"http://kube-prometheus-stack-alertmanager.monitoring:9093", r.alertmanager.URL)
	for _, list := range [][]string{spec.Args, spec.Env} {
		for i := range list {
			list[i] = addresses.Replace(list[i])
		}
	}
	return spec
}

func (r *reader) runHooks() {
	for _, pod := range r.pods("cleanup") {
		if !slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodRunning}, pod.Status.Phase) {
			continue
		}
		result := process.Run(r.t, r.outside(r.container(pod.Spec)))
		require.Zero(r.t, result.ExitCode, result.Stdout+result.Stderr)
		require.NoError(r.t, r.c.Client.Status().Patch(r.t.Context(), &pod, mergePatch(`{"status": {"phase": "Succeeded"}}`)))
	}
}
