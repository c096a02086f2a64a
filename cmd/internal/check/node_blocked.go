package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/rules"
)

var nodeBlocked = Check{"node-blocked", func(s *survey) {
	said := s.karpentersReasons()
	for _, n := range s.nodes {
		wish, since, serious := wishFor(n)
		if wish == "" || s.namespace != "" {
			continue
		}
		var reasons []string
		if n.claim.DeletionTimestamp != nil || !serious || !n.hasDeadline() { // a deadline lets drift choose a node whatever its pods say
			reasons = podBlockers(n, s.now())
		}
		if n.claim.DeletionTimestamp == nil {
			reasons = append(reasons, nodeBlockers(n)...)
		}
		overdue := serious && s.now().Sub(since) > s.settings.ForPool(n.pool).DrainStall
		f := Finding{Severity: rules.Info, Object: rules.Object{Kind: string(lifecycle.ObjectNode), Name: n.name},
			Fix: "Remove what blocks it, when its owner agrees. For Karpenter's own reason: " + n.describeClaim()}
		if overdue && len(reasons) > 0 {
			f.Severity = rules.Warning
		}
		if len(reasons) == 0 && serious && n.claim.DeletionTimestamp == nil {
			reason := cmp.Or(s.whyPoolStops(n.pool), said[subject{"NodePool", n.pool}].since(since),
				said[subject{"Node", n.name}].since(since), said[subject{"NodeClaim", n.claim.Name}].since(since))
			if reason == "" && overdue {
				reason = "nothing on the node blocks it, so look at the NodePool's budgets and limits"
			}
			reasons = slices.DeleteFunc([]string{reason}, func(r string) bool { return r == "" })
		}
		if len(reasons) > 0 {
			f.Message = fmt.Sprintf("Node %s has been %s for %s, and Karpenter cannot take it: %s.", n.name, wish,
				phrase.Span(s.now().Sub(since)), phrase.SomeOf(reasons))
			s.report(f, []*node{n})
		}
	}
}}

// wishFor says why Karpenter wants the node gone. It is not serious if it would only save money.
func wishFor(n *node) (wish string, since time.Time, serious bool) {
	if deleted := n.claim.DeletionTimestamp; deleted != nil {
		return "draining", deleted.Time, true
	}
	if n.condition("DisruptionReason") != nil ||
		slices.ContainsFunc(n.object.Spec.Taints, func(t corev1.Taint) bool { return t.Key == disruptor.KarpenterTaint }) {
		return "", time.Time{}, false // it is chosen, and waits for its replacement
	}
	if c := n.condition("Drifted"); c != nil {
		return "drifted (" + c.Reason + ")", c.LastTransitionTime.Time, true
	}
	if c := n.condition("Consolidatable"); c != nil {
		return "consolidatable", c.LastTransitionTime.Time, false
	}
	return "", time.Time{}, false
}

func podBlockers(n *node, now time.Time) []string {
	var reasons []string
	for _, p := range n.pods {
		b := p.blockingBudget()
		if n.claim.DeletionTimestamp == nil {
			b = p.budgetAgainstChoice()
		}
		switch {
		case p.isProtectedAt(now) && (p.drained() || n.claim.DeletionTimestamp == nil):
			reasons = append(reasons, p.key()+" has do-not-disrupt")
		case b != nil && p.drained() && !p.ready:
			reasons = append(reasons, fmt.Sprintf("%s is not ready, and its PodDisruptionBudget %s allows no disruption", p.key(), b.Name))
		case b != nil && p.drained():
			reasons = append(reasons, fmt.Sprintf("the PodDisruptionBudget %s/%s blocks the eviction of %s", b.Namespace, b.Name, p.name))
		}
	}
	return reasons
}

func nodeBlockers(n *node) []string {
	var reasons []string
	if n.object.Annotations[disruptor.DoNotDisrupt] == "true" {
		reasons = append(reasons, "the Node has do-not-disrupt")
	}
	if n.condition("Initialized") == nil {
		reasons = append(reasons, "it is not initialized")
	}
	return reasons
}

type subject struct{ kind, name string }

// saying is one of Karpenter's Events.
type saying struct {
	text string
	at   time.Time
}

// since is empty for what was said before Karpenter wanted the node gone, such as that it was not initialized.
func (s saying) since(wished time.Time) string {
	if s.at.Before(wished) {
		return ""
	}
	return s.text
}

// karpentersReasons returns what Karpenter lately said blocks each Node, NodeClaim and NodePool.
func (s *survey) karpentersReasons() map[subject]saying {
	said := map[subject]saying{}
	for _, e := range s.cluster.blocked.present() {
		about, at := subject{e.InvolvedObject.Kind, e.InvolvedObject.Name}, lifecycle.Latest(e.LastTimestamp.Time, e.EventTime.Time)
		if s.now().Sub(at) <= rules.FreshObjection && at.After(said[about].at) && !s.isOutdated(e.Message) {
			said[about] = saying{fmt.Sprintf("Karpenter says %q", strings.TrimSpace(e.Message)), at}
		}
	}
	return said
}

// isOutdated picks the reasons that the objects would show too. An Event is quoted only when they show none.
func (s *survey) isOutdated(message string) bool {
	says := func(words string) bool { return strings.Contains(strings.ToLower(message), words) }
	return says("initialized") || says("do-not-disrupt") || says("pdb") && s.cluster.listed[string(lifecycle.ObjectBudget)]
}
