package check

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// pod is the little that the checks need, since a cluster can have 150,000.
type pod struct {
	lifecycle.Profile
	name, nodeName string
	// active is false for a pod that has finished or is terminating.
	active, pending, ready bool
	// returns is true if a new pod like it can be put on a node that is shutting down.
	returns bool
	// isDrainedByUs is true if drain-tolerating would evict it.
	isDrainedByUs bool
	// isOwn is true for nodeobit's.
	isOwn bool
	// pinnedTo is the only node that its spec lets it run on, if there is one.
	pinnedTo string
	claims   []string

	node *node
	// budgets select it: at most [budgetsKept] of them, in order of name.
	budgets []*policyv1.PodDisruptionBudget
}

func podOf(p *corev1.Pod, now time.Time) *pod {
	return &pod{
		Profile: kube.ProfileOf(p, now), name: p.Name, nodeName: p.Spec.NodeName,
		active:  p.DeletionTimestamp == nil && !kube.HasEnded(p),
		pending: p.Status.Phase == corev1.PodPending,
		ready: slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}),
		returns: slices.ContainsFunc(p.Spec.Tolerations, toleratesNotReady),
		claims:  kube.ClaimsOf(&p.Spec), isOwn: kube.IsOwn(p), pinnedTo: kube.PinnedTo(p),
	}
}

// The toleration of not-ready that every pod is given has the effect NoExecute, and does not count.
func toleratesNotReady(t corev1.Toleration) bool {
	return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
		(t.Key == corev1.TaintNodeNotReady || t.Key == "" && t.Operator == corev1.TolerationOpExists)
}

func (p *pod) key() string { return p.Namespace + "/" + p.name }

// workload is the pod's controller, or the pod itself if it has none.
func (p *pod) workload() lifecycle.Workload {
	if p.Owner == "" {
		return lifecycle.Workload{Namespace: p.Namespace, Kind: string(lifecycle.ObjectPod), Name: p.name}
	}
	return p.Workload()
}

// skipped reports whether the node's drain leaves the pod running.
func (p *pod) skipped() bool {
	return p.Tolerates && p.node.karpenter && !p.isDrainedByUs
}

// drained reports whether the node's drain has to see the pod leave.
func (p *pod) drained() bool {
	return !p.skipped() && (p.Role == lifecycle.RoleWorkload || p.Role == lifecycle.RoleDaemonSet && p.node.karpenter)
}

// blockingBudget returns a budget that would refuse the pod's eviction now, or nil.
func (p *pod) blockingBudget() *policyv1.PodDisruptionBudget {
	switch {
	case p.pending || len(p.budgets) == 0:
		return nil
	case len(p.budgets) > 1: // the eviction API refuses whatever they allow
		return p.budgets[0]
	}
	b := p.budgets[0]
	spare := b.Status.CurrentHealthy >= b.Status.DesiredHealthy && b.Status.DesiredHealthy > 0
	if b.Status.DisruptionsAllowed > 0 || !p.ready && (spare || kube.LetsUnreadyGo(b)) {
		return nil
	}
	return b
}

// budgetAgainstChoice returns a budget for which Karpenter does not choose the pod's node, or nil. Unlike the eviction
// API, it lets an unready pod go only if the budget says AlwaysAllow.
func (p *pod) budgetAgainstChoice() *policyv1.PodDisruptionBudget {
	if len(p.budgets) == 0 {
		return nil
	}
	b := p.budgets[0]
	if len(p.budgets) > 1 || b.Status.DisruptionsAllowed <= 0 && (p.ready || !kube.LetsUnreadyGo(b)) {
		return b
	}
	return nil
}

// group is some pods of one workload.
type group struct {
	rules.Object
	pods []*pod
}

// groupsOf returns the matching pods by workload, in name order.
func groupsOf(pods []*pod, match func(*pod) bool) []group {
	byWorkload := map[lifecycle.Workload][]*pod{}
	for _, p := range pods {
		if match(p) {
			byWorkload[p.workload()] = append(byWorkload[p.workload()], p)
		}
	}
	var groups []group
	for _, w := range slices.SortedFunc(maps.Keys(byWorkload), lifecycle.Workload.Compare) {
		groups = append(groups, group{rules.Object{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}, byWorkload[w]})
	}
	return groups
}

func nodesOf(pods []*pod) []*node {
	nodes := make([]*node, len(pods))
	for i, p := range pods {
		nodes[i] = p.node
	}
	return nodes
}
