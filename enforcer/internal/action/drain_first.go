package action

import (
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// mostDrains is small, because a bad image leaves every new node unregistered.
	mostDrains = 3
	// watchLag is how long a mark that was just written may be missing from the index.
	watchLag = time.Minute
	// karpenterStart is how long a new leader may take to register the nodes that came while there was none.
	karpenterStart = 30 * time.Second
	karpenterLease = "karpenter-leader-election"
)

type drainFirst struct {
	Env
	// sent holds the marks that the index does not show yet. It needs no lock: there is one worker.
	sent map[string]sentMark
}

type sentMark struct {
	at time.Time
	// failed does not mean that nothing was written: the answer can be lost.
	failed bool
}

// unregistered is a node whose registration timeout is running.
type unregistered struct {
	lifecycle.Subject
	claim string
}

// DrainFirst returns the action that [rules.DrainFirst] calls for.
func DrainFirst(env Env) Action { return drainFirst{env, map[string]sentMark{}} }

// Workers is one, so that two nodes cannot both take the last place.
func (drainFirst) Workers() int { return 1 }

func (c drainFirst) Pending() []string {
	return c.Index.Nodes(func(n clusterstate.Node, claim clusterstate.Claim) bool {
		return claim.Name != "" || !n.Draining.IsZero()
	})
}

func (c drainFirst) Reconcile(ctx context.Context, name string) {
	node, exists := c.Index.Node(name)
	if !exists {
		return
	}
	if !node.Draining.IsZero() {
		delete(c.sent, name)
	}
	about := lifecycle.Subject{Node: name, NodeUID: string(node.UID)}
	claim, waiting := c.Index.Unregistered(node.ProviderID)
	switch {
	case !node.Draining.IsZero() && (node.Excluded != "" || node.Registered && !waiting):
		c.Path.Do(ctx, c.unmark(about, func(ctx context.Context) (*corev1.Node, error) { return c.node(ctx, name) }))
	case waiting:
		plan := rules.PlanDrain(claim.Created, c.Ledger.PodsOn(name), time.Now(), c.Settings)
		c.follow(ctx, plan, unregistered{about, claim.Name}, node.Draining)
	}
}

func (c drainFirst) follow(ctx context.Context, plan rules.DrainPlan, u unregistered, marked time.Time) {
	if len(plan.Pods) == 0 || time.Now().Before(plan.Warn) {
		return
	}
	c.Path.Do(ctx, c.warn(u, plan.Deadline))
	if marked.IsZero() {
		if time.Now().After(plan.Drain) {
			c.Path.Do(ctx, c.mark(u))
		}
		return
	}
	for _, pod := range plan.Pods {
		// A later pod tolerates the cordon, and would come straight back each time.
		if pod.Stopped().IsZero() && pod.Created.Before(marked.Add(lifecycle.Tolerance)) {
			c.Path.Do(ctx, c.evict(u, pod))
		}
	}
}

func (c drainFirst) warn(u unregistered, deadline time.Time) write.Write {
	return write.Write{Action: rules.DrainFirst, About: u.Subject, Once: true, What: "warn that the node runs workloads and is not registered",
		Confirm: func(ctx context.Context) (write.Request, error) {
			node, err := c.confirmUnregistered(ctx, u)
			if node == nil {
				return nil, err
			}
			message := fmt.Sprintf("The node runs workloads, but its NodeClaim %s is not registered. "+
				"Karpenter will terminate it, with no drain, at about %s.",
				u.claim, deadline.UTC().Format(time.RFC3339))
			about := corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}
			return c.postEvent(about, u.claim, corev1.EventTypeWarning, "NodeUnregistered", message), nil
		}}
}

func (c drainFirst) mark(u unregistered) write.Write {
	return write.Write{Action: rules.DrainFirst, About: u.Subject,
		Confirm: func(ctx context.Context) (write.Request, error) {
			others, err := c.othersDraining(ctx, u.Node)
			if err != nil {
				return nil, err
			}
			if others >= mostDrains {
				return nil, write.Refusal(fmt.Sprintf("%d other nodes are being drained", mostDrains))
			}
			node, err := c.confirmDrainable(ctx, u)
			if node == nil || metav1.HasAnnotation(node.ObjectMeta, kube.DrainFirstAnnotation) {
				return nil, err
			}
			metadata := unchanged(node)
			metadata["annotations"] = fields{kube.DrainFirstAnnotation: time.Now().UTC().Format(time.RFC3339)}
			change := fields{"metadata": metadata}
			if !node.Spec.Unschedulable { // another's cordon stays theirs
				change["spec"] = fields{"unschedulable": true}
			}
			return func(ctx context.Context) error {
				err := patch(c.Client.CoreV1().Nodes().Patch, node.Name, change)(ctx)
				c.sent[node.Name] = sentMark{at: time.Now(), failed: err != nil}
				return err
			}, nil
		}}
}

