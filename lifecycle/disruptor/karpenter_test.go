package disruptor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

func repaired(s *story.Story, outcome lifecycle.Outcome, names []lifecycle.StepName, serious ...rules.Name) sequence {
	return sequence{story: s, cause: "repair", by: "karpenter", outcome: outcome, steps: names, serious: serious}
}

func TestRepairByReplacement(t *testing.T) {
	drifted := func() *story.Story {
		return story.New().Pod("web").Condition("Drifted", metav1.ConditionTrue, "").At(mnt)
	}
	runSequences(t, map[string]sequence{
		"a node that is Ready": repaired(shutDown(evicted(drifted().Choose("Unhealthy").Delete()).Terminate()),
			"", steps("taint", "drain", "terminate", "NotReady")),
		"only the Event says why": repaired(drifted().Taint().Event("DisruptionTerminating", "Disrupting Node: Unhealthy"), "",
			steps("taint")),
		"called off": repaired(later(drifted().Choose("Unhealthy"), mnt).Withdraw(), "cancelled", steps("taint")),
		"a dead node": repaired(later(dies(drifted()), 30*mnt).Choose("Unhealthy"), "", steps("taint", "Unknown"),
			rules.NodeLost),
	})
}

func TestDeletionThatNothingExplains(t *testing.T) {
	on := func(capacity string) *story.Story {
		return story.New().EditNode(func(n *corev1.Node) { n.Labels["karpenter.sh/capacity-type"] = capacity }).Pod("web").At(mnt)
	}
	deleteNode := func(n *corev1.Node) { n.DeletionTimestamp = new(metav1.NewTime(on("spot").Now())) }
	for name, c := range map[string]struct {
		story *story.Story
		cause lifecycle.Cause
	}{
		"an on-demand NodeClaim":              {on("on-demand").Delete(), lifecycle.CauseManual},
		"a spot NodeClaim, as for a notice":   {on("spot").Delete(), lifecycle.CauseUnknown},
		"a spot NodeClaim after a cordon":     {later(on("spot").Cordon(true), 5*sec).Delete(), lifecycle.CauseManual},
		"a spot Node, and then its NodeClaim": {later(on("spot").EditNode(deleteNode), 2*sec).DeleteClaim().Taint(), lifecycle.CauseManual},
	} {
		found := c.story.Disruptions()
		require.Len(t, found, 1, name)
		assert.Equal(t, c.cause, found[0].Cause, name)
		assert.True(t, found[0].Planned, name)
	}
}

func rebootRequested(s *story.Story) *story.Story {
	s.Condition("DisruptionReason", metav1.ConditionTrue, "Unhealthy").ConditionFor("Rebooting", metav1.ConditionTrue, "RebootRequested")
	return s.EditNode(taint("karpenter.sh/rebooting", ""))
}

func rebootCalled(s *story.Story) *story.Story {
	return later(s, 5*sec).ConditionFor("Initialized", metav1.ConditionUnknown, "Rebooting")
}

func rebootSucceeded(s *story.Story) *story.Story {
	return later(s, 30*sec).Ready().EditNode(unmark).ConditionFor("Rebooting", metav1.ConditionFalse, "RebootSucceeded").
		Condition("Initialized", metav1.ConditionTrue, "").Condition("DisruptionReason", "", "")
}

func TestRepairByReboot(t *testing.T) {
	requested := func() *story.Story {
		return rebootRequested(story.New().Pod("web").Volume(watch.Added, "disk").At(mnt))
	}
	forceful := func() *story.Story {
		return rebootCalled(rebootRequested(story.New().Pod("web").At(mnt).EditClaim(func(c *kube.NodeClaim) {
			c.Annotations["karpenter.sh/reboot-termination-grace-period"] = "0s"
		})))
	}
	down := steps("taint", "drain", "Unknown")
	runSequences(t, map[string]sequence{
		"down":                      repaired(dies(rebootCalled(evicted(requested()))), "", down),
		"back":                      repaired(rebootSucceeded(dies(rebootCalled(evicted(requested())))), "recovered", down),
		"too quick to show":         repaired(rebootSucceeded(rebootCalled(evicted(requested()))), "recovered", steps("taint", "drain")),
		"a budget blocks the drain": repaired(later(requested().Budget("web", 0), 11*mnt), "", steps("taint", "drain"), rules.DrainStalled),
		"its pods ride it out": repaired(rebootSucceeded(dies(forceful())),
			"recovered", steps("taint", "Unknown"), rules.ShutdownBeforeDrain),
		"an invalid request": repaired(later(requested(), 5*sec).EditNode(unmark).ConditionFor("Rebooting",
			metav1.ConditionFalse, "RebootFailed"),
			"cancelled", steps("taint", "drain")),
		"the cloud refuses, so it is replaced": repaired(
			later(later(evicted(requested()), 5*mnt).EditNode(unmark), sec).Volume(watch.Deleted, "disk").Delete().Terminate().Gone(),
			"terminated", steps("taint", "drain", "terminate")),

		"it dies before the call": repaired(dies(requested()), "", down, rules.NodeLost),
		"it never comes back":     repaired(later(dies(forceful()), 20*mnt), "", steps("taint", "Unknown"), rules.NodeLost),
	})
}

