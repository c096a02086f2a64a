package check

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// budgetsKept is enough to tell that the eviction API refuses a pod, and to name the reason.
const budgetsKept = 2

// siblings are the pods of one namespace that have the same labels, and so the same budgets.
type siblings struct {
	labels  labels.Set
	budgets []*policyv1.PodDisruptionBudget
}

// term is something that a selector can require of a namespace's pods: a label with a value, a label with
// any value, or nothing.
type term struct {
	namespace, key, value string
	operator              selection.Operator
}

// budgetIndex lists the siblings that meet each term, so that a budget is not tried on every pod.
type budgetIndex map[term][]*siblings

// matchBudgets gives each pod the budgets that select it.
func matchBudgets(pods []*pod, budgets []*policyv1.PodDisruptionBudget) {
	type identity struct{ namespace, labels string }
	index, known := budgetIndex{}, map[identity]*siblings{}
	for _, p := range pods {
		id := identity{p.Namespace, p.Labels}
		if known[id] == nil {
			known[id] = index.add(p)
		}
	}
	for _, b := range budgets {
		index.match(b)
	}
	for _, p := range pods {
		p.budgets = known[identity{p.Namespace, p.Labels}].budgets
	}
}

func (x budgetIndex) add(p *pod) *siblings {
	set, _ := labels.ConvertSelectorToLabelsMap(p.Labels) // the API server has checked them
	s := &siblings{labels: set}
	terms := []term{{namespace: p.Namespace}}
	for key, value := range set {
		terms = append(terms, term{p.Namespace, key, value, selection.Equals}, term{p.Namespace, key, "", selection.Exists})
	}
	for _, t := range terms {
		x[t] = append(x[t], s)
	}
	return s
}

func (x budgetIndex) match(b *policyv1.PodDisruptionBudget) {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil {
		return // as the eviction API treats it
	}
	requirements, selects := selector.Requirements()
	if !selects {
		return
	}
	for _, t := range x.narrowest(b.Namespace, requirements) {
		// Siblings that have all their budgets leave the list, or wide budgets would each visit them all.
		x[t] = slices.DeleteFunc(x[t], func(s *siblings) bool {
			if len(s.budgets) < budgetsKept && selector.Matches(s.labels) {
				s.budgets = append(s.budgets, b)
			}
			return len(s.budgets) == budgetsKept
		})
	}
}

// narrowest returns the terms of the requirement that the fewest siblings meet. No sibling meets two of them.
func (x budgetIndex) narrowest(namespace string, requirements labels.Requirements) []term {
	best := []term{{namespace: namespace}}
	for _, r := range requirements {
		terms := termsOf(namespace, r)
		if len(terms) > 0 && x.count(terms) < x.count(best) {
			best = terms
		}
	}
	return best
}

func termsOf(namespace string, r labels.Requirement) []term {
	var terms []term
	switch r.Operator() {
	case selection.Equals, selection.In:
		for value := range r.Values() {
			terms = append(terms, term{namespace, r.Key(), value, selection.Equals})
		}
	case selection.Exists:
		terms = []term{{namespace, r.Key(), "", selection.Exists}}
	}
	return terms
}

func (x budgetIndex) count(terms []term) int {
	n := 0
	for _, t := range terms {
		n += len(x[t])
	}
	return n
}
