package action

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fieldselector "k8s.io/apimachinery/pkg/fields"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// cachedReadTime is under the 3 seconds after which an API server whose cache lags scans every pod in etcd
// instead. One such scan for each node of a rotation would bring it down.
const cachedReadTime = 2500 * time.Millisecond

type releaseNode struct{ Env }

// ReleaseNode returns the action that [rules.ReleaseNode] calls for.
func ReleaseNode(env Env) Action { return releaseNode{env} }

// Workers are many, since the kubelet's shutdown follows the terminate call by about 2 seconds.
func (releaseNode) Workers() int      { return 32 }
func (releaseNode) Pending() []string { return nil }

func (c releaseNode) Reconcile(ctx context.Context, node string) {
	for _, verdict := range c.verdicts(node) {
		if rules.ReleaseNode.Due(verdict.Obituary, c.Settings).Now {
			c.Path.Do(ctx, write.Write{Action: rules.ReleaseNode, About: verdict.Subject, Once: true,
				Confirm: func(ctx context.Context) (write.Request, error) { return c.confirm(ctx, verdict.Obituary) }})
		}
	}
}

// confirm trusts no watch but that of volumes, which cannot be listed by node: each runs at its own
// pace. The Node is read last, since its resourceVersion guards the patch.
func (c releaseNode) confirm(ctx context.Context, o *rules.Obituary) (write.Request, error) {
	about := o.Subject
	if c.Ledger.HasAttachments(about.Node) {
		return nil, write.Refusal("a VolumeAttachment still names the node")
	}
	claim, err := c.Claim(ctx, about.Claim)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	if err := c.confirmEmpty(ctx, about.Node); err != nil {
		return nil, err
	}
	node, err := c.nodeInScope(ctx, about)
	if node == nil || !slices.Contains(node.Finalizers, disruptor.KarpenterFinalizer) {
		return nil, err
	}
	if reason := whyNotRelease(o, node, claim); reason != "" {
		return nil, write.Refusal(reason)
	}
	metadata := unchanged(node)
	metadata["$deleteFromPrimitiveList/finalizers"] = []string{disruptor.KarpenterFinalizer}
	return patch(c.Client.CoreV1().Nodes().Patch, node.Name, fields{"metadata": metadata}), nil
}

func (c releaseNode) confirmEmpty(ctx context.Context, node string) error {
	ctx, cancel := context.WithTimeout(ctx, cachedReadTime)
	defer cancel()
	pods, err := c.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx,
		metav1.ListOptions{FieldSelector: fieldselector.OneTermEqualSelector("spec.nodeName", node).String()})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if !kube.HasEnded(pod) && rules.BlocksRelease(kube.ProfileOf(pod, time.Now())) {
			return write.Refusal("a pod has not finished")
		}
	}
	return nil
}

func whyNotRelease(o *rules.Obituary, node *corev1.Node, claim *kube.NodeClaim) string {
	conditions := claim.Status.Conditions
	unfinished := func(kind string) bool { // Karpenter before 1.6 has neither
		c := meta.FindStatusCondition(conditions, kind)
		return c != nil && c.Status != metav1.ConditionTrue
	}
	seenDown := len(o.Outages) > 0 && o.Outages[len(o.Outages)-1].End.IsZero()
	switch {
	case node.Spec.ProviderID == "" || node.Spec.ProviderID != claim.Status.ProviderID:
		return "the NodeClaim is another instance's"
	case node.DeletionTimestamp == nil || claim.DeletionTimestamp == nil:
		return "the Node and its NodeClaim are not both being deleted"
	case !meta.IsStatusConditionTrue(conditions, "InstanceTerminating"):
		return "the terminate call was not accepted"
	case unfinished("Drained"):
		return "the drain has not finished"
	case unfinished("VolumesDetached") || len(node.Status.VolumesAttached) > 0:
		return "volumes are not detached"
	case kube.ConditionOf(node, corev1.NodeReady).Status != corev1.ConditionTrue && !seenDown:
		return "the node is down, and it is not yet known since when"
	}
	return ""
}
