package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

// nodePool is the few fields of Karpenter's NodePool that the checks read.
type nodePool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Disruption struct{ Budgets []poolBudget }
		Limits     corev1.ResourceList
	}
	Status struct{ Resources corev1.ResourceList }
}

type poolBudget struct {
	Nodes, Schedule, Duration string
	// Reasons is empty for all of them.
	Reasons []string
}

func (b poolBudget) allowsNone() bool {
	number := strings.TrimSuffix(b.Nodes, "%")
	return number != "" && strings.Trim(number, "0") == ""
}

func (b poolBudget) stopsDrift() bool {
	return b.allowsNone() && b.Schedule == "" && (len(b.Reasons) == 0 || slices.Contains(b.Reasons, "Drifted"))
}

var poolBlocked = Check{"pool-blocked", func(s *survey) {
	byPool := map[string][]*node{}
	for _, n := range s.nodes {
		if s.cluster.pools[n.pool] != nil {
			byPool[n.pool] = append(byPool[n.pool], n)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPool)) {
		pool, nodes := s.cluster.pools[name], byPool[name]
		drifted := len(slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.condition("Drifted") == nil }))
		for _, b := range pool.Spec.Disruption.Budgets {
			if b.allowsNone() {
				s.report(zeroBudget(pool, b, drifted), nodes)
			}
		}
		if f, isFull := atLimit(pool, len(nodes), drifted); isFull {
			s.report(f, nodes)
		}
	}
}}

func (p *nodePool) object() rules.Object { return rules.Object{Kind: "NodePool", Name: p.Name} }

func zeroBudget(pool *nodePool, b poolBudget, drifted int) Finding {
	f := Finding{Severity: rules.Info, Object: pool.object(), Fix: "If that is not meant, raise the budget in its spec.disruption.budgets."}
	what := "for drift, emptiness or consolidation"
	if len(b.Reasons) > 0 {
		what = "that is " + strings.Join(b.Reasons, " or ")
	}
	f.Message = "NodePool " + pool.Name + " has a disruption budget of 0, so Karpenter will replace or remove no node " + what
	if b.Schedule != "" {
		f.Message += fmt.Sprintf(", for %s from each %q", b.Duration, b.Schedule)
	}
	f.Message += "."
	if b.stopsDrift() && drifted > 0 {
		f.Severity = rules.Warning
		f.Message += " It has " + phrase.Count(drifted, "drifted node") + "."
	}
	return f
}

// atLimit is a warning unless a smaller node may still fit and none has to be replaced.
func atLimit(pool *nodePool, nodes, drifted int) (Finding, bool) {
	var found Finding
	for _, name := range slices.Sorted(maps.Keys(pool.Spec.Limits)) {
		limit, used := pool.Spec.Limits[name], pool.Status.Resources[name]
		left, each := limit.AsApproximateFloat64()-used.AsApproximateFloat64(), used.AsApproximateFloat64()/float64(nodes)
		if each == 0 || left >= each || found.Severity == rules.Warning {
			continue
		}
		found = Finding{
			Severity: rules.Info, Object: pool.object(), Fix: "Raise its spec.limits by at least one node.",
			Message: fmt.Sprintf("NodePool %s uses %s of its limit of %s %s, so it cannot launch another node like its others. "+
				"A drifted node is not replaced, and the pods of a node that goes may stay Pending.", pool.Name, &used, &limit, name),
		}
		if left <= 0 || drifted > 0 {
			found.Severity = rules.Warning
		}
	}
	return found, found.Severity != ""
}

// whyPoolStops says why the pool replaces no drifted node; empty if it is not known to.
func (s *survey) whyPoolStops(name string) string {
	if pool := s.cluster.pools[name]; pool != nil && slices.ContainsFunc(pool.Spec.Disruption.Budgets, poolBudget.stopsDrift) {
		return "its NodePool has a disruption budget of 0"
	}
	return ""
}
