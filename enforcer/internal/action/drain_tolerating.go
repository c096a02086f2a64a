package action

import (
	"context"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

type drainTolerating struct{ keeping }

// DrainTolerating returns the action that [rules.DrainTolerating] calls for.
func DrainTolerating(env Env) Action { return drainTolerating{newKeeping(env, rules.DrainTolerating)} }

// KeepsOffLeaving reports whether a new pod of a protected namespace must be kept off the leaving nodes. It reads only memory.
func (e Env) KeepsOffLeaving(pod *corev1.Pod) bool {
	p := kube.ProfileOf(pod, time.Now())
	tolerates := p.Tolerates || p.OldTaintDiffers
	// The kubelet would reject a pod that names a labelled node.
	return p.Role == lifecycle.RoleWorkload && tolerates && !p.OptedOut && pod.Spec.NodeName == "" && e.Paused() == ""
}

func (c drainTolerating) Reconcile(ctx context.Context, name string) {
	o := c.due(name)
	if o == nil || !c.Lookups.IsAnyProtected() {
		c.release(ctx, name)
		return
	}
	plan := rules.PlanToleratingDrain(o, c.Settings, c.Lookups.IsProtected)
	node, _ := c.Index.Node(name)
	// A later pod has no affinity against the node, and would come straight back each time.
	var pods []lifecycle.Pod
	for _, p := range plan.Pods {
		if node.Labelled.IsZero() || p.Created.Before(node.Labelled.Add(lifecycle.Tolerance)) {
			pods = append(pods, p)
		}
	}
	if len(pods) > 0 && time.Now().Before(plan.Until) {
		c.keep(ctx, o, plan.Until)
	} else {
		c.release(ctx, name)
	}
	// Also with no such pod on it: it would take those of other nodes.
	if node.Labelled.IsZero() {
		c.Path.Do(ctx, c.label(o.Subject))
		return
	}
	for _, p := range pods {
		if p.Stopped().IsZero() {
			c.Path.Do(ctx, c.evict(o.Subject, p))
		}
	}
}

func (c drainTolerating) label(about lifecycle.Subject) write.Write {
	return write.Write{Action: c.action, About: about, What: "label the Node as leaving, so that new pods that tolerate its taint avoid it",
		Confirm: func(ctx context.Context) (write.Request, error) {
			node, err := c.nodeInScope(ctx, about)
			if node == nil || node.DeletionTimestamp == nil || !clusterstate.LabelledAt(node).IsZero() {
				return nil, err
			}
			return c.setLeaving(about, strconv.FormatInt(time.Now().Unix(), 10)), nil
		}}
}

// setLeaving names no resourceVersion, so that it does not lose to Karpenter. A Node's deletion cannot be taken back.
func (e Env) setLeaving(about lifecycle.Subject, value any) write.Request {
	metadata := fields{"uid": about.NodeUID, "labels": fields{kube.LeavingLabel: value}}
	return patch(e.Client.CoreV1().Nodes().Patch, about.Node, fields{"metadata": metadata})
}

func (e Env) unlabel(about lifecycle.Subject) write.Write {
	return write.Write{
		Action: rules.DrainTolerating, About: about, Undo: true, What: "remove our label from the Node", Confirm: sending(e.setLeaving(about, nil)),
	}
}

func (c drainTolerating) evict(about lifecycle.Subject, pod lifecycle.Pod) write.Write {
	return write.Write{Action: c.action, About: about, Occasion: pod.UID, What: "evict " + pod.Key(),
		Confirm: func(ctx context.Context) (write.Request, error) { return c.confirmEviction(ctx, pod) }}
}
