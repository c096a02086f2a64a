package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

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
		for _, b := range pool.Budgets {
			if b.AllowsNone() {
				s.report(zeroBudget(pool, b, drifted), nodes)
			}
		}
		if f, isFull := atLimit(pool, len(nodes), drifted); isFull {
			s.report(f, nodes)
		}
	}
}}

func objectOfPool(p *lifecycle.NodePool) rules.Object {
	return rules.Object{Kind: string(lifecycle.ObjectPool), Name: p.Name}
}

func stopsDrift(b lifecycle.PoolBudget) bool {
	return b.AllowsNone() && b.Schedule == "" && b.CoversDrift()
}

func zeroBudget(pool *lifecycle.NodePool, b lifecycle.PoolBudget, drifted int) Finding {
	f := Finding{Severity: rules.Info, Object: objectOfPool(pool),
		Fix: "If that is not meant, raise the budget in its spec.disruption.budgets."}
	what := "for drift, emptiness or consolidation"
	if len(b.Reasons) > 0 {
		what = "that is " + strings.Join(b.Reasons, " or ")
	}
	f.Message = "NodePool " + pool.Name + " has a disruption budget of 0, so Karpenter will replace or remove no node " + what
	if b.Schedule != "" {
		f.Message += fmt.Sprintf(", for %s from each %q", b.Duration, b.Schedule)
	}
	f.Message += "."
	if stopsDrift(b) && drifted > 0 {
		f.Severity = rules.Warning
		f.Message += " It has " + phrase.Count(drifted, "drifted node") + "."
	}
	return f
}

// atLimit is a warning unless a smaller node may still fit and none has to be replaced.
func atLimit(pool *lifecycle.NodePool, nodes, drifted int) (Finding, bool) {
	var found Finding
	for _, l := range pool.Limits {
		if l.Fits(nodes) || found.Severity == rules.Warning {
			continue
		}
		found = Finding{
			Severity: rules.Info, Object: objectOfPool(pool), Fix: "Raise its spec.limits by at least one node.",
			Message: fmt.Sprintf("NodePool %s uses %s of its limit of %s %s, so it cannot launch another node like its others. "+
				"A drifted node is not replaced, and the pods of a node that goes may stay Pending.", pool.Name, l.Used.Text, l.Limit.Text, l.Resource),
		}
		if l.Used.Value >= l.Limit.Value || drifted > 0 {
			found.Severity = rules.Warning
		}
	}
	return found, found.Severity != ""
}

// whyPoolStops says why the pool replaces no drifted node; empty if it is not known to.
func (s *survey) whyPoolStops(name string) string {
	if pool := s.cluster.pools[name]; pool != nil && slices.ContainsFunc(pool.Budgets, stopsDrift) {
		return "its NodePool has a disruption budget of 0"
	}
	return ""
}
