package action

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func gated(p *corev1.Pod) {
	story.OwnedBy("DaemonSet", "cni")(p)
	term := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{story.Node}}}}
	p.Spec = corev1.PodSpec{SchedulingGates: []corev1.PodSchedulingGate{{Name: kube.HoldGate}}, Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}}}
	p.Status = corev1.PodStatus{Phase: corev1.PodPending}
}

// holding plays a node that shuts down for good, and has had a pod held for some seconds.
func holding(t *testing.T, w *world) *story.Story {
	s := terminating().At(62*time.Second).ShutDown().Pod("cni-2", gated)
	w.play(s)
	w.run(5 * time.Second)
	require.True(t, w.Holds(story.Node))
	require.Empty(t, w.writes)
	require.Equal(t, []string{"done: put a scheduling gate on shop/cni-2"}, w.actions)
	return s.At(70 * time.Second)
}

func TestHoldDaemonSetsLiftsTheGate(t *testing.T) {
	cases := map[string]func(*testing.T, *world){}
	for name, then := range map[string]func(*world, *story.Story){
		"the shutdown is called off": func(_ *world, s *story.Story) { s.Ready() },
		"it is back, awaiting a CNI": func(_ *world, s *story.Story) { s.NotReady() },
		"a new boot ID":              func(_ *world, s *story.Story) { s.EditNode(func(n *corev1.Node) { n.Status.NodeInfo.BootID = "new" }) },
		"a new Node has the name":    func(_ *world, s *story.Story) { s.Gone().Join(true) },
		"the time limit":             func(_ *world, s *story.Story) { s.Unknown().At(12 * time.Minute) },
		"the node opts out":          func(_ *world, s *story.Story) { s.EditNode(annotate(kube.OptOut)) },
		"a pause":                    func(w *world, _ *story.Story) { w.paused = "paused" },
	} {
		cases[name] = func(t *testing.T, w *world) {
			s := holding(t, w)
			then(w, s)
			w.play(s)
			assert.False(t, w.Holds(story.Node))
			require.Equal(t, []string{"PATCH pods/cni-2"}, w.writes)
			assert.Contains(t, w.bodies[0], `"schedulingGates":[{"$patch":"delete","name":"nodeobit.dev/node-shutting-down"}]`)
		}
	}
	inWorld(t, HoldDaemonSets, cases)
}

func TestHoldDaemonSets(t *testing.T) {
	inWorld(t, HoldDaemonSets, map[string]func(*testing.T, *world){
		"holds on while the node is Unknown": func(t *testing.T, w *world) {
			w.play(holding(t, w).Unknown())
			assert.True(t, w.Holds(story.Node))
			assert.Empty(t, w.writes)
		},
		"deletes the pod once the Node is gone, paused or not": func(t *testing.T, w *world) {
			s := holding(t, w)
			w.paused = "paused"
			w.play(s.NodeGone())
			require.Equal(t, []string{"DELETE pods/cni-2"}, w.writes)
			assert.Contains(t, w.bodies[0], `"preconditions":{"uid":"cni-2`)
		},
		"does not delete it if a new Node is there unseen": func(t *testing.T, w *world) {
			w.playStale(holding(t, w).NodeGone(), func(s *story.Story) { s.Join(true) })
			assert.Empty(t, w.writes)
		},
		"lifts a gate that an earlier process left": func(t *testing.T, w *world) {
			w.play(registered().Pod("cni-2", gated))
			w.run(3 * time.Second)
			assert.Equal(t, []string{"PATCH pods/cni-2"}, w.writes)
		},
		"says why it holds nothing": func(t *testing.T, w *world) {
			w.paused = "paused"
			w.play(terminating().ShutDown())
			assert.Equal(t, []string{"withheld: " + rules.HoldDaemonSets.What + " (paused)"}, w.actions)
		},
	})
}
