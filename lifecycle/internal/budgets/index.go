package budgets

import (
	"k8s.io/apimachinery/pkg/labels"
	selects "k8s.io/apimachinery/pkg/selection"
)

// budgetIndex files each budget under a label that its pods must have, so that a pod is not tried
// against every budget of its namespace.
type budgetIndex map[budgetKey][]*budget

// budgetKey has no value if any will do, and no key for a selector that requires no label.
type budgetKey struct{ namespace, key, value string }

// add picks the requirement that the fewest other budgets are filed under.
func (index *budgetIndex) add(b *budget, selector labels.Selector) {
	requirements, selectsAny := selector.Requirements()
	if !selectsAny {
		return
	}
	if *index == nil {
		*index = budgetIndex{}
	}
	best, fewest := []budgetKey{{namespace: b.Namespace}}, -1
	for _, r := range requirements {
		keys, others := keysOf(b.Namespace, r), 0
		for _, key := range keys {
			others += len((*index)[key])
		}
		if len(keys) > 0 && (fewest < 0 || others < fewest) {
			best, fewest = keys, others
		}
	}
	for _, key := range best {
		(*index)[key] = append((*index)[key], b)
	}
}

func keysOf(namespace string, r labels.Requirement) (keys []budgetKey) {
	switch r.Operator() {
	case selects.Exists:
		return []budgetKey{{namespace: namespace, key: r.Key()}}
	case selects.Equals, selects.DoubleEquals, selects.In:
		for _, value := range r.ValuesUnsorted() {
			keys = append(keys, budgetKey{namespace, r.Key(), value})
		}
	}
	return keys
}

// candidates returns the budgets that may select such a pod. One can come more than once.
func (index *budgetIndex) candidates(namespace string, podLabels labels.Set) (found []*budget) {
	found = append(found, (*index)[budgetKey{namespace: namespace}]...)
	for key, value := range podLabels {
		found = append(found, (*index)[budgetKey{namespace: namespace, key: key}]...)
		found = append(found, (*index)[budgetKey{namespace, key, value}]...)
	}
	return found
}
