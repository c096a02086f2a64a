package action

import (
	"context"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// catchUp is how long a new gate is left alone: the replica that put it there may be ahead of the leader.
const catchUp = 2 * time.Second

// holdDaemonSets records and ends what the webhook began.
type holdDaemonSets struct{ Env }

// HoldDaemonSets returns the action that [rules.HoldDaemonSets] calls for.
func HoldDaemonSets(env Env) Action { return holdDaemonSets{env} }

func (holdDaemonSets) Workers() int        { return 8 }
func (c holdDaemonSets) Pending() []string { return c.Index.WithHeldPods() }

// Holds reports whether DaemonSet pods for that node are to be gated now. It reads only memory.
func (e Env) Holds(node string) bool { return e.holdIsDue(node) && e.Path.WhyNot(node) == "" }

func (e Env) holdIsDue(name string) bool {
	node, exists := e.Index.Node(name)
	return exists && node.Down && slices.ContainsFunc(e.verdicts(name), func(verdict ledger.Verdict) bool {
		return verdict.NodeUID == string(node.UID) && rules.HoldDaemonSets.Due(verdict.Obituary, e.Settings).Now &&
			node.Rebooted.Before(verdict.Outages[0].Start)
	})
}

func (c holdDaemonSets) Reconcile(ctx context.Context, node string) {
	about := lifecycle.Subject{Node: node}
	if c.holdIsDue(node) && c.Path.WhyNot(node) != "" { // to record that it is withheld, and why
		c.Path.Do(ctx, write.Write{Action: rules.HoldDaemonSets, About: about, Confirm: sending(nil)})
	}
	_, exists := c.Index.Node(node)
	for _, pod := range c.Index.HeldFor(node) {
		c.Path.Note(write.Write{Action: rules.HoldDaemonSets, About: about, What: "put a scheduling gate on " + nameOf(pod)},
			lifecycle.Refine(pod.Created, pod.FirstSeen))
		switch {
		case !exists && node != "" && c.Current() == nil:
			c.Path.Do(ctx, c.deleteHeld(pod))
		case !c.Holds(node) && time.Since(pod.FirstSeen) > catchUp:
			c.Path.Do(ctx, c.liftGate(pod))
		}
	}
}

func nameOf(pod clusterstate.Pod) string { return pod.Namespace + "/" + pod.Name }

// sending confirms a request whose own guard is all the confirmation that it needs.
func sending(request write.Request) func(context.Context) (write.Request, error) {
	return func(context.Context) (write.Request, error) { return request, nil }
}

func (e Env) liftGate(pod clusterstate.Pod) write.Write {
	return write.Write{
		Action: rules.HoldDaemonSets, About: lifecycle.Subject{Node: pod.Node}, Undo: true, What: "lift the gate of " + nameOf(pod),
		Confirm: sending(patch(e.Client.CoreV1().Pods(pod.Namespace).Patch, pod.Name, fields{
			"metadata": fields{"uid": pod.UID},
			"spec":     fields{"schedulingGates": []fields{{"name": kube.HoldGate, "$patch": "delete"}}},
		})),
	}
}

// deleteHeld is needed because a Node's deletion does not wake the DaemonSet controller.
func (e Env) deleteHeld(pod clusterstate.Pod) write.Write {
	return write.Write{
		Action: rules.HoldDaemonSets, About: lifecycle.Subject{Node: pod.Node}, Undo: true, What: "delete the held pod " + nameOf(pod),
		Confirm: func(ctx context.Context) (write.Request, error) {
			if node, err := e.node(ctx, pod.Node); node != nil || err != nil {
				return nil, err
			}
			return func(ctx context.Context) error {
				return e.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, deleteIfUnchanged(pod.UID, pod.Version))
			}, nil
		},
	}
}
