package rules_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDrainStalled(t *testing.T) {
	runCases(t, rules.DrainStalled, rules.Warning, map[string]ruleCase{
		"a budget":       {story: draining().Budget("web", 0).At(12 * mnt), says: says("11m", "PodDisruptionBudget shop/web"), ongoing: true},
		"do-not-disrupt": {story: draining(story.DoNotDisrupt).At(12 * mnt), says: says("do-not-disrupt"), ongoing: true},
		"no eviction":    {story: draining().At(12 * mnt), says: says("no eviction"), ongoing: true},
		"stuck stopping": {story: draining().Evict("web").At(12 * mnt), says: says("past its grace period"), ongoing: true},
		"a long grace period is only info": {story: draining(story.Grace(3600)).Evict("web").At(12 * mnt),
			says: says("within its grace period"), severity: rules.Info, ongoing: true},
		"over, but it was late": {story: draining().Budget("web", 0).At(20*mnt).Budget("web", 1).At(1205 * sec).Evict("web").
			Finish("web").Terminate(),
			says: says("took 19m", "shop/web")},
		"by hand": {story: story.Unmanaged().Pod("a").Pod("web").Budget("web", 0).At(mnt).Cordon(true).Evict("a").Finish("a").At(12 * mnt),
			says: says("shop/web"), ongoing: true},

		"not yet":                      {story: draining().Budget("web", 0).At(659 * sec)},
		"waiting for a replacement":    {story: story.New().Pod("web").Choose("Drifted").At(20 * mnt)},
		"drained, but not terminated":  {story: draining().Evict("web").Finish("web").At(20 * mnt)},
		"a pod that the drain ignores": {story: draining(story.TolerateAll).At(20 * mnt)},
	})
}

func TestDrainStalledByWhatNoSingleObjectShows(t *testing.T) {
	twoBudgets := func(options ...story.PodOption) *story.Story {
		return draining(options...).Budget("web", 1).NamedBudget(watch.Added, "team", "web", 1).At(12 * mnt)
	}
	sidecar := func(state corev1.ContainerState) story.PodOption {
		return func(p *corev1.Pod) {
			stopped := &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(story.Start.Add(mnt + sec))}
			p.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: stopped}}}
			p.Status.InitContainerStatuses = []corev1.ContainerStatus{{State: state}}
		}
	}
	stopping := func(state corev1.ContainerState) *story.Story {
		return draining().Evict("web").At(mnt+2*sec).EditPod("web", sidecar(state)).At(12 * mnt).Recorded()
	}
	deleteNode := func(n *corev1.Node) { n.DeletionTimestamp = new(metav1.NewTime(story.Start)) }
	runCases(t, rules.DrainStalled, rules.Warning, map[string]ruleCase{
		"two budgets": {story: twoBudgets(), says: says("overlapping PodDisruptionBudgets team, web", "only one budget"), ongoing: true},
		"two budgets and a pod that has not started": {story: twoBudgets(func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }),
			says: says("no eviction seen"), ongoing: true},
		"one budget after another": {says: says("no eviction seen"), ongoing: true,
			story: draining().Budget("web", 1).NamedBudget(watch.Deleted, "web", "web", 1).NamedBudget(watch.Added, "new", "web", 1).At(12 * mnt)},

		"a sidecar": {story: stopping(corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}),
			says: says("shop/web"), ongoing: true},
		"an init container": {story: stopping(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})},

		"nothing drains the Node":      {story: story.New().Pod("web").EditNode(deleteNode).At(11 * mnt), says: says("for 11m"), ongoing: true},
		"nothing drains the NodeClaim": {story: story.New().Pod("web").DeleteClaim().At(11 * mnt), says: says("shop/web"), ongoing: true},
		"Karpenter is back": {says: says("for 30m"),
			story: story.New().Pod("web").DeleteClaim().At(30 * mnt).Delete().Evict("web").Finish("web").Terminate()},
		"not for long yet": {story: story.New().Pod("web").DeleteClaim().At(9 * mnt)},
		"nothing to drain": {story: story.New().DeleteClaim().At(11 * mnt)},
	})
}
