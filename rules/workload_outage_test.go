package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

var ofWeb = story.OwnedBy("ReplicaSet", "web")

func elsewhere(p *corev1.Pod) { p.Spec.NodeName = "node-2" }

func inNamespace(namespace string) story.PodOption {
	return func(p *corev1.Pod) { p.Namespace = namespace }
}

// webStopped is a drain that took the only pod of web, a minute into the story.
func webStopped() *story.Story { return draining(ofWeb).Evict("web").Finish("web") }

// pairStopped is a drain that took both pods of web, a minute into the story.
func pairStopped() *story.Story {
	return story.New().Pod("a", ofWeb).Pod("b", ofWeb).At(mnt).Delete().Evict("a").Evict("b").Finish("a").Finish("b")
}

func outagesIn(t *testing.T, s *story.Story) []rules.Finding {
	t.Helper()
	return slices.DeleteFunc(obituaryOf(t, s).Findings, func(f rules.Finding) bool { return f.Rule != rules.WorkloadOutage })
}

func TestWorkloadOutage(t *testing.T) {
	runCases(t, rules.WorkloadOutage, rules.Warning, map[string]ruleCase{
		"a single replica": {story: webStopped().At(72*sec).Pod("new", ofWeb, elsewhere), severity: rules.Info,
			says: says("shop/web was down for 12s.", "run two replicas")},
		"replicas that go together": {story: pairStopped().At(90*sec).Pod("c", ofWeb, elsewhere).Pod("d", ofWeb, elsewhere),
			says: says("shop/web was down for 30s.", "it wants 2 replicas", "evicted together")},
		"a drain that is cancelled and repeated": {story: story.Unmanaged().Pod("a", ofWeb).Pod("b", ofWeb).At(mnt).Cordon(true).
			Evict("a").Evict("b").Finish("a").Finish("b").At(70*sec).Cordon(false).Pod("c", ofWeb).Pod("d", ofWeb).
			At(90 * sec).Cordon(true).Evict("c"),
			says: says("evicted together")},
		"a terminating pod serves for a part of the time": {
			story:    draining(ofWeb).Evict("web").At(80*sec).Finish("web").At(85*sec).Pod("new", ofWeb, elsewhere),
			severity: rules.Info, says: says("shop/web was down for 5s.")},
		"still starting": {story: webStopped().At(90 * sec), severity: rules.Info, says: says("has been down for at least 30s")},
		"still down": {story: webStopped().At(4 * mnt),
			says: says("has been down for at least 3m", "kubectl get pods -n shop"), ongoing: true},
		"never back": {story: webStopped().At(40 * mnt), says: says("was down for at least 10m", "followed no further")},
		"one of two is not back": {story: draining(ofWeb).Pod("other", ofWeb, elsewhere).At(65 * sec).Evict("web").Finish("web").At(4 * mnt),
			says: says("shop/web is not back, with 1 of 2 pods ready"), ongoing: true},

		"a terminating pod serves until its replacement is ready": {
			story: draining(ofWeb).Evict("web").At(72*sec).Pod("new", ofWeb, elsewhere).At(80 * sec).Finish("web")},
		"another replica stays": {story: draining(ofWeb).Pod("other", ofWeb, elsewhere).At(65 * sec).Evict("web").At(2 * mnt)},
		"scaled to zero":        {story: draining(ofWeb).DeletePod("web", 30).Finish("web").At(5 * mnt)},
		"a Recreate rollout just before a drain": {story: story.Unmanaged().Pod("web", ofWeb).Pod("other").At(mnt).Cordon(true).
			DeletePod("web", 30).Finish("web").At(70*sec).Evict("other").At(80*sec).Pod("new", ofWeb, elsewhere)},
		"a placeholder": {story: draining(ofWeb, story.Priority(-1)).Evict("web").Finish("web").At(5 * mnt)},
		"a Job":         {story: draining(story.OwnedBy("Job", "report")).Evict("web").Finish("web").At(5 * mnt)},
		"a DaemonSet":   {story: draining(story.OwnedBy("DaemonSet", "agent")).Evict("web").Finish("web").At(5 * mnt)},
	})
}

