package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestNodeBlocked(t *testing.T) {
	drifted := func(s *story.Story) *story.Story {
		return s.Condition("Drifted", metav1.ConditionTrue, "").At(time.Hour)
	}
	annotated := func(s *story.Story) *story.Story { return s.Pod("a", story.DoNotDisrupt) }
	optOut := func(n *corev1.Node) { n.Annotations["karpenter.sh/do-not-disrupt"] = "true" }
	told := func(s *story.Story) *story.Story {
		return s.Send(watch.Added,
			&corev1.Event{ObjectMeta: metav1.ObjectMeta{Name: "e"}, Reason: "DisruptionBlocked", LastTimestamp: metav1.NewTime(s.Now()),
				Message:        "No allowed disruptions due to blocking budget",
				InvolvedObject: corev1.ObjectReference{Kind: "NodePool", Name: "default"}})
	}
	runForecasts(t, "node-blocked", map[string]forecast{
		"by a pod": {drifted(annotated(plainPool())), rules.Warning,
			"for 1h, and Karpenter cannot take it: shop/a has do-not-disrupt", nil},
		"by the Node":          {drifted(pool("Never", "1h").EditNode(optOut)), rules.Warning, "the Node has do-not-disrupt", nil},
		"by the pool's budget": {told(drifted(plainPool())), rules.Info, `Karpenter says "No allowed disruptions`, nil},
		"by nothing shown":     {told(drifted(plainPool())).At(2 * time.Hour), rules.Info, "nothing on the node blocks it", nil},
		"only consolidatable": {annotated(plainPool()).Condition("Consolidatable", metav1.ConditionTrue, "").At(time.Hour),
			rules.Info, "consolidatable", nil},
		"draining": {plainPool().Pod("a").Budget("a", 0).Delete().At(time.Hour), rules.Warning,
			"the PodDisruptionBudget shop/a blocks the eviction of a", nil},
		"draining, not long": {annotated(plainPool()).Delete().At(time.Minute), rules.Info, "draining for 1m", nil},

		"not wanted":                      {story: annotated(plainPool()).At(time.Hour)},
		"a deadline lets drift choose it": {story: drifted(annotated(pool("Never", "1h"))).At(time.Minute)},
		"waiting for its replacement":     {story: drifted(plainPool()).Choose("Drifted")},
		"free to go": {story: plainPool().Pod("a").
			Condition("Consolidatable", metav1.ConditionTrue, "").At(time.Hour)},
	})
}

func TestAnUnreadyPodsBudgetKeepsKarpenterFromChoosing(t *testing.T) {
	unready := func(p *corev1.Pod) { p.Status.Conditions = nil }
	s := budget(driftedPool().Pod("a", ofWeb, unready), "web", 2, 2, 3).At(time.Hour)
	assert.Regexp(t, "^warning: .*shop/a is not ready, and its PodDisruptionBudget web allows no disruption", said(t, "node-blocked", s))
}
