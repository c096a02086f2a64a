package action

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/surge"
)

const (
	// markTime is how long an eviction waits for its node's mark to be seen. It is half of what the API server gives the webhook.
	markTime = time.Second
	markPoll = 2 * time.Millisecond
	// explainTime is for how long after an eviction the index still shows why it was not held.
	explainTime  = 2 * time.Minute
	surgeWorkers = 8
)

type surging struct {
	Env
	started time.Time
}

// Surge returns the action that [rules.Surge] calls for.
func Surge(env Env) Action {
	env.Index.Workloads = clusterstate.NewWorkloads()
	env.Lookups.WatchNamespaces()
	env.Lookups.WatchRoom()
	return surging{env, time.Now()}
}

func (surging) Workers() int        { return surgeWorkers }
func (c surging) Pending() []string { return c.Index.Workloads.WithHolds() }

// WhyHold gives the reason for refusing the pod's eviction now; empty if there is none. It reads only memory.
func (e Env) WhyHold(pod types.NamespacedName, uid types.UID, isDryRun bool) string {
	for giveUp := time.Now().Add(markTime); ; time.Sleep(markPoll) {
		answer, until := e.Index.Workloads.Evict(pod, uid, isDryRun, e.surroundings(pod.Namespace))
		switch {
		case answer == surge.Hold:
			return "the pod is needed until a replacement is ready; it can be evicted then, or at " +
				until.UTC().Format("15:04:05 UTC") + " at the latest"
		case answer == surge.Retry:
			return "all ready pods of its Deployment are on nodes that are being drained; try again in a moment"
		case answer == surge.Pass || isDryRun || time.Now().After(giveUp):
			return ""
		}
	}
}

func (e Env) surroundings(namespace string) clusterstate.Surroundings {
	c := surge.Case{NodeOf: e.surgeNode, Paused: e.Paused(), Length: e.Settings.ForNamespace(namespace).SurgeLimit, Now: time.Now()}
	if !e.Lookups.IsProtected(namespace) {
		c.Paused = "its namespace does not have the label " + kube.ProtectLabel + "=true"
	}
	return clusterstate.Surroundings{Case: c, Room: e.Lookups}
}

func (e Env) surgeNode(name string) surge.Node {
	node, exists := e.Index.Node(name)
	n := surge.Node{Marked: node.Marked, IsDown: !exists || !node.Ready, Excluded: node.Excluded}
	if n.Marked.IsZero() {
		return n
	}
	// A cordon is no disruption before its first eviction.
	d := &lifecycle.Disruption{}
	d.ProviderID, d.CapacityType = node.ProviderID, node.CapacityType
	for _, verdict := range e.verdicts(name) {
		if verdict.NodeUID == string(node.UID) && verdict.Outcome == lifecycle.OutcomeInProgress {
			d = &verdict.Disruption
		}
	}
	n.Departure, n.IsDown = surge.DepartureOf(d), n.IsDown || !d.SilentBy.IsZero()
	return n
}

// Run puts this replica's holds on their pods, which is how the leader and the other replicas learn of them.
func (c surging) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range surgeWorkers {
		workers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case pod := <-c.Index.Workloads.Unstamped:
					c.Path.Do(ctx, c.stamp(pod))
				}
			}
		})
	}
	workers.Wait()
}

func (c surging) Reconcile(ctx context.Context, node string) {
	isCurrent := c.Current() == nil
	for _, due := range c.Index.Workloads.DueOn(node, c.surroundings) {
		// A short break in the watches must not end a hold, nor an empty index at the start.
		if !isCurrent && time.Since(due.Hold.Until) < surge.HandBackAfter {
			continue
		}
		switch due.Step {
		case surge.Surge:
			c.Path.Do(ctx, c.takeFromReplicaSet(due.HeldPod, due.Limit))
		case surge.Unblock:
			c.Path.Do(ctx, c.unblock(due.HeldPod))
		case surge.LetGo:
			c.Path.Do(ctx, c.letGo(due.HeldPod, due.Reason))
		case surge.HandBack:
			c.Path.Do(ctx, c.handBack(due.HeldPod, due.Reason))
		}
	}
	for _, verdict := range c.verdicts(node) {
		c.explainOutages(ctx, verdict)
	}
}

// explainOutages records why the last pod of a Deployment was not held. The replica that let it go wrote nothing.
func (c surging) explainOutages(ctx context.Context, verdict ledger.Verdict) {
	for _, p := range verdict.UnheldPods() {
		what := "prevent the outage of " + p.Workload().Key()
		isKnown := slices.ContainsFunc(verdict.Actions, func(a lifecycle.Action) bool { return strings.HasPrefix(a.Detail, what+" (") })
		// An earlier process has given its own reason, or the obituary has a gap.
		if isKnown || p.Evicted.Before(c.started) || p.OwnerKind != string(lifecycle.ObjectDeployment) || time.Since(p.Evicted) > explainTime {
			continue
		}
		c.Path.Do(ctx, write.Write{Action: rules.Surge, About: verdict.Subject, What: what,
			Confirm: func(context.Context) (write.Request, error) { return nil, write.Refusal(c.whyUnheld(p, verdict)) }})
	}
}

func (c surging) whyUnheld(p *lifecycle.Pod, verdict ledger.Verdict) string {
	then := c.surroundings(p.Namespace)
	then.Now, then.NodeOf = p.Evicted, func(name string) surge.Node {
		n := c.surgeNode(name)
		if name == p.Node && !wasDownAt(verdict, p.Evicted) {
			n.IsDown = false
		}
		return n
	}
	pod := surge.Pod{Node: p.Node, Grace: p.GracePeriod(), OptedOut: p.OptedOut}
	if reason := c.Index.Workloads.WhyUnprotected(types.NamespacedName{Namespace: p.Namespace, Name: p.Owner}, pod, then); reason != "" {
		return reason
	}
	return "the eviction came while nodeobit was down, paused or not reached"
}

func wasDownAt(verdict ledger.Verdict, at time.Time) bool {
	hadBegun := func(o lifecycle.Outage) bool { return !o.Start.After(at) }
	return slices.ContainsFunc(verdict.Outages, hadBegun) || lifecycle.Precedes(verdict.SilentBy, at)
}
