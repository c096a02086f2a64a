package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestAnnounce(t *testing.T) {
	runDueCases(t, rules.Announce, map[string]dueCase{
		"Karpenter's":       {draining(), mnt, true},
		"with no NodeClaim": {story.Unmanaged().Pod("web").At(mnt).Cordon(true).Evict("web"), mnt, true},
		"a lost node":       {story.New().At(mnt).Unknown(), mnt, true},
		"cancelled":         {story.New().At(mnt).Choose("Drifted").At(2 * mnt).Withdraw(), mnt, false},
		"gone at once":      {story: story.Unmanaged().At(mnt).NodeGone()},
	})
}

func TestDisplaced(t *testing.T) {
	chosen := func() *story.Story { return story.New().Pod("web").At(mnt).Choose("Drifted").At(2 * mnt) }
	for name, c := range map[string]struct {
		story *story.Story
		pods  int
	}{
		"evicted":                      {draining().Evict("web"), 1},
		"deleted from a lost node":     {story.New().Pod("web").At(mnt).Unknown().At(6*mnt).DeletePod("web", 30), 1},
		"killed by the shutdown":       {draining(story.TolerateAll).Terminate().ShutDown().Kill("web", false), 1},
		"not yet asked to leave":       {draining(), 0},
		"rolled out before the drain":  {chosen().DeletePod("web", 30), 0},
		"a DaemonSet's pod is evicted": {draining(story.OwnedBy("DaemonSet", "logs")).Evict("web"), 0},
	} {
		o := obituaryOf(t, c.story)
		assert.Len(t, o.Displaced(), c.pods, name)
	}
}

func TestAFileShowsThatAnnounceWasOn(t *testing.T) {
	s := draining()
	s.EditNode(func(n *corev1.Node) {
		condition := corev1.NodeCondition{Type: kube.AnnounceCondition, LastHeartbeatTime: metav1.NewTime(s.Now().Truncate(sec))}
		n.Status.Conditions = append(n.Status.Conditions, condition)
	}).At(2 * mnt).Taint()
	const what = "give the cause in a condition on the Node"
	assert.Equal(t, []string{"withheld: " + what + " (the action is off)"}, detailsOf(obituaryOf(t, s), rules.Announce), "it is another's")
	for i := range s.Changes {
		s.Changes[i].Source.File = "watch.jsonl"
	}
	assert.Equal(t, []string{"done: " + what}, detailsOf(obituaryOf(t, s.Recorded()), rules.Announce))
}
