package rules_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// release is a drain that something holds from its start until 30 minutes into the story.
type release struct {
	story func() *story.Story
	says  string
}

func releases() map[string]release {
	const budget = "held by the PodDisruptionBudget shop/web until 2026-03-01 12:30:00 UTC"
	const annotation = "had karpenter.sh/do-not-disrupt until 2026-03-01 12:30:00 UTC"
	blocked := func() *story.Story {
		return story.New().Pod("web").Budget("web", 0).At(mnt).Choose("Drifted").Delete().At(30 * mnt)
	}
	timed := func(p *corev1.Pod) {
		p.Annotations["karpenter.sh/do-not-disrupt"], p.Status.StartTime = "30m", new(metav1.NewTime(story.Start))
	}
	return map[string]release{
		"the annotation is removed": {func() *story.Story {
			return draining(story.DoNotDisrupt).At(30*mnt).EditPod("web", func(p *corev1.Pod) { p.Annotations = nil })
		}, annotation},
		"its duration runs out":  {func() *story.Story { return draining(timed) }, annotation},
		"the budget is deleted":  {func() *story.Story { return blocked().NamedBudget(watch.Deleted, "web", "web", 0) }, budget},
		"the budget allows one":  {func() *story.Story { return blocked().Budget("web", 1) }, budget},
		"its selector is edited": {func() *story.Story { return blocked().NamedBudget(watch.Modified, "web", "other", 0) }, budget},
		"the pod is relabelled": {func() *story.Story {
			return blocked().EditPod("web", func(p *corev1.Pod) { p.Labels["app"] = "other" })
		}, budget},
		"one of two budgets is deleted": {func() *story.Story {
			return draining().Budget("web", 1).NamedBudget(watch.Added, "team", "web", 1).At(30*mnt).NamedBudget(watch.Deleted, "team", "web", 1)
		}, "held by the PodDisruptionBudgets shop/team, shop/web until 2026-03-01 12:30:00 UTC"},
	}
}

func TestWhatHeldAPodStaysInTheRecord(t *testing.T) {
	cases := map[string]ruleCase{}
	for name, r := range releases() {
		finished := r.story().At(31 * mnt).Evict("web").Finish("web").Terminate()
		cases[name] = ruleCase{story: finished, says: says(r.says)}
		cases[name+", in a recording"] = ruleCase{story: finished.Recorded(), says: says(r.says)}
		twice := finished.Recorded()
		twice.Changes = append(twice.Changes, finished.Changes...)
		cases[name+", read twice"] = ruleCase{story: twice, says: says(r.says)}
	}
	finalizer := func(p *corev1.Pod) { p.Finalizers = []string{"example.com/backup"} }
	cases["the finalizer is removed"] = ruleCase{says: says("with the finalizer example.com/backup"),
		story: draining(finalizer).Evict("web").At(30*mnt).EditPod("web", func(p *corev1.Pod) { p.Finalizers = nil }).Finish("web")}
	runCases(t, rules.DrainStalled, rules.Warning, cases)
}

func TestAPodThatWasLetGoIsNotProtected(t *testing.T) {
	forced := map[string]ruleCase{}
	for name, r := range releases() {
		wait := obituaryOf(t, r.story().At(32*mnt)).DrainWait
		require.NotNil(t, wait, name)
		assert.Equal(t, rules.NoEvictionSeen, wait.Blockers[0].Reason, name)
		assert.Contains(t, wait.Blockers[0].Why, r.says, name)
		forced[name] = ruleCase{story: r.story().At(32*mnt).Deadline(32*mnt+30*sec).DeletePod("web", 30)}
	}
	forced["let go only after the deletion"] = ruleCase{says: says("despite karpenter.sh/do-not-disrupt"),
		story: draining(story.DoNotDisrupt).At(2*mnt).Deadline(2*mnt+30*sec).DeletePod("web", 30).
			At(2*mnt+10*sec).EditPod("web", func(p *corev1.Pod) { p.Annotations = nil })}
	runCases(t, rules.ForcedEviction, rules.Warning, forced)
}

func TestWhatHeldAPodOutlastsARestart(t *testing.T) {
	for name, r := range releases() {
		t.Run(name, func(t *testing.T) {
			s := r.story().At(31 * mnt)
			text, err := json.Marshal(s.Disruptions()[0])
			require.NoError(t, err)
			var stored lifecycle.Disruption
			require.NoError(t, json.Unmarshal(text, &stored))
			missed := len(s.Changes)
			store := tracker.New(lifecycle.DefaultOptions())

			store.Restore(&stored)
			story.Feed(store, s.Evict("web").Finish("web").Terminate().Changes[missed:]...)

			o := rules.Judge(store.Disruptions(s.Now())[0], rules.DefaultSettings())
			require.NotEmpty(t, o.Findings)
			assert.Contains(t, o.Findings[0].Evidence[1].Text, r.says)
		})
	}
}