func TestAWorkloadThatIsScaledDownIsNotAwaited(t *testing.T) {
	ofDB := story.OwnedBy("StatefulSet", "db")
	oneEvicted := func() *story.Story {
		return story.New().Scale("db", 2).Pod("db-0", ofDB, elsewhere).Pod("db-1", ofDB).At(mnt).Delete().Evict("db-1").Finish("db-1")
	}
	runCases(t, rules.WorkloadOutage, rules.Warning, map[string]ruleCase{
		"it still wants two": {story: oneEvicted().At(5 * mnt), says: says("shop/db is not back"), ongoing: true},
		"it now wants one":   {story: oneEvicted().At(70*sec).Scale("db", 1).At(5 * mnt)},
	})
}

func TestEachNamespaceHasItsOwnOutage(t *testing.T) {
	payments := inNamespace("payments")
	s := story.New().Pod("web", ofWeb).Pod("a", ofWeb, payments).Pod("b", ofWeb, payments).At(mnt).Delete()
	for _, pod := range []string{"web", "a", "b"} {
		s.Evict(pod).Finish(pod)
	}
	found := outagesIn(t, s.At(90*sec))
	require.Len(t, found, 2)
	assert.Equal(t, rules.Warning, found[0].Severity)
	assert.Equal(t, []rules.Object{{Kind: "ReplicaSet", Namespace: "payments", Name: "web"}}, found[0].Objects)
	assert.Equal(t, rules.Info, found[1].Severity)
	assert.Equal(t, []rules.Object{{Kind: "ReplicaSet", Namespace: "shop", Name: "web"}}, found[1].Objects)
}

func TestTheObjectOfAnOutageStaysWhenAnotherWorkloadFaresWorse(t *testing.T) {
	ofAPI := story.OwnedBy("ReplicaSet", "api")
	s := story.New().Pod("a", ofWeb).Pod("b", ofWeb).Pod("x", ofAPI).Pod("y", ofAPI).At(mnt).Delete()
	s.Evict("a").Evict("b").Finish("a").Finish("b").At(65 * sec).Evict("x").Evict("y").Finish("x").Finish("y")
	s.At(70*sec).Pod("c", ofWeb, elsewhere).Pod("d", ofWeb, elsewhere)
	for _, seconds := range []int{71, 100, 400} {
		found := outagesIn(t, s.At(sec*time.Duration(seconds)))
		require.Len(t, found, 1)
		assert.Equal(t, "web", found[0].Objects[0].Name, "after %d seconds", seconds)
	}
}

func TestAnOutageOnTwoNodesIsOneFinding(t *testing.T) {
	first := story.New().Pod("a", ofWeb).At(mnt).Delete().Evict("a").Finish("a")
	second := story.Named("node-2").Pod("b", ofWeb).At(65 * sec).Delete().Evict("b").Finish("b")
	onThird := func(p *corev1.Pod) { p.Spec.NodeName = "node-3" }
	second.At(80*sec).Pod("c", ofWeb, onThird).Pod("d", ofWeb, onThird)
	both := first.Tracker()
	story.Feed(both, second.Changes...)

	var texts []string
	for _, d := range both.Disruptions(second.Now()) {
		for _, f := range rules.Judge(d, rules.DefaultSettings()).Findings {
			if f.Rule == rules.WorkloadOutage {
				texts = append(texts, d.Node+": "+f.Message, f.Evidence[0].Text)
			}
		}
	}
	assert.Equal(t, []string{"node-2: shop/web was down for 15s.",
		"shop/web had no pod that served; it wants 2 replicas, and had also lost pods on other nodes: node-1"}, texts)
}
