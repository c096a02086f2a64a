package action

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/paged"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// cleanupRounds is how often to look again at objects that keep changing.
const cleanupRounds = 5

// sweep passes on a write that removes each of an action's marks.
type sweep struct {
	// pods lists those that can have one. The Nodes are listed once for all actions.
	pods func(Env, context.Context, func(write.Write)) error
	node func(Env, *corev1.Node, func(write.Write))
	// last is like pods, for marks that do no harm and can be very many. It may pass on several writes at once.
	last func(Env, context.Context, func(write.Write)) error
}

// sweeps has the actions that leave marks.
var sweeps = map[rules.ActionName]sweep{
	rules.HoldDaemonSets.Name:  {pods: Env.sweepGates},
	rules.DrainFirst.Name:      {node: Env.sweepCordon},
	rules.Announce.Name:        {node: Env.sweepCondition},
	rules.Surge.Name:           {pods: Env.sweepHolds},
	rules.PreStop.Name:         {last: Env.sweepPreStop},
	rules.DrainTolerating.Name: {pods: keeperSweep(rules.DrainTolerating), node: Env.sweepLeaving},
	rules.AwaitBalancers.Name:  {pods: keeperSweep(rules.AwaitBalancers)},
}

// LeavesMarks reports whether [Cleanup] has anything to do for the action.
func LeavesMarks(name rules.ActionName) bool {
	_, leaves := sweeps[name]
	return leaves
}

// Cleanup removes the marks of some actions. It reads only the cluster, and needs no controller.
type Cleanup struct {
	Client  apiclient.Interface
	Actions []rules.ActionName
	DryRun  bool
	// Report takes what became of each mark.
	Report func(lifecycle.Subject, lifecycle.Action)
}

// Run goes on past a failure, so that as little as possible is left.
func (c Cleanup) Run(ctx context.Context) error {
	return errors.Join(c.repeat(ctx, c.sweepUrgent), c.repeat(ctx, c.sweepLast))
}

// repeat sweeps again while a write has found its object changed.
func (c Cleanup) repeat(ctx context.Context, sweepAll func(context.Context, Env, func(write.Write)) error) error {
	for range cleanupRounds {
		var mutex sync.Mutex
		env := Env{Client: c.Client, Path: undoPath(slog.New(slog.DiscardHandler), func(about lifecycle.Subject, removal lifecycle.Action) {
			mutex.Lock()
			defer mutex.Unlock()
			c.Report(about, removal)
		})}
		env.Path.DryRun = c.DryRun
		results := map[lifecycle.ActionResult]int{}
		do := func(w write.Write) {
			result := env.Path.Do(ctx, w)
			mutex.Lock()
			defer mutex.Unlock()
			results[result]++
		}
		err := errors.Join(sweepAll(ctx, env, do), ctx.Err())
		if failed := results[lifecycle.ActionFailed]; failed > 0 {
			err = errors.Join(err, fmt.Errorf("%d of nodeobit's marks could not be removed", failed))
		}
		if err != nil || results[write.Conflict] == 0 {
			return err
		}
	}
	return errors.New("some objects kept changing: run it again")
}

// undoPath is for taking marks back while their action is off, which no metric counts.
func undoPath(log *slog.Logger, report func(lifecycle.Subject, lifecycle.Action)) *write.Path {
	return &write.Path{Log: log, Report: report, Writes: metric.EnforcementWrites.NewCounters(prometheus.NewRegistry())}
}

func (c Cleanup) sweepUrgent(ctx context.Context, env Env, do func(write.Write)) (err error) {
	var ofNodes []sweep
	for _, name := range rules.ActionNames() {
		if !slices.Contains(c.Actions, name) {
			continue
		}
		s := sweeps[name]
		if s.pods != nil {
			err = errors.Join(err, s.pods(env, ctx, do))
		}
		if s.node != nil {
			ofNodes = append(ofNodes, s)
		}
	}
	if len(ofNodes) == 0 {
		return err
	}
	return errors.Join(err, each(ctx, "nodes", c.Client.CoreV1().Nodes().List, metav1.ListOptions{}, func(node *corev1.Node) {
		for _, s := range ofNodes {
			s.node(env, node, do)
		}
	}))
}

func (c Cleanup) sweepLast(ctx context.Context, env Env, do func(write.Write)) (err error) {
	for name, s := range sweeps {
		if s.last != nil && slices.Contains(c.Actions, name) {
			err = errors.Join(err, s.last(env, ctx, do))
		}
	}
	return err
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

func (e Env) sweepHolds(ctx context.Context, do func(write.Write)) error {
	return each(ctx, "pods", e.Client.CoreV1().Pods(metav1.NamespaceAll).List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		if held, isHeld := clusterstate.HeldPodOf(pod); isHeld {
			do(e.handBack(held, "surge is off"))
		}
	})
}

func keeperSweep(of rules.Action) func(Env, context.Context, func(write.Write)) error {
	return func(e Env, ctx context.Context, do func(write.Write)) error {
		labelled := metav1.ListOptions{LabelSelector: kube.KeeperLabel + "=" + string(of.Name)}
		return each(ctx, "pods", e.Client.CoreV1().Pods(metav1.NamespaceAll).List, labelled, func(pod *corev1.Pod) {
			if kube.IsKeeper(pod) && pod.DeletionTimestamp == nil {
				do(e.deleteKeeper(of, clusterstate.KeeperOf(pod)))
			}
		})
	}
}

func (e Env) sweepLeaving(node *corev1.Node, do func(write.Write)) {
	if !clusterstate.LabelledAt(node).IsZero() {
		do(e.unlabel(subjectOf(node)))
	}
}

func (e Env) sweepCordon(node *corev1.Node, do func(write.Write)) {
	if hasDrainMark(node) {
		do(e.unmark(subjectOf(node), func(context.Context) (*corev1.Node, error) { return node, nil }))
	}
}

func (e Env) sweepCondition(node *corev1.Node, do func(write.Write)) {
	if kube.ConditionOf(node, kube.AnnounceCondition).Type != "" {
		do(e.clearCondition(subjectOf(node)))
	}
}

func subjectOf(node *corev1.Node) lifecycle.Subject {
	return lifecycle.Subject{Node: node.Name, NodeUID: string(node.UID)}
}

func each[L, T runtime.Object](ctx context.Context, what string, list paged.Lister[L], options metav1.ListOptions, visit func(T)) error {
	if _, err := paged.Each(ctx, list, options, visit); err != nil {
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}
