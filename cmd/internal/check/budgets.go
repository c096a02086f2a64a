package check

import (
	"cmp"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
)

// budgetsKept is enough to tell that the eviction API refuses a pod, and to name the reason.
const budgetsKept = 2

type selectingBudget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

// matchBudgets gives each pod the budgets that select it.
func matchBudgets(pods []*pod, budgets []*policyv1.PodDisruptionBudget) {
	var index labelindex.Index[selectingBudget]
	for _, b := range budgets {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		if err != nil {
			continue // as the eviction API treats it
		}
		index.Add(b.Namespace, selector, selectingBudget{b, selector})
	}
	for _, p := range pods {
		podLabels := labelindex.Labels(p.Labels)
		for b := range index.Candidates(p.Namespace, podLabels) {
			if b.selector.Matches(podLabels) {
				p.budgets = append(p.budgets, b.PodDisruptionBudget)
			}
			if len(p.budgets) == budgetsKept {
				break
			}
		}
		slices.SortFunc(p.budgets, func(a, b *policyv1.PodDisruptionBudget) int { return cmp.Compare(a.Name, b.Name) })
	}
}
