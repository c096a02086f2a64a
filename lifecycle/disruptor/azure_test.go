package disruptor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestAzure(t *testing.T) {
	preempted := condition("PreemptionScheduled", "Preempt Scheduled: Sun, 1 Mar 2026 12:01:30 GMT.")
	remediated := taint("remediator.kubernetes.azure.com/unschedulable", "")
	managed := func() *story.Story { return story.New().Pod("web").At(mnt) }
	repair := func(s *story.Story) *story.Story { return s.Deadline(mnt).Delete() }
	finish := func(s *story.Story) *story.Story { return shutDown(s.DeletePod("web", 1).Finish("web").Terminate()) }
	asRepair := sequence{cause: "spot-interruption", by: "azure", steps: steps("taint", "drain", "terminate", "NotReady"),
		quiet: true, serious: []rules.Name{rules.GracePeriodCut}}
	with := func(s *story.Story) sequence {
		c := asRepair
		c.story = s
		return c
	}
	runSequences(t, map[string]sequence{
		"a preemption that Karpenter repairs": with(finish(repair(managed().EditNode(preempted)))),
		"the same, the repair seen first":     with(finish(repair(managed()).EditNode(preempted))),
		"a repair of something else": {story: finish(repair(managed())),
			cause: "repair", by: "karpenter", steps: asRepair.steps, serious: asRepair.serious},
		"a preemption that nothing drains": {story: shutDown(marked(preempted)),
			cause: "spot-interruption", by: "azure", steps: taintedAndDrained, serious: []rules.Name{rules.ShutdownBeforeDrain}},
		"an advisory": {story: later(marked(condition("PreemptionScheduled", "SpotRebalanceRecommendation Advisory.")), 30*mnt)},

		"a scheduled event": {story: shutDown(drained(marked(remediated))), cause: "cloud-maintenance", by: "azure",
			steps: taintedAndDrained, quiet: true},
		"the same on spot": {story: shutDown(drained(marked(label("kubernetes.azure.com/scalesetpriority", "spot"), remediated))),
			cause: "spot-interruption", by: "azure", steps: taintedAndDrained, quiet: true},
		"called off": {story: later(marked(remediated), mnt).EditNode(unmark), cause: "cloud-maintenance", by: "azure",
			outcome: "cancelled", steps: steps("taint", "drain")},
		"auto-repair has the same taint": {story: later(silent(marked()), 5*mnt).EditNode(remediated),
			cause: "unknown", steps: steps("taint", "drain", "Unknown"), serious: []rules.Name{rules.NodeLost}},

		"an upgrade": {story: shutDown(drained(reported(marked(), "upgrader", "Drain", "Draining node: [node-1]"))),
			cause: "replaced", by: "azure", steps: onlyDrained, quiet: true},
	})
}

func TestAzureAdvisoryThatKarpenterRepairs(t *testing.T) {
	advised := func() *story.Story {
		return story.New().Pod("web").At(mnt).EditNode(condition("PreemptionScheduled", "SpotRebalanceRecommendation Advisory."))
	}
	runSequences(t, map[string]sequence{
		"nothing is wrong with it": {story: shutDown(evicted(advised().Choose("Unhealthy").Delete()).Terminate()),
			cause: "spot-interruption", by: "azure", steps: steps("taint", "drain", "terminate", "NotReady"), quiet: true},
		"it dies first": {story: later(dies(advised()), 10*mnt).Choose("Unhealthy"),
			cause: "repair", by: "karpenter", steps: steps("taint", "Unknown"), serious: lost},
	})
}

func TestAzureTerminateCallReturnsOnlyWhenTheMachineIsGone(t *testing.T) {
	draining := func(cloud string) *story.Story {
		return story.New().On(cloud).Pod("web").Pod("left", story.TolerateAll).At(mnt).Choose("Drifted").Delete().
			Condition("Drained", metav1.ConditionUnknown, "")
	}
	awaiting := func() *story.Story {
		return evicted(draining("azure").Volume(watch.Added, "disk")).
			Condition("Drained", metav1.ConditionTrue, "").Condition("VolumesDetached", metav1.ConditionUnknown, "")
	}
	drifted := func(s *story.Story, serious rules.Name, names ...lifecycle.StepName) sequence {
		return sequence{story: s, cause: "drifted", by: "karpenter", steps: append(steps("taint", "drain"), names...),
			quiet: true, serious: []rules.Name{serious}}
	}
	const left = rules.ShutdownBeforeDrain
	inMidDrain := drifted(dies(draining("azure")), rules.NodeLost, "Unknown")
	inMidDrain.quiet = false
	beforeTheEnd := drifted(later(later(heard(draining("azure")).Evict("web"), 30*sec).Finish("web"), 20*sec).Unknown(),
		rules.NodeLost, "Unknown")
	beforeTheEnd.quiet = false
	runSequences(t, map[string]sequence{
		"the call has not returned": drifted(dies(evicted(draining("azure"))), left, "terminate", "Unknown"),
		"it has":                    drifted(later(dies(evicted(draining("azure"))), 20*sec).Terminate(), left, "terminate", "Unknown"),
		"after a wait for a volume": drifted(dies(later(awaiting(), mnt).Volume(watch.Deleted, "disk")),
			left, "detach volumes", "terminate", "Unknown"),

		"it dies in mid-drain":             inMidDrain,
		"it dies before the last pod left": beforeTheEnd,
		"it dies while a volume blocks it": drifted(dies(later(awaiting(), mnt)), rules.NodeLost, "detach volumes", "Unknown"),
		"on AWS no call is made unseen":    drifted(dies(evicted(draining("aws"))), rules.NodeLost, "Unknown"),
	})

	o := rules.Judge(dies(evicted(draining("azure"))).Disruptions()[0], rules.DefaultSettings())
	assert.True(t, o.Terminated().Inferred)
}

func TestAnInferredCallReleasesNoNode(t *testing.T) {
	s := story.New().On("azure").EditNode(func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = "v1.34.1" })
	o := rules.Judge(shutDown(evicted(s.Pod("web").Choose("Drifted").Delete())).Disruptions()[0], rules.DefaultSettings())
	require.True(t, o.Terminated().Inferred)
	assert.Zero(t, rules.ReleaseNode.Due(&o, rules.DefaultSettings()))
}
