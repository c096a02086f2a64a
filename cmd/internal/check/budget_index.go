package check

import (
	"slices"
	"strings"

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

// term is something that a selector can require of a namespace's pods: a label with one value or with any,
// the lack of those, or nothing.
type term struct {
	namespace, key, value string
	operator              selection.Operator
}

// budgetIndex lists the siblings that meet each term, so that a budget is not tried on every pod.
type budgetIndex struct {
	lists map[term][]*siblings
	// sizes are the lengths of the lists before any budget was matched.
	sizes map[term]int
}

// matchBudgets gives each pod the budgets that select it.
func matchBudgets(pods []*pod, budgets []*policyv1.PodDisruptionBudget) {
	type identity struct{ namespace, labels string }
	index, known := budgetIndex{map[term][]*siblings{}, map[term]int{}}, map[identity]*siblings{}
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
		x.lists[t] = append(x.lists[t], s)
		x.sizes[t]++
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
	for _, t := range x.candidates(b.Namespace, requirements) {
		// Siblings that have all their budgets leave the list, or wide budgets would each visit them all.
		x.lists[t] = slices.DeleteFunc(x.lists[t], func(s *siblings) bool {
			if len(s.budgets) < budgetsKept && selector.Matches(s.labels) {
				s.budgets = append(s.budgets, b)
			}
			return len(s.budgets) == budgetsKept
		})
	}
}

// candidates returns the terms of the requirement that the fewest siblings meet. No sibling meets two of them.
func (x budgetIndex) candidates(namespace string, requirements labels.Requirements) []term {
	all := term{namespace: namespace}
	// A wider requirement saves little, and the list for one that excludes would cost more than it saves.
	fewest := x.sizes[all]/2 + 1
	var best *labels.Requirement
	for i, r := range requirements {
		size := 0
		for _, t := range x.termsOf(namespace, r) {
			size += x.sizes[t]
		}
		if excludes(r) {
			size = x.sizes[all] - size
		}
		if size < fewest {
			best, fewest = &requirements[i], size
		}
	}
	switch {
	case best == nil:
		return []term{all}
	case excludes(*best):
		return []term{x.listRest(namespace, *best)}
	}
	return x.termsOf(namespace, *best)
}

func excludes(r labels.Requirement) bool {
	return r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist
}

// termsOf returns what a requirement asks for or excludes, as far as any pod has it.
func (x budgetIndex) termsOf(namespace string, r labels.Requirement) []term {
	if r.Operator() == selection.Exists || r.Operator() == selection.DoesNotExist {
		return []term{{namespace, r.Key(), "", selection.Exists}}
	}
	var terms []term
	for _, value := range r.Values().List() {
		t := term{namespace, r.Key(), value, selection.Equals}
		if x.sizes[t] > 0 {
			terms = append(terms, t)
		}
	}
	return terms
}

// listRest lists the siblings that a requirement does not exclude, once for all that exclude the same.
func (x budgetIndex) listRest(namespace string, r labels.Requirement) term {
	var values []string
	for _, t := range x.termsOf(namespace, r) {
		values = append(values, t.value)
	}
	rest := term{namespace, r.Key(), strings.Join(values, ","), r.Operator()}
	if _, listed := x.lists[rest]; !listed {
		var list []*siblings
		for _, s := range x.lists[term{namespace: namespace}] {
			if r.Matches(s.labels) {
				list = append(list, s)
			}
		}
		x.lists[rest] = list
	}
	return rest
}