func TestEachRebootIsADisruptionOfItsOwn(t *testing.T) {
	s := story.New()
	for range 2 {
		later(rebootSucceeded(dies(rebootCalled(rebootRequested(s)))), mnt)
	}
	var got []string
	for _, d := range s.Choose("Empty").Disruptions() {
		got = append(got, string(d.Cause)+" "+string(d.Outcome))
	}
	assert.Equal(t, []string{"repair recovered", "repair recovered", "empty in-progress"}, got)
}

func TestARebootOutlastsARestart(t *testing.T) {
	s := dies(rebootCalled(evicted(rebootRequested(story.New().Pod("web").At(mnt)))))
	stored, missed := s.Disruptions()[0], len(s.Changes)
	store := tracker.New(lifecycle.DefaultOptions())
	store.Restore(&stored)
	story.Feed(store, rebootSucceeded(s).Changes[missed:]...)

	found := store.Disruptions(s.Now())
	require.Len(t, found, 1)
	assert.Equal(t, lifecycle.OutcomeRecovered, found[0].Outcome)
	assert.Equal(t, stored.TraceID, found[0].TraceID)
}

// Karpenter can choose a node within the second in which it marked it. The stamp of that choice then reads as the earlier one.
func TestAMarkInTheSecondOfTheChoice(t *testing.T) {
	const ms = time.Millisecond
	for mark, c := range map[string]struct {
		reason string
		step   lifecycle.StepName
	}{
		"Drifted":        {"Drifted", lifecycle.StepMarkDrifted},
		"Consolidatable": {"Underutilized", lifecycle.StepMarkConsolidatable},
	} {
		s := story.New().Pod("web").At(mnt+300*ms).Condition(mark, metav1.ConditionTrue, "")
		marked := s.Now()
		tainted := s.At(mnt + 900*ms).Taint().Now()
		stamp := metav1.NewTime(marked.Truncate(sec))
		s.At(mnt + sec + 100*ms).EditClaim(func(claim *kube.NodeClaim) {
			claim.Status.Conditions = append(claim.Status.Conditions,
				metav1.Condition{Type: "DisruptionReason", Status: metav1.ConditionTrue, Message: c.reason, LastTransitionTime: stamp})
		})
		found := s.Disruptions()
		require.Len(t, found, 1, mark)
		assert.Equal(t, lifecycle.Step{Name: c.step, Start: marked, End: tainted}, found[0].Steps[0], mark)
	}
}

func TestAMarkInTheSecondOfADeletionWithNoTaintIsOver(t *testing.T) {
	s := story.New().Pod("web").At(mnt+300*time.Millisecond).Condition("Drifted", metav1.ConditionTrue, "")
	marked := s.Now()
	s.At(mnt + sec + 100*time.Millisecond).EditClaim(func(claim *kube.NodeClaim) {
		claim.DeletionTimestamp = new(metav1.NewTime(marked.Truncate(sec)))
	})
	found := s.At(mnt+2*sec).Evict("web").EventAbout("Pod", "web", "Evicted", "Evicted pod: Drifted").Disruptions()
	require.Len(t, found, 1)
	require.NotEmpty(t, found[0].Steps)
	assert.Equal(t, lifecycle.Step{Name: lifecycle.StepMarkDrifted, Start: marked, End: marked}, found[0].Steps[0])
}
