package action

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

type announce struct{ Env }

// Announce returns the action that [rules.Announce] calls for.
func Announce(env Env) Action { return announce{env} }

func (announce) Workers() int { return 4 }

func (c announce) Pending() []string {
	return c.Index.Nodes(func(n clusterstate.Node, _ clusterstate.Claim) bool { return n.Announced != "" })
}

func (c announce) Reconcile(ctx context.Context, name string) {
	node, exists := c.Index.Node(name)
	open := false
	for _, verdict := range c.verdicts(name) {
		due := rules.Announce.Due(verdict.Obituary, c.Settings).Now && exists && verdict.NodeUID == string(node.UID)
		for _, harm := range verdict.Harms {
			if verdict.Pinned {
				c.Path.Do(ctx, c.tellTeam(verdict.Obituary, harm))
			}
		}
		// A closed one lingers, and a new leader would tell its workloads again.
		if open = open || due; !verdict.Pinned || verdict.Closed {
			continue
		}
		if due {
			c.Path.Do(ctx, c.setCondition(verdict.Obituary))
		}
		for _, pod := range verdict.Displaced() {
			c.Path.Do(ctx, c.tellWorkload(verdict.Obituary, *pod))
		}
	}
	if exists && node.Announced != "" && (node.Excluded != "" || !open && c.isUndisrupted(name)) {
		c.Path.Do(ctx, c.clearCondition(lifecycle.Subject{Node: name, NodeUID: string(node.UID)}))
	}
}

// isUndisrupted asks the evidence itself: just after a start, the ledger has yet to judge it.
func (c announce) isUndisrupted(node string) bool {
	return c.Current() == nil && !c.Ledger.InProgress(lifecycle.Machine{Node: node})
}

// setCondition patches one item of the list and names no resourceVersion, so it neither loses to
// Karpenter or the kubelet nor overwrites them.
func (c announce) setCondition(o *rules.Obituary) write.Write {
	message, about := o.Announcement(), lifecycle.Subject{Node: o.Node, NodeUID: o.NodeUID}
	return write.Write{Action: rules.Announce, About: about, Occasion: message, Once: true,
		Confirm: func(ctx context.Context) (write.Request, error) {
			node, err := c.nodeInScope(ctx, about)
			if node == nil || kube.ConditionOf(node, kube.AnnounceCondition).Message == message {
				return nil, err
			}
			return c.patchCondition(node, corev1.NodeCondition{
				Type: kube.AnnounceCondition, Status: corev1.ConditionTrue, Reason: reasonOf(o.Cause), Message: message,
				LastTransitionTime: metav1.NewTime(o.Start), LastHeartbeatTime: metav1.Now(),
			}), nil
		}}
}

func (e Env) clearCondition(about lifecycle.Subject) write.Write {
	return write.Write{Action: rules.Announce, About: about, Undo: true, What: "remove the condition from the Node",
		Confirm: sending(e.patchCondition(&metav1.ObjectMeta{Name: about.Node, UID: types.UID(about.NodeUID)},
			fields{"type": kube.AnnounceCondition, "$patch": "delete"}))}
}

func (e Env) patchCondition(node metav1.Object, condition any) write.Request {
	return patch(e.Client.CoreV1().Nodes().Patch, node.GetName(),
		fields{"metadata": fields{"uid": node.GetUID()}, "status": fields{"conditions": []any{condition}}}, "status")
}

// reasonOf writes a cause as Kubernetes writes reasons: spot-interruption is SpotInterruption.
func reasonOf(cause lifecycle.Cause) string {
	var reason strings.Builder
	for _, word := range strings.FieldsFunc(string(cause), func(r rune) bool { return r == '-' }) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()
}

func (c announce) tellWorkload(o *rules.Obituary, pod lifecycle.Pod) write.Write {
	target := pod.Key()
	read, apiVersion := c.workloadReader(pod.OwnerKind, pod.Namespace)
	if read != nil {
		target = pod.OwnerKind + "/" + pod.Namespace + "/" + pod.Owner
	}
	return write.Write{
		Action: rules.Announce, About: lifecycle.Subject{Node: o.Node, NodeUID: o.NodeUID}, Occasion: o.TraceID, Target: target, Once: true,
		What: "give the cause in an Event on each displaced workload",
		Confirm: func(ctx context.Context) (write.Request, error) {
			about := corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: types.UID(pod.UID)}
			if read != nil {
				// kubectl describe shows only the Events that have the object's UID.
				if owner, err := read(ctx, pod.Owner); err == nil {
					about = corev1.ObjectReference{
						APIVersion: apiVersion, Kind: pod.OwnerKind, Namespace: pod.Namespace, Name: pod.Owner, UID: owner.GetUID(),
					}
				} else if ignoreNotFound(err) != nil { // other API groups have kinds of these names too
					return nil, err
				}
			}
			kind := corev1.EventTypeWarning
			if o.Planned {
				kind = corev1.EventTypeNormal
			}
			return c.postEvent(about, o.TraceID, kind, "NodeDisrupted", o.Announcement()), nil
		},
	}
}

type objectReader func(ctx context.Context, name string) (metav1.Object, error)

// workloadReader is nil for an owner of a kind that we have no permission to read.
func (c announce) workloadReader(kind, namespace string) (read objectReader, apiVersion string) {
	switch kind {
	case "Deployment":
		return readerOf(c.Client.AppsV1().Deployments(namespace).Get), "apps/v1"
	case "ReplicaSet":
		return readerOf(c.Client.AppsV1().ReplicaSets(namespace).Get), "apps/v1"
	case "StatefulSet":
		return readerOf(c.Client.AppsV1().StatefulSets(namespace).Get), "apps/v1"
	case "Job":
		return readerOf(c.Client.BatchV1().Jobs(namespace).Get), "batch/v1"
	}
	return nil, ""
}

func readerOf[T metav1.Object](get func(context.Context, string, metav1.GetOptions) (T, error)) objectReader {
	return func(ctx context.Context, name string) (metav1.Object, error) {
		return get(ctx, name, metav1.GetOptions{})
	}
}
