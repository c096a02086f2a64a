package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// hasSleep is the first Kubernetes that has the preStop sleep on. An older API server would refuse the pod.
var hasSleep = version.MajorMinor(1, 30)

// preStop has nothing to reconcile: its webhook route does all of it.
type preStop struct{ Env }

// PreStop returns the action that [rules.PreStop] calls for.
func PreStop(env Env) Action {
	env.Lookups.WatchServices()
	return preStop{env}
}

func (preStop) Workers() int                      { return 1 }
func (preStop) Pending() []string                 { return nil }
func (preStop) Reconcile(context.Context, string) {}

func (c preStop) Check(context.Context) error {
	server, err := c.Client.Discovery().ServerVersion()
	if err != nil {
		return fmt.Errorf("asking for the version of Kubernetes: %w", err)
	}
	if v, err := version.ParseGeneric(server.GitVersion); err != nil || v.LessThan(hasSleep) {
		return fmt.Errorf("it needs Kubernetes %s or later, and the API server is %s", hasSleep, server.GitVersion)
	}
	return nil
}

// SleepFor is the preStop sleep that a new pod of a protected namespace should have. It reads only memory.
func (e Env) SleepFor(pod *corev1.Pod) time.Duration {
	profile := kube.ProfileOf(pod, time.Now())
	if profile.Role == lifecycle.RoleStatic || profile.Completes || kube.IsUnprotected(pod) || e.Paused() != "" {
		return 0
	}
	// A readiness probe stands in for a Service that is created just after the first pods, as in one kubectl apply.
	if !kube.TellsReadiness(&pod.Spec) && !e.Lookups.IsSelected(pod) {
		return 0
	}
	return e.Settings.ForNamespace(pod.Namespace).PreStopSleep
}

// sweepPreStop removes the annotation. The sleep is in the pod's spec, which cannot be changed.
func (e Env) sweepPreStop(ctx context.Context, do func(write.Write)) error {
	const atOnce = 8
	var removing errgroup.Group
	removing.SetLimit(atOnce)
	err := each(ctx, "pods", e.Client.CoreV1().Pods(metav1.NamespaceAll).List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		if !metav1.HasAnnotation(pod.ObjectMeta, kube.PreStopAnnotation) {
			return
		}
		change := fields{"metadata": fields{"uid": pod.UID, "annotations": fields{kube.PreStopAnnotation: nil}}}
		w := write.Write{
			Action: rules.PreStop, About: lifecycle.Subject{Node: pod.Spec.NodeName}, Undo: true,
			What:    "remove the annotation from " + pod.Namespace + "/" + pod.Name + ", which keeps its sleep until it is replaced",
			Confirm: sending(patch(e.Client.CoreV1().Pods(pod.Namespace).Patch, pod.Name, change)),
		}
		removing.Go(func() error {
			do(w)
			return nil
		})
	})
	return errors.Join(err, removing.Wait())
}