// othersDraining counts the other nodes that carry our mark.
func (c drainFirst) othersDraining(ctx context.Context, node string) (int, error) {
	others := c.Index.Nodes(func(n clusterstate.Node, claim clusterstate.Claim) bool {
		return claim.Name != "" && !n.Draining.IsZero()
	})
	for name, mark := range c.sent {
		written, err := c.isWritten(ctx, name, mark)
		if err != nil {
			return 0, err
		}
		if written {
			c.sent[name] = sentMark{at: mark.at}
			others = append(others, name)
		} else {
			delete(c.sent, name)
		}
	}
	slices.Sort(others)
	return len(slices.DeleteFunc(slices.Compact(others), func(name string) bool { return name == node })), nil
}

// isWritten reports whether a mark that was sent is on a Node, where the index has yet to show it.
func (c drainFirst) isWritten(ctx context.Context, name string, mark sentMark) (bool, error) {
	seen, exists := c.Index.Node(name)
	if !exists || !seen.Draining.IsZero() || time.Since(mark.at) > watchLag {
		return false, nil
	}
	if !mark.failed {
		return true, nil
	}
	node, err := c.node(ctx, name)
	return node != nil && hasDrainMark(node), err
}

func (c drainFirst) evict(u unregistered, pod lifecycle.Pod) write.Write {
	return write.Write{Action: rules.DrainFirst, About: u.Subject, Occasion: pod.UID, What: "evict " + pod.Key(),
		Confirm: func(ctx context.Context) (write.Request, error) {
			node, err := c.confirmDrainable(ctx, u)
			if node == nil {
				return nil, err
			}
			if !node.Spec.Unschedulable {
				return nil, write.Refusal("someone uncordoned the node")
			}
			return c.confirmEviction(ctx, pod)
		}}
}

func (c drainFirst) confirmDrainable(ctx context.Context, u unregistered) (*corev1.Node, error) {
	node, err := c.confirmUnregistered(ctx, u)
	if node != nil && node.Annotations[disruptor.DoNotDisrupt] == "true" {
		return nil, write.Refusal("the Node has " + disruptor.DoNotDisrupt)
	}
	return node, err
}

// confirmUnregistered returns the Node if Karpenter is still going to terminate it.
func (c drainFirst) confirmUnregistered(ctx context.Context, u unregistered) (*corev1.Node, error) {
	leases, err := c.Client.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, named(karpenterLease))
	if err != nil {
		return nil, err
	}
	// With no Lease, Karpenter runs without an election or outside the cluster.
	if len(leases.Items) > 0 && !slices.ContainsFunc(leases.Items, hasLeader) {
		return nil, write.Refusal("Karpenter is down: its leader Lease has expired")
	}
	if slices.ContainsFunc(leases.Items, hasNewLeader) {
		return nil, write.Refusal("Karpenter has only just started, and may yet register the node")
	}
	claim, err := c.Claim(ctx, u.claim)
	if err != nil || !clusterstate.Unregistered(claim) {
		return nil, ignoreNotFound(err)
	}
	node, err := c.nodeInScope(ctx, u.Subject)
	if node == nil || node.Spec.ProviderID != claim.Status.ProviderID {
		return nil, err
	}
	return node, nil
}

func hasLeader(lease coordinationv1.Lease) bool {
	spec := lease.Spec
	return spec.HolderIdentity != nil && *spec.HolderIdentity != "" && spec.RenewTime != nil && spec.LeaseDurationSeconds != nil &&
		time.Since(spec.RenewTime.Time) < time.Duration(*spec.LeaseDurationSeconds)*time.Second
}

func hasNewLeader(lease coordinationv1.Lease) bool {
	return lease.Spec.AcquireTime != nil && time.Since(lease.Spec.AcquireTime.Time) < karpenterStart
}

func (e Env) unmark(about lifecycle.Subject, read func(context.Context) (*corev1.Node, error)) write.Write {
	return write.Write{Action: rules.DrainFirst, About: about, Undo: true,
		What: "remove our annotation from the Node, and its cordon if that is ours",
		Confirm: func(ctx context.Context) (write.Request, error) {
			node, err := read(ctx)
			if node == nil || string(node.UID) != about.NodeUID || !hasDrainMark(node) {
				return nil, err
			}
			metadata := unchanged(node)
			metadata["annotations"] = fields{kube.DrainFirstAnnotation: nil}
			change := fields{"metadata": metadata}
			if kube.CordonIsOurs(node) {
				change["spec"] = fields{"unschedulable": nil}
			}
			return patch(e.Client.CoreV1().Nodes().Patch, node.Name, change), nil
		}}
}

func hasDrainMark(node *corev1.Node) bool {
	return metav1.HasAnnotation(node.ObjectMeta, kube.DrainFirstAnnotation) || kube.CordonIsOurs(node)
}
