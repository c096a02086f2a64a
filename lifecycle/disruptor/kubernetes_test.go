package disruptor_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestADrainByDeletion(t *testing.T) {
	cordoned := func() *story.Story { return later(marked().Pod("db").Cordon(true), 5*mnt) }
	deleting := func() *story.Story { return later(cordoned().DeletePod("web", 30), sec).DeletePod("db", 30) }
	oneDeleted := func() *story.Story { return later(cordoned().DeletePod("web", 30).Finish("web"), 20*mnt) }
	emptied := func() *story.Story { return later(deleting(), 5*sec).Finish("web").Finish("db") }
	down := steps("drain", "Unknown")
	runSequences(t, map[string]sequence{
		"every pod":        {story: dies(emptied()), cause: "manual", steps: down, quiet: true},
		"then left alone":  {story: later(emptied(), 11*mnt), cause: "manual", outcome: "drained", steps: steps("drain")},
		"a rollout":        {story: oneDeleted()},
		"without a cordon": {story: marked().DeletePod("web", 30).Finish("web")},

		"it dies in mid-drain":    {story: dies(deleting()), cause: "manual", steps: down, serious: lost},
		"it dies after a rollout": {story: dies(oneDeleted()), cause: "unknown", steps: steps("Unknown"), serious: lost},
		"a dead node's pods are deleted": {story: later(dies(cordoned()), 5*mnt).DeletePod("web", 30).DeletePod("db", 30),
			cause: "unknown", steps: steps("Unknown"), serious: lost},
	})
}

func TestACordonWithNothingToEvict(t *testing.T) {
	empty := func() *story.Story { return story.Unmanaged().Pod("cni", story.OwnedBy("DaemonSet", "cni")) }
	unknown := steps("Unknown")
	runSequences(t, map[string]sequence{
		"the cordon alone": {story: later(empty().Cordon(true), 30*mnt)},
		"then shut down":   {story: shutDown(empty().Cordon(true)), cause: "manual", steps: steps("NotReady"), quiet: true},
		"then switched off": {story: dies(later(empty().EditNode(cordonBy("node-termination-handler")), mnt)),
			cause: "manual", by: "node-termination-handler", steps: unknown, quiet: true},
		"then deleted": {story: later(empty().Cordon(true), mnt).NodeGone(), cause: "manual", outcome: "terminated", quiet: true},

		"it dies uncordoned": {story: dies(empty()), cause: "unknown", steps: unknown},
		"cordoned for good":  {story: dies(later(empty().Cordon(true), 61*mnt)), cause: "unknown", steps: unknown},
		"cordoned when dead": {story: later(later(heard(empty()), 30*sec).Cordon(true), 20*sec).Unknown(),
			cause: "unknown", steps: unknown},
		"it dies under a workload": {story: dies(later(marked().Cordon(true), mnt)), cause: "unknown", steps: unknown, serious: lost},
	})
}

func TestANodeThatIsFirstSeenDownMayNotHaveBeenEmpty(t *testing.T) {
	s := story.Unmanaged().EditNode(func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: new(metav1.NewTime(story.Start))}}
	})
	dies(s.Cordon(true).At(mnt))
	s.Changes = []kube.Change{s.Changes[0], s.Changes[len(s.Changes)-1]}
	runSequences(t, map[string]sequence{"cordoned before": {story: s, cause: "unknown", steps: steps("Unknown")}})
}
