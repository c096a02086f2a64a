package action

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestCollectLeases(t *testing.T) {
	leaked := func() *story.Story { return story.Unmanaged().NodeGone().Lease(watch.Added, false) }
	nodeless := func() *story.Story {
		s := story.Unmanaged()
		s.Changes = nil
		return s.Lease(watch.Added, false)
	}
	never := func(s *story.Story, unseen func(*story.Story)) func(*testing.T, *world) {
		return func(t *testing.T, w *world) {
			w.playStale(s, unseen)
			w.run(time.Minute)
			assert.Empty(t, w.writes)
		}
	}
	asIs := func(*story.Story) {}
	inWorld(t, CollectLeases, map[string]func(*testing.T, *world){
		"waits until the kubelet has stopped": func(t *testing.T, w *world) {
			s := leaked()
			for i := range 12 {
				w.play(s.At(time.Duration(i)*10*time.Second).Lease(watch.Modified, false))
			}
			w.run(39 * time.Second)
			require.Empty(t, w.writes)
			w.run(2 * time.Second)
			require.Equal(t, []string{"DELETE leases/node-1"}, w.writes)
			assert.Contains(t, w.bodies[0], `"resourceVersion":"`+w.objects["leases/node-1"].GetResourceVersion()+`"`)
		},
		"gives a node that may be joining the registration timeout": func(t *testing.T, w *world) {
			w.play(nodeless())
			w.run(15*time.Minute - time.Second)
			require.Empty(t, w.writes)
			w.run(2 * time.Second)
			assert.Len(t, w.writes, 1)
		},
		"under a selector, leaves a Lease whose Node it never saw": func(t *testing.T, w *world) {
			w.Index.Scope.Selector = labels.Set{"pool": "canary"}.AsSelector()
			w.play(nodeless().At(time.Hour))
			assert.Empty(t, w.writes)
			assert.Len(t, w.actions, 1)
		},
		"renewed unseen":     never(leaked(), func(s *story.Story) { s.Lease(watch.Modified, false) }),
		"a Node came unseen": never(leaked(), func(s *story.Story) { s.Join(false) }),
		"the Node is there":  never(story.Unmanaged().Lease(watch.Added, false), asIs),
		"it has an owner":    never(story.Unmanaged().Lease(watch.Added, true).NodeGone(), asIs),
		"it had opted out":   never(story.Unmanaged().EditNode(annotate(kube.OptOut)).NodeGone().Lease(watch.Added, false), asIs),
	})
}
