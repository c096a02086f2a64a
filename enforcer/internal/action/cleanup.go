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

// sweep finds one action's marks in the cluster, and passes on a write that removes each.
type sweep func(Env, context.Context, func(write.Write)) error

// sweeps has the actions that leave marks.
var sweeps = map[rules.ActionName]sweep{
	rules.HoldDaemonSets.Name: Env.sweepGates,
	rules.DrainFirst.Name:     Env.sweepCordons,
	rules.Announce.Name:       Env.sweepConditions,
}

// LeavesMarks reports whether [Cleanup] has anything to do for the action.
func LeavesMarks(name rules.ActionName) bool { return sweeps[name] != nil }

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
		var err error
		for _, a := range rules.Actions() {
			if LeavesMarks(a.Name) && slices.Contains(c.Actions, a.Name) {
				err = errors.Join(err, sweeps[a.Name](env, ctx, do))
			}
		}
		err = errors.Join(err, ctx.Err())
		if failed := results[lifecycle.ActionFailed]; failed > 0 {
			err = errors.Join(err, fmt.Errorf("%d of nodeobit's marks could not be removed", failed))
		}
		if err != nil || results[write.Conflict] == 0 {
			return err
		}
	}
	return errors.New("some objects kept changing: run it again")
}

func (e Env) sweepGates(ctx context.Context, do func(write.Write)) error {
	unbound := metav1.ListOptions{FieldSelector: "spec.nodeName="}
	return each(ctx, "pods", e.Client.CoreV1().Pods(metav1.NamespaceAll).List, unbound, func(object *corev1.Pod) {
		pod, held := clusterstate.Held(object)
		if !held {
			return
		}
		// If the Node cannot be read, lifting the gate is the safe guess.
		if node, err := e.node(ctx, pod.Node); node == nil && err == nil {
			do(e.deleteHeld(pod))
		} else {
			do(e.liftGate(pod))
		}
	})
}

func (e Env) sweepCordons(ctx context.Context, do func(write.Write)) error {
	return e.eachNode(ctx, func(node *corev1.Node, about lifecycle.Subject) {
		if hasDrainMark(node) {
			do(e.unmark(about, func(context.Context) (*corev1.Node, error) { return node, nil }))
		}
	})
}

func (e Env) sweepConditions(ctx context.Context, do func(write.Write)) error {
	return e.eachNode(ctx, func(node *corev1.Node, about lifecycle.Subject) {
		if kube.ConditionOf(node, kube.AnnounceCondition).Type != "" {
			do(e.clearCondition(about))
		}
	})
}

func (e Env) eachNode(ctx context.Context, visit func(*corev1.Node, lifecycle.Subject)) error {
	return each(ctx, "nodes", e.Client.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
		visit(node, lifecycle.Subject{Node: node.Name, NodeUID: string(node.UID)})
	})
}

func each[L, T runtime.Object](ctx context.Context, what string, list paged.Lister[L], options metav1.ListOptions, visit func(T)) error {
	if _, err := paged.Each(ctx, list, options, visit); err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}
