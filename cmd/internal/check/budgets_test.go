package check

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/lifecycle"
)

func TestAPodGetsTheBudgetsThatSelectIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(prefix string, among int) string { return fmt.Sprint(prefix, random.IntN(among)) }
	operators := []metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Wrong"}
	for range 300 {
		budgets := []*policyv1.PodDisruptionBudget{{ObjectMeta: metav1.ObjectMeta{Namespace: "n0", Name: "no-selector"}}}
		for i := range random.IntN(8) {
			selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
			for range random.IntN(2) {
				selector.MatchLabels[pick("k", 3)] = pick("v", 3)
			}
			for range random.IntN(3) {
				r := metav1.LabelSelectorRequirement{Key: pick("k", 3), Operator: operators[random.IntN(len(operators))]}
				if r.Operator == "In" || r.Operator == "NotIn" {
					r.Values = []string{pick("v", 3), pick("v", 3)}
				}
				selector.MatchExpressions = append(selector.MatchExpressions, r)
			}
			meta := metav1.ObjectMeta{Namespace: pick("n", 2), Name: fmt.Sprint(i)}
			spec := policyv1.PodDisruptionBudgetSpec{Selector: selector}
			budgets = append(budgets, &policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: spec})
		}
		var pods []*pod
		sets := map[*pod]labels.Set{}
		for range 20 {
			set := labels.Set{}
			for range random.IntN(4) {
				set[pick("k", 3)] = pick("v", 3)
			}
			p := &pod{Profile: lifecycle.Profile{Namespace: pick("n", 2), Labels: set.String()}}
			pods, sets[p] = append(pods, p), set
		}

		matchBudgets(pods, budgets)
		for _, p := range pods {
			var want []*policyv1.PodDisruptionBudget
			for _, b := range budgets {
				selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
				if err == nil && b.Namespace == p.Namespace && selector.Matches(sets[p]) {
					want = append(want, b)
				}
			}
			require.Len(t, p.budgets, min(len(want), budgetsKept))
			require.Subset(t, want, p.budgets)
		}
	}
}
