package action

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestAnnounce(t *testing.T) {
	announced := func(n *corev1.Node) {
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: kube.AnnounceCondition, Status: corev1.ConditionTrue, Message: "earlier"})
	}
	inWorld(t, Announce, map[string]func(*testing.T, *world){
		"writes one condition once, although it never shows, and nothing of Karpenter's": func(t *testing.T, w *world) {
			w.play(story.New().Choose("Drifted"))
			w.run(5 * time.Minute)
			require.Equal(t, []string{"PATCH nodes/node-1/status"}, w.writes)
			assert.Contains(t, w.bodies[0], `"reason":"Drifted","message":"Node node-1 is disrupted: drifted, planned. Trace `)
			assert.NotContains(t, w.bodies[0], "resourceVersion")
		},
		"tells each workload once, with no NodeClaim": func(t *testing.T, w *world) {
			w.objects["statefulsets/db"] = &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db", UID: "db-uid"}}
			s := story.Unmanaged().Pod("db-0", story.OwnedBy("StatefulSet", "db")).Pod("db-1", story.OwnedBy("StatefulSet", "db")).Pod("solo")
			w.play(s.At(time.Minute).Cordon(true).Evict("db-0").Evict("db-1").Evict("solo"))
			w.run(time.Minute)
			require.Equal(t, []string{"PATCH nodes/node-1/status", "POST events", "POST events"}, w.writes)
			assert.Contains(t, w.bodies[1], `"kind":"StatefulSet","namespace":"shop","name":"db","uid":"db-uid"`)
			assert.Contains(t, w.bodies[2], `"kind":"Pod","namespace":"shop","name":"solo"`)
			require.NotEmpty(t, w.told)
			assert.Equal(t, "db", w.told[0].Workload.Name)
			assert.Len(t, w.actions, 2, "the Events are recorded as one")
		},
		"comes back by itself to the Events that a pause withheld, since the verdict may rest": func(t *testing.T, w *world) {
			w.paused = "paused"
			w.play(story.Unmanaged().Pod("solo").At(time.Minute).Cordon(true).Evict("solo"))
			require.Empty(t, w.writes)
			require.Empty(t, w.controller.Pending(), "not every second")
			time.Sleep(retryEvents + time.Second)
			require.Equal(t, []string{story.Node}, w.controller.Pending())
			w.paused = ""
			w.run(10 * time.Second)
			require.Contains(t, w.writes, "POST events")
			assert.Empty(t, w.controller.Pending())
		},
		"gives withheld Events up when the disruption closes": func(t *testing.T, w *world) {
			w.paused = "paused"
			s := story.New().Pod("solo").At(time.Minute).Delete().Evict("solo")
			w.play(s)
			w.play(s.Finish("solo").Terminate().Gone())
			w.run(5 * time.Minute)
			w.paused = ""
			w.run(time.Minute)
			assert.Empty(t, w.writes)
			assert.Empty(t, w.controller.Pending())
		},
		"posts one Event in an overload, and the rest after it, also when the disruption has closed": func(t *testing.T, w *world) {
			events := func() int { return strings.Count(strings.Join(w.writes, ","), "POST events") }
			w.isOverloaded = true
			s := story.New().Pod("a", story.OwnedBy("Job", "a")).Pod("b", story.OwnedBy("Job", "b")).Pod("c", story.OwnedBy("Job", "c"))
			w.play(s.At(time.Minute).Delete().Evict("a").Evict("b"))
			w.play(s.At(70 * time.Second).Evict("c").Finish("a").Finish("b").Finish("c").Terminate().Gone())
			w.run(2 * time.Minute)
			require.True(t, w.verdicts(story.Node)[0].Closed)
			require.Equal(t, 1, events())
			require.Empty(t, w.controller.Pending())
			w.isOverloaded = false
			require.Equal(t, []string{story.Node}, w.controller.Pending())
			w.Path.Prune(time.Now())
			w.status = http.StatusInternalServerError
			w.run(0)
			require.Equal(t, 3, events())
			w.status, w.actions = http.StatusOK, nil
			w.run(time.Minute)
			assert.Equal(t, 5, events(), "the two that failed are tried again")
			assert.Empty(t, w.actions, "the Events are recorded as one")
			assert.Empty(t, w.controller.Pending())
		},
		"has a verdict that rests derived only for a pod that is new": func(t *testing.T, w *world) {
			s := story.New().Pod("a", story.OwnedBy("Job", "a")).Pod("b", story.OwnedBy("Job", "b"))
			w.play(s.At(time.Minute).Delete().Evict("a").Finish("a").Terminate().Gone())
			w.rests, w.askedWhole, w.bodies = true, 0, nil
			w.run(3 * time.Second)
			require.Zero(t, w.askedWhole)
			w.play(s.At(65*time.Second).Kill("b", false).Finish("b"))
			w.run(3 * time.Second)
			assert.Equal(t, 1, w.askedWhole)
			require.Len(t, w.bodies, 1)
			assert.Contains(t, w.bodies[0], `"kind":"Pod","namespace":"shop","name":"b","uid":"`)
		},
		"forgets what it owed once it has lost the lead": func(t *testing.T, w *world) {
			w.isOverloaded = true
			w.play(story.New().Pod("a").Pod("b", story.OwnedBy("Job", "b")).At(time.Minute).Delete().Evict("a").Evict("b"))
			w.isOverloaded = false
			require.NotEmpty(t, w.controller.Pending())
			time.Sleep(owedFor + time.Second)
			assert.Empty(t, w.controller.Pending())
		},
		"tells the pod if its owner is another API group's": func(t *testing.T, w *world) {
			w.play(story.Unmanaged().Pod("db-0", story.OwnedBy("StatefulSet", "db")).At(time.Minute).Cordon(true).Evict("db-0"))
			require.Len(t, w.bodies, 2)
			assert.Contains(t, w.bodies[1], `"kind":"Pod","namespace":"shop","name":"db-0"`)
		},
		"clears the condition on a cancellation, paused or not": func(t *testing.T, w *world) {
			w.paused = "paused"
			s := story.New().Choose("Drifted").EditNode(announced)
			w.play(s)
			require.Empty(t, w.writes)
			w.play(s.At(time.Minute).Withdraw())
			require.Len(t, w.writes, 1)
			assert.Contains(t, w.bodies[0], `"conditions":[{"$patch":"delete","type":"nodeobit.dev/Disrupted"}]`)
		},
		"reports a failure once, and slows down": func(t *testing.T, w *world) {
			w.status = http.StatusForbidden
			w.play(story.New().Choose("Drifted"))
			w.run(5 * time.Minute)
			require.Len(t, w.actions, 1)
			assert.Contains(t, w.actions[0], "failed: ")
			assert.InDelta(t, 16, len(w.writes), 3)
		},
	})
}
