package archive_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	rotatedNodes = 8
	webReplicas  = 6
	shortSettle  = 3 * time.Second
)

type dice struct{ *rand.Rand }

func (d dice) upTo(most time.Duration) time.Duration { return time.Duration(d.Int64N(int64(most) + 1)) }

// rotation deletes one node after another. The pods of one workload are evicted onto those that are left.
type rotation struct {
	dice
	// left holds the nodes that take pods. The last is never deleted.
	left   []*story.Story
	pods   map[*story.Story][]string
	made   int
	agenda []happening
}

type happening struct {
	at time.Duration
	do func(now time.Duration)
}

func rotate(d dice) (changes []kube.Change) {
	r := &rotation{dice: d, pods: map[*story.Story][]string{}}
	for i := range rotatedNodes + 1 {
		r.left = append(r.left, story.Named(fmt.Sprint("node-", i)).At(-time.Minute).Lease(watch.Added, true))
	}
	nodes := slices.Clone(r.left)
	for range webReplicas {
		r.startPod(-30 * time.Second)
	}
	at := 5 * time.Second
	for _, node := range nodes[:rotatedNodes] {
		at += d.upTo(2 * time.Second)
		r.plan(at, func(now time.Duration) { r.remove(node, now) })
	}
	for len(r.agenda) > 0 {
		next := r.agenda[0]
		r.agenda = r.agenda[1:]
		next.do(next.at)
	}
	for _, node := range nodes {
		changes = append(changes, node.Changes[1:]...) // the first ends a list
	}
	slices.SortStableFunc(changes, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	return changes
}

func (r *rotation) plan(at time.Duration, do func(time.Duration)) {
	i, _ := slices.BinarySearchFunc(r.agenda, at, func(h happening, at time.Duration) int { return int(h.at - at) })
	r.agenda = slices.Insert(r.agenda, i, happening{at, do})
}

func (r *rotation) startPod(now time.Duration) {
	r.made++
	node, name := r.left[r.IntN(len(r.left))], fmt.Sprint("web-", r.made)
	advance(node, now).Pod(name, story.OwnedBy("StatefulSet", "web"))
	r.pods[node] = append(r.pods[node], name)
}

func (r *rotation) remove(node *story.Story, now time.Duration) {
	r.left = r.left[1:]
	advance(node, now).Delete()
	then := func(at time.Duration, do func()) {
		r.plan(at, func(time.Duration) { advance(node, at); do() })
	}
	for _, pod := range r.pods[node] {
		evicted := now + r.upTo(time.Second)
		then(evicted, func() { node.Evict(pod) })
		r.plan(evicted+20*time.Millisecond+r.upTo(time.Second), r.startPod)
		then(evicted+time.Second, func() { node.Finish(pod) })
	}
	gone := now + 8*time.Second + r.upTo(5*time.Second)
	then(now+5*time.Second, func() { node.Terminate() })
	then(now+7*time.Second, func() { node.ShutDown() })
	then(gone, func() { node.NodeGone() })
	then(gone+r.upTo(2*time.Second), func() { node.ClaimGone() })
	then(gone+r.upTo(5*time.Second), func() { node.Lease(watch.Deleted, true) })
}

func advance(s *story.Story, to time.Duration) *story.Story {
	return s.At(max(to, s.Now().Sub(story.Start)))
}

func TestARotationEndsInOneWholeTraceForEachNodeWhateverTheKillsAndTheLag(t *testing.T) {
	for seed := range uint64(24) {
		simulate(t, fmt.Sprint("seed ", seed), func(t *testing.T, c *cluster) {
			c.dice = dice{rand.New(rand.NewPCG(seed, 0))}
			c.lag = []time.Duration{50 * time.Millisecond, time.Second, 4 * time.Second}[seed%3]
			c.changes, c.settle = rotate(c.dice), shortSettle
			longestLife := []time.Duration{2 * time.Second, 10 * time.Second}[seed%2]
			for end := c.changes[len(c.changes)-1].Seen.Add(20 * time.Second); time.Now().Before(end); {
				p := c.start()
				// Some die within a request: it takes effect, and they never hear so.
				p.lastRequest.Store(c.Int64N(40))
				p.liveUntil(p.ready.Add(c.upTo(longestLife)))
				time.Sleep(c.upTo(3 * time.Second))
			}
			c.start()
			time.Sleep(shortSettle + 5*time.Second)

			nodes := map[string]bool{}
			for _, r := range c.api.all() {
				o := c.assertWhole(r)
				assert.False(t, nodes[o.Node], "%s has two records", o.Node)
				nodes[o.Node] = true
				for _, i := range o.Impact {
					assert.LessOrEqual(t, i.ReadyBefore, webReplicas, o.Node)
				}
				for _, f := range o.Findings {
					assert.Equal(t, rules.Info, f.Severity, "%s: %s", o.Node, f.Message)
				}
			}
			assert.Len(t, nodes, rotatedNodes)
		})
	}
}
