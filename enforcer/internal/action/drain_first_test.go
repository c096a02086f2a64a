package action

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

// age moves the clock to that long after the story's NodeClaim was made.
func age(s *story.Story, d time.Duration) *story.Story { return s.At(d - time.Hour) }

// overdue is a node that has run the pod web, unregistered, for 12 minutes.
func overdue(options ...story.PodOption) *story.Story {
	return age(age(story.New(), time.Second).Condition("Registered", metav1.ConditionFalse, "").Pod("web", options...), 12*time.Minute)
}

// marked is the Node after drain-first's patch, with that manager's cordon.
func marked(s *story.Story, cordonedBy string) *story.Story {
	return s.EditNode(func(n *corev1.Node) {
		n.Annotations[kube.DrainFirstAnnotation], n.Spec.Unschedulable = s.Now().Format(time.RFC3339), true
		n.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: cordonedBy, FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:unschedulable":{}}}`)}}}
	})
}

func register(s *story.Story) *story.Story {
	return s.EditNode(func(n *corev1.Node) { n.Labels["karpenter.sh/registered"] = "true" }).Condition("Registered", metav1.ConditionTrue, "")
}

func leaderLease(renewed time.Time) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: karpenterLease},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: new("karpenter-1"), LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(renewed))}}
}

func TestDrainFirst(t *testing.T) {
	const warning, cordon, eviction = "POST events", "PATCH nodes/node-1", "POST pods/web/eviction"
	onlyWarns := func(s *story.Story) func(*testing.T, *world) {
		return func(t *testing.T, w *world) {
			w.play(s)
			w.run(time.Minute)
			assert.Equal(t, []string{warning}, w.writes)
		}
	}
	inWorld(t, DrainFirst, map[string]func(*testing.T, *world){
		"warns, cordons, evicts, and uncordons on registration": func(t *testing.T, w *world) {
			s := overdue()
			w.play(age(s, 4*time.Minute))
			require.Empty(t, w.writes)
			w.play(age(s, 11*time.Minute))
			require.Equal(t, []string{warning}, w.writes)
			w.play(age(s, 12*time.Minute))
			w.play(marked(s, kube.FieldManager))
			w.play(register(s.Evict("web")))
			require.Equal(t, []string{warning, cordon, eviction, cordon}, w.writes)
			assert.Contains(t, w.bodies[1], `"spec":{"unschedulable":true}`)
			assert.Contains(t, w.bodies[3], `"spec":{"unschedulable":null}`)
			assert.Empty(t, s.Disruptions(), "our cordon and eviction open no disruption")
		},
		"neither takes nor undoes another's cordon": func(t *testing.T, w *world) {
			s := overdue().Cordon(true)
			w.play(s)
			w.play(marked(s, "kubectl"))
			w.play(register(age(s.Evict("web"), 13*time.Minute)))
			require.Equal(t, []string{warning, cordon, eviction, cordon}, w.writes)
			assert.NotContains(t, w.bodies[1]+w.bodies[3], "unschedulable")
			assert.Empty(t, s.Disruptions(), "our eviction opens no disruption")
		},
		"asks a budget again, and never deletes": func(t *testing.T, w *world) {
			w.status = http.StatusTooManyRequests
			w.play(marked(overdue(), kube.FieldManager))
			w.run(time.Minute)
			assert.Greater(t, strings.Count(strings.Join(w.writes, "\n"), eviction), 10)
			assert.NotContains(t, w.writes, "DELETE pods/web")
			assert.Contains(t, w.actions, "withheld: evict shop/web (a PodDisruptionBudget does not allow it)")
		},
		"waits while Karpenter is down": func(t *testing.T, w *world) {
			s := overdue()
			w.objects["leases/"+karpenterLease] = leaderLease(s.Now().Add(-time.Minute))
			w.play(s)
			require.Empty(t, w.writes)
			back := leaderLease(s.Now().Add(time.Hour))
			back.Spec.AcquireTime, w.objects["leases/"+karpenterLease] = new(metav1.NewMicroTime(s.Now())), back
			w.run(karpenterStart - 2*time.Second)
			require.Empty(t, w.writes, "it has yet to register the nodes that came meanwhile")
			w.run(10 * time.Second)
			assert.Equal(t, []string{warning, cordon}, w.writes)
		},
		"drains three nodes of ten, before any watch shows its marks": func(t *testing.T, w *world) {
			w.addOverdue(10)
			w.run(5 * time.Second)
			assert.Equal(t, mostDrains, strings.Count(strings.Join(w.writes, "\n"), "PATCH nodes/"))
		},
		"a node that registered unseen": func(t *testing.T, w *world) {
			w.playStale(overdue(), func(s *story.Story) { register(s) })
			assert.Empty(t, w.writes)
		},
		"a node with no workload": func(t *testing.T, w *world) {
			w.play(overdue(story.OwnedBy("DaemonSet", "cni")))
			assert.Empty(t, w.writes)
		},
		"a pod with do-not-disrupt":       onlyWarns(marked(overdue(story.DoNotDisrupt), kube.FieldManager)),
		"a Node with do-not-disrupt":      onlyWarns(overdue().EditNode(annotate(disruptor.DoNotDisrupt))),
		"a node that someone uncordoned":  onlyWarns(marked(overdue(), kube.FieldManager).Cordon(false)),
		"a pod that came past the cordon": onlyWarns(age(marked(overdue(), kube.FieldManager).Evict("web").Finish("web"), 13*time.Minute).Pod("web-2", story.TolerateAll)),
	})
}

// renamed makes the story one of another machine.
func renamed(s *story.Story, suffix string) *story.Story {
	for _, c := range s.Changes {
		c.Object.SetName(c.Object.GetName() + suffix)
		c.Object.SetUID(c.Object.GetUID() + types.UID(suffix))
		switch object := c.Object.(type) {
		case *corev1.Node:
			object.Spec.ProviderID += suffix
		case *kube.NodeClaim:
			object.Status.ProviderID += suffix
		case *corev1.Pod:
			object.Spec.NodeName += suffix
		}
	}
	return s
}
