package archive_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	massNodes = 60
	// allGone is when the last node of a mass rotation has gone, and resting when its verdict rests.
	allGone = 30 * time.Second
	resting = allGone + 10*time.Second
)

// rotateInMass takes enough nodes away for their verdicts to take turns. It returns their stories.
func (c *cluster) rotateInMass() (nodes []*story.Story) {
	spare := story.Named("spare").At(-time.Minute).Pod("web-stays", story.OwnedBy("StatefulSet", "web"))
	for i := range massNodes {
		at, pod := 5*time.Second+time.Duration(i)*100*time.Millisecond, fmt.Sprint("web-", i)
		node := story.Named(fmt.Sprint("node-", i)).At(-time.Minute).Pod(pod, story.OwnedBy("StatefulSet", "web"))
		node.At(at).Choose("Drifted").Delete().Evict(pod).At(at + 3*time.Second).Finish(pod).Terminate().At(at + 15*time.Second).Gone()
		spare.At(at+2*time.Second).Pod(pod+"-new", story.OwnedBy("StatefulSet", "web"))
		nodes = append(nodes, node)
	}
	c.playAll(append(slices.Clone(nodes), spare))
	return nodes
}

func (c *cluster) playAll(stories []*story.Story) {
	for _, s := range stories {
		c.changes = append(c.changes, s.Changes[1:]...) // the first ends a list
	}
	slices.SortStableFunc(c.changes, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
}

func (p *process) outlines() int {
	return len(slices.DeleteFunc(p.ledger.Outlines(), func(o *rules.Obituary) bool { return !o.IsOutline }))
}

func assertHasItsPod(t *testing.T, o *rules.Obituary) {
	t.Helper()
	assert.Len(t, o.Pods, 1, o.Node)
	assert.Len(t, o.Impact, 1, o.Node)
	assert.True(t, slices.ContainsFunc(o.Steps, func(s lifecycle.Step) bool { return s.Name == lifecycle.StepEvict }), o.Node)
}

func TestVerdictsThatRest(t *testing.T) {
	simulate(t, "suppress for as long, close as soon, and are stored whole", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start()
		c.until(resting)
		require.Equal(t, massNodes, p.outlines())
		for _, v := range p.ledger.All() {
			assertHasItsPod(t, v.Obituary)
		}

		c.until(allGone + c.settle)
		require.Len(t, c.api.all(), massNodes)
		for _, r := range c.api.all() {
			o := c.assertWhole(r)
			assertHasItsPod(t, o)
			assert.WithinDuration(t, o.End.Add(c.settle), o.AsOf, time.Second, o.Node)
		}

		c.until(3 * time.Minute)
		require.Equal(t, massNodes, p.outlines())
		for _, o := range p.ledger.Outlines() {
			assert.True(t, o.Symptoms.Expected, o.Node)
			assert.WithinDuration(t, time.Now(), o.AsOf, 15*time.Second, o.Node)
		}
		c.until(allGone + rules.DefaultSettings().Linger)
		assert.Empty(t, p.ledger.Outlines())
	})
	simulate(t, "are stored whole by a leader that stops", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start()
		c.until(resting)
		require.Equal(t, massNodes, p.outlines())
		p.stop()
		for _, r := range c.api.all() {
			o, err := record.Read(r)
			require.NoError(t, err)
			assertHasItsPod(t, o)
			assert.Equal(t, lifecycle.OutcomeTerminated, o.Outcome, o.Node)
		}
		c.start()
		c.until(allGone + c.settle + 20*time.Second)
		for _, r := range c.api.all() {
			assertHasItsPod(t, c.assertWhole(r))
		}
	})
	simulate(t, "are judged anew on new evidence", func(t *testing.T, c *cluster) {
		first := c.rotateInMass()[0]
		first.Changes = first.Changes[:1]
		c.playAll([]*story.Story{first.At(resting+time.Second).Lease(watch.Added, false)})
		p := c.start()
		c.until(resting)
		require.Equal(t, massNodes, p.outlines())
		c.until(resting + 1100*time.Millisecond)
		kept := p.ledger.Outlines() // Of would derive it anew, judged or not
		woken := kept[slices.IndexFunc(kept, func(o *rules.Obituary) bool { return o.Node == "node-0" })]
		assert.False(t, woken.IsOutline)
		step, _ := woken.Waiting()
		assert.Equal(t, lifecycle.StepLeaseGC, step.Name)
	})
	simulate(t, "are judged in their turn while an instance outlives its Node, and lose no span", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		node := story.Named("slow").At(-time.Minute).Pod("web-slow", story.OwnedBy("StatefulSet", "web"))
		node.At(12 * time.Second).Choose("Drifted").Delete().Evict("web-slow").At(15 * time.Second).Finish("web-slow").Terminate().NodeGone()
		node.At(time.Minute).ClaimGone()
		c.playAll([]*story.Story{node})
		p := c.start()
		slow := func() *rules.Obituary {
			kept := p.ledger.Outlines()
			return kept[slices.IndexFunc(kept, func(o *rules.Obituary) bool { return o.Node == "slow" })]
		}
		c.until(20 * time.Second)
		require.True(t, slow().IsOutline)

		c.until(50 * time.Second)
		step, _ := slow().Waiting()
		assert.Equal(t, lifecycle.StepTerminate, step.Name)
		assert.WithinDuration(t, time.Now(), step.End, 13*time.Second)
		records := c.api.all()
		r := records[slices.IndexFunc(records, func(r *v1alpha1.NodeDisruption) bool { return r.Summary.Node == "slow" })]
		assert.EqualValues(t, lifecycle.OutcomeTerminated, r.Summary.Outcome)
		assert.NotNil(t, r.Spans, "those of the drain")

		c.until(time.Hour)
		for _, r := range c.api.all() {
			assertHasItsPod(t, c.assertWhole(r))
		}
	})
	simulate(t, "have their end stored by a writer that always comes after they rest", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		node := story.Named("late").At(-time.Minute).Pod("web-late", story.OwnedBy("StatefulSet", "web"))
		node.At(12 * time.Second).Choose("Drifted").Delete().Evict("web-late").At(15 * time.Second).Finish("web-late").Terminate()
		c.playAll([]*story.Story{node.At(25 * time.Second).NodeGone()})
		c.start(func(p *process) { p.lateFor = "late" })
		c.until(time.Minute)
		records := c.api.all()
		r := records[slices.IndexFunc(records, func(r *v1alpha1.NodeDisruption) bool { return r.Summary.Node == "late" })]
		assert.EqualValues(t, lifecycle.OutcomeTerminated, r.Summary.Outcome)
	})
	simulate(t, "tell of a Job that fails after its node has gone", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		c.kinds = append(c.kinds, "Event")
		node := story.Named("batch").At(-time.Minute).Pod("report")
		node.At(5 * time.Second).Choose("Drifted").Delete().Evict("report").At(8 * time.Second).Finish("report").Terminate()
		node.At(12*time.Second).Gone().At(allGone).EventAbout("Job", "report", "BackoffLimitExceeded", "")
		c.playAll([]*story.Story{node})
		p := c.start()
		c.until(allGone + 12*time.Second)
		assert.True(t, slices.ContainsFunc(p.ledger.Outlines(), func(o *rules.Obituary) bool { return len(o.Harms) > 0 }))
	})
	simulate(t, "get the write that failed, before they close", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		c.start()
		c.until(18 * time.Second)
		c.api.set(func() { c.api.writesFail = true })
		c.until(allGone)
		c.api.set(func() { c.api.writesFail = false })
		c.until(allGone + 40*time.Second)
		for _, r := range c.api.all() {
			assert.EqualValues(t, lifecycle.OutcomeTerminated, r.Summary.Outcome, r.Summary.Node)
		}
	})
	simulate(t, "get that write from a follower that takes over", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		leader, follower := c.start(), c.start(func(p *process) { p.follows.Store(true) })
		c.until(18 * time.Second)
		leader.kill()
		c.until(resting)
		require.Equal(t, massNodes, follower.outlines())
		follower.follows.Store(false)
		c.until(resting + 20*time.Second)
		for _, r := range c.api.all() {
			assert.EqualValues(t, lifecycle.OutcomeTerminated, r.Summary.Outcome, r.Summary.Node)
		}
	})
	simulate(t, "get a record again if theirs is deleted", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start()
		c.until(resting)
		require.Equal(t, massNodes, p.outlines())
		r := c.api.all()[0]
		require.NoError(t, p.Delete(t.Context(), r.Name, *metav1.NewRVDeletionPrecondition(r.ResourceVersion)))
		c.until(resting + 16*time.Second)
		assert.Len(t, c.api.all(), massNodes)
	})
	simulate(t, "are stored soon after a long outage", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start()
		c.api.set(func() { c.api.writesFail = true })
		c.until(135 * time.Second)
		require.Equal(t, massNodes, p.outlines())
		c.api.set(func() { c.api.writesFail = false })
		c.until(180 * time.Second)
		require.Len(t, c.api.all(), massNodes)
	})
	simulate(t, "hold up no terminate call", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start()
		for i := range massNodes {
			c.until(8*time.Second + time.Duration(i)*100*time.Millisecond + 50*time.Millisecond)
			assert.True(t, p.ledger.Of(lifecycle.Machine{Node: fmt.Sprint("node-", i)})[0].Symptoms.Expected, i)
		}
	})
}

