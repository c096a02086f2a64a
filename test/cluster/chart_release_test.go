package cluster_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// chartRelease drives Helm, and stands in for the container runtime: it runs a pod's container as a local process.
type chartRelease struct {
	t *testing.T
	c *rig.Cluster
	// metrics is where the controller serves them, whichever values it runs with.
	metrics string
}

func chartObject(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: helm.Name, Name: name}
}

func chartAccount(name string) string { return "system:serviceaccount:" + helm.Name + ":" + name }

// helm runs a command to its end, with any hook that it waits for.
func (r chartRelease) helm(spec process.Spec) {
	r.t.Helper()
	spec.Args = append(spec.Args, "--kubeconfig", r.c.Kubeconfig(rig.AdminUser))
	command := process.Start(r.t, spec)
	wait.Until(r.t, "helm "+spec.Args[0], func() bool {
		for _, pod := range r.pods("cleanup") {
			if pod.Status.Phase == corev1.PodPending {
				result := process.Run(r.t, r.container(pod.Spec))
				require.Zero(r.t, result.ExitCode, result.Stdout+result.Stderr)
				require.NoError(r.t,
					r.c.Client.Status().Patch(context.Background(), &pod, mergePatch(`{"status": {"phase": "Succeeded"}}`)))
			}
		}
		return !command.Running()
	})
	require.Zero(r.t, command.Wait(), command.Stderr())
	assert.NotContains(r.t, command.Stderr(), "PodSecurity")
}

func mergePatch(text string) client.Patch {
	return client.RawPatch("application/merge-patch+json", []byte(text))
}

func (r chartRelease) pods(component string) []corev1.Pod {
	var pods corev1.PodList
	r.c.List(&pods, client.InNamespace(helm.Name), client.MatchingLabels{"app.kubernetes.io/component": component})
	return pods.Items
}

// start runs the Deployment's container as it now stands, with only its listening addresses changed.
func (r chartRelease) start() *process.Process {
	r.t.Helper()
	return process.Start(r.t, r.controller())
}

func (r chartRelease) controller() process.Spec {
	r.t.Helper()
	deployment, service := &appsv1.Deployment{ObjectMeta: chartObject("nodeobit")}, &corev1.Service{ObjectMeta: chartObject("nodeobit")}
	require.True(r.t, r.c.Get(deployment) && r.c.Get(service))
	spec, probes := r.container(deployment.Spec.Template.Spec), process.FreeAddress(r.t)
	for i, arg := range spec.Args {
		if port, ok := strings.CutPrefix(arg, "--webhook-address=:"); ok {
			require.True(r.t, net.ParseIP(service.Spec.ClusterIP).IsLoopback())
			spec.Args[i] = "--webhook-address=" + net.JoinHostPort(service.Spec.ClusterIP, port)
		}
	}
	spec.Args = append(spec.Args, "--metrics-address", r.metrics, "--probe-address", probes)
	container := deployment.Spec.Template.Spec.Containers[0]
	spec.Ready = func() bool {
		return process.HTTPReady("http://"+probes+container.ReadinessProbe.HTTPGet.Path)() &&
			process.HTTPReady("http://"+probes+container.LivenessProbe.HTTPGet.Path)()
	}
	return spec
}

// container has the pod's arguments, environment, files and ServiceAccount.
func (r chartRelease) container(pod corev1.PodSpec) process.Spec {
	r.t.Helper()
	container := pod.Containers[0]
	spec := process.Spec{
		Path: programs.Nodeobit(r.t), Args: slices.Clone(container.Args),
		Env: []string{"KUBECONFIG=" + r.c.ServiceAccountKubeconfig(helm.Name, pod.ServiceAccountName)},
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			spec.Env = append(spec.Env, variable.Name+"="+variable.Value)
		} else if from := variable.ValueFrom.SecretKeyRef; from != nil {
			spec.Env = append(spec.Env, variable.Name+"="+string(r.secret(from.Name)[from.Key]))
		}
	}
	for _, mount := range container.VolumeMounts {
		dir := r.mount(pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })])
		for i, arg := range spec.Args {
			spec.Args[i] = strings.Replace(arg, mount.MountPath, dir, 1)
		}
	}
	return spec
}

func (r chartRelease) secret(name string) map[string][]byte {
	secret := &corev1.Secret{ObjectMeta: chartObject(name)}
	require.True(r.t, r.c.Get(secret), name)
	return secret.Data
}

func (r chartRelease) mount(volume corev1.Volume) (dir string) {
	files := map[string][]byte{}
	if volume.Secret != nil {
		files = r.secret(volume.Secret.SecretName)
	} else {
		config := &corev1.ConfigMap{ObjectMeta: chartObject(volume.ConfigMap.Name)}
		require.True(r.t, r.c.Get(config))
		for name, text := range config.Data {
			files[name] = []byte(text)
		}
	}
	dir = r.t.TempDir()
	for name, content := range files {
		require.NoError(r.t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}

// assertNothingRefused looks for RBAC's refusals, and for the admission policy's, which say that the object is invalid.
func (r chartRelease) assertNothingRefused(account string) {
	r.t.Helper()
	requests := r.c.Requests(chartAccount(account))
	assert.NotEmpty(r.t, requests, account)
	for _, request := range requests {
		assert.NotContains(r.t, []int{http.StatusForbidden, http.StatusUnprocessableEntity}, request.ResponseStatus.Code, "%s: %s %s",
			account, request.Verb, request.RequestURI)
	}
}

// written names the controller's writes that succeeded, such as "patch nodes/status".
func (r chartRelease) written() (writes []string) {
	for _, request := range r.c.Writes(chartAccount("nodeobit")) {
		if ref := request.ObjectRef; request.ResponseStatus.Code < http.StatusMultipleChoices {
			writes = append(writes, request.Verb+" "+strings.TrimSuffix(ref.Resource+"/"+ref.Subresource, "/"))
		}
	}
	slices.Sort(writes)
	return slices.Compact(writes)
}
