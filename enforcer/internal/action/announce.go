package action

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

type announce struct {
	Env
	notices *notices
}

// Announce returns the action that [rules.Announce] calls for.
func Announce(env Env) Action {
	env.Index.Owners = clusterstate.NewOwners()
	return announce{env, &notices{byNode: map[string][]*notice{}}}
}

func (announce) Workers() int { return 4 }

func (c announce) Pending() []string {
	announced := c.Index.Nodes(func(n clusterstate.Node, _ clusterstate.Claim) bool { return n.Announced != "" })
	return append(announced, c.notices.due(c.Ledger.Postpones)...)
}

func (c announce) Reconcile(ctx context.Context, name string) {
	node, exists := c.Index.Node(name)
	open := false
	var unclosed []*rules.Obituary
	for _, verdict := range c.toAnnounce(name) {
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
		unclosed = append(unclosed, verdict.Obituary)
	}
	c.tellWorkloads(ctx, name, unclosed)
	if exists && node.Announced != "" && (node.Excluded != "" || !open && c.isUndisrupted(name)) {
		c.Path.Do(ctx, c.clearCondition(lifecycle.Subject{Node: name, NodeUID: string(node.UID)}))
	}
}

// toAnnounce spares deriving a verdict that rests, unless a pod of it is new. Behind a rotation's Events, most rest by their turn.
func (c announce) toAnnounce(node string) []ledger.Verdict {
	kept := c.Ledger.Kept(lifecycle.Machine{Node: node})
	if slices.ContainsFunc(kept, func(v ledger.Verdict) bool { return v.IsOutline && !v.Closed && !c.notices.hasEveryPodOf(v.Obituary) }) {
		return c.verdicts(node)
	}
	return kept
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