func TestAnOverload(t *testing.T) {
	overloaded := func(p *process) { p.overloaded.Store(true) }
	assertAllWhole := func(t *testing.T, c *cluster) {
		t.Helper()
		require.Len(t, c.api.all(), massNodes)
		for _, r := range c.api.all() {
			assertHasItsPod(t, c.assertWhole(r))
		}
	}
	simulate(t, "holds up no terminate call, and writes only the opening and the end until it is over", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start(overloaded)
		for i := range massNodes {
			c.until(8*time.Second + time.Duration(i)*100*time.Millisecond + 50*time.Millisecond)
			assert.True(t, p.ledger.Of(lifecycle.Machine{Node: fmt.Sprint("node-", i)})[0].Symptoms.Expected, i)
		}
		c.until(allGone + c.settle + 10*time.Second)
		require.Len(t, c.api.all(), massNodes)
		for _, r := range c.api.all() {
			assert.EqualValues(t, lifecycle.OutcomeTerminated, r.Summary.Outcome, r.Summary.Node)
			assert.Equal(t, v1alpha1.Open, record.StateOf(r), r.Summary.Node)
			assert.EqualValues(t, 2, r.Generation, r.Summary.Node)
		}
		p.overloaded.Store(false)
		c.until(allGone + c.settle + 20*time.Second)
		assertAllWhole(t, c)
	})
	simulate(t, "that never ends postpones nothing for ever", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		c.start(overloaded)
		c.until(allGone + 2*time.Minute + 5*time.Second)
		assertAllWhole(t, c)
	})
	simulate(t, "loses nothing in an orderly stop", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start(overloaded)
		c.until(allGone + c.settle + 10*time.Second)
		p.stop()
		assertAllWhole(t, c)
	})
	simulate(t, "loses nothing of the nodes that have gone in a kill", func(t *testing.T, c *cluster) {
		c.rotateInMass()
		p := c.start(overloaded)
		c.until(resting)
		p.kill()
		c.start()
		c.until(resting + c.settle + time.Minute)
		assertAllWhole(t, c)
	})
}
