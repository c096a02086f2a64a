package action

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/paged"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// cleanupRounds is how often to look again at objects that keep changing.
const cleanupRounds = 5

// Cleanup removes the marks of some actions. It reads only the cluster, and needs no controller.
type Cleanup struct {
	Client  kubernetes.Interface
	Actions []rules.ActionName
	DryRun  bool
	// Report takes what became of each mark.
	Report func(lifecycle.Subject, lifecycle.Action)
}

// Run goes on past a failure, so that as little as possible is left.
func (c Cleanup) Run(ctx context.Context) error {
	for range cleanupRounds {
		env := Env{Client: c.Client, Path: &write.Path{
			Log: slog.New(slog.DiscardHandler), Report: c.Report, DryRun: c.DryRun,
			Writes: metric.EnforcementWrites.NewCounters(prometheus.NewRegistry()),
		}}
		results := map[lifecycle.ActionResult]int{}
		do := func(w write.Write) { results[env.Path.Do(ctx, w)]++ }
		err := errors.Join(c.cleanPods(ctx, env, do), c.cleanNodes(ctx, env, do), ctx.Err())
		if failed := results[lifecycle.ActionFailed]; failed > 0 {
			err = errors.Join(err, fmt.Errorf("%d of nodeobit's marks could not be removed", failed))
		}
		if err != nil || results[write.Conflict] == 0 {
			return err
		}
	}
	return errors.New("some objects kept changing: run it again")
}

func (c Cleanup) covers(a rules.Action) bool { return slices.Contains(c.Actions, a.Name) }

func (c Cleanup) cleanPods(ctx context.Context, env Env, do func(write.Write)) error {
	if !c.covers(rules.HoldDaemonSets) {
		return nil
	}
	unbound := metav1.ListOptions{FieldSelector: "spec.nodeName="}
	return each(ctx, "pods", c.Client.CoreV1().Pods(metav1.NamespaceAll).List, unbound, func(object *corev1.Pod) {
		pod, held := clusterstate.Held(object)
		if !held {
			return
		}
		// If the Node cannot be read, lifting the gate is the safe guess.
		if node, err := env.node(ctx, pod.Node); node == nil && err == nil {
			do(env.deleteHeld(pod))
		} else {
			do(env.liftGate(pod))
		}
	})
}

func (c Cleanup) cleanNodes(ctx context.Context, env Env, do func(write.Write)) error {
	if !c.covers(rules.DrainFirst) && !c.covers(rules.Announce) {
		return nil
	}
	return each(ctx, "nodes", c.Client.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
		about := lifecycle.Subject{Node: node.Name, NodeUID: string(node.UID)}
		if c.covers(rules.DrainFirst) && hasDrainMark(node) {
			do(env.unmark(about, func(context.Context) (*corev1.Node, error) { return node, nil }))
		}
		if c.covers(rules.Announce) && kube.ConditionOf(node, kube.AnnounceCondition).Type != "" {
			do(env.clearCondition(about))
		}
	})
}

func each[L, T runtime.Object](ctx context.Context, what string, list paged.Lister[L], options metav1.ListOptions, visit func(T)) error {
	if _, err := paged.Each(ctx, list, options, visit); err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}
