package archive_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

const (
	s = time.Second
	// The times of a consolidation, after the stories' start.
	drainAt, terminateAt, goneAt, overAt = 40 * s, 55 * s, 150 * s, 10 * time.Minute
)

// untilDrained waits for a replacement, and then drains two pods.
func untilDrained() *story.Story {
	return story.New().At(-30*time.Minute).Lease(watch.Added, true).Pod("web").Pod("db").
		Condition("Consolidatable", metav1.ConditionTrue, "").At(0).Choose("Underutilized").
		At(drainAt).Delete().Evict("web").Evict("db").At(drainAt + 5*s).Finish("web").At(drainAt + 10*s).Finish("db")
}

func terminated(told *story.Story) *story.Story {
	return told.Terminate().ShutDown().At(goneAt-45*s).Unknown().At(goneAt).NodeGone().Lease(watch.Deleted, true).At(goneAt + 5*s).ClaimGone()
}

func consolidation() *story.Story { return terminated(untilDrained().At(terminateAt)) }

const drainStalledAt = 30 * time.Minute

// stalledDrain has evicted one pod of two.
func stalledDrain() *story.Story {
	return story.New().At(-30*time.Minute).Lease(watch.Added, true).Pod("web").Pod("db").At(0).Choose("Drifted").
		At(drainAt).Delete().Evict("web").At(drainAt + 5*s).Finish("web").At(drainStalledAt)
}

func stalledDrainEnded() *story.Story {
	return stalledDrain().At(40*time.Minute).Evict("db").At(40*time.Minute+5*s).Finish("db").Terminate().
		At(41*time.Minute).Gone().Lease(watch.Deleted, true)
}

func TestEachSpanGoesWhenItsStepHasSettled(t *testing.T) {
	simulate(t, "a consolidation", func(t *testing.T, c *cluster) {
		c.play(consolidation())
		p := c.start()
		c.until(drainAt + 3*s)
		assert.ElementsMatch(t, []string{"mark consolidatable", "taint"}, c.collector.names())
		c.until(terminateAt + 3*s)
		assert.ElementsMatch(t, []string{"mark consolidatable", "taint", "drain", "evict", "evict"}, c.collector.names())
		c.until(goneAt + 20*s)
		assert.Subset(t, c.collector.names(), []string{"terminate", "NotReady", "Unknown"})
		assert.Len(t, c.collector.names(), 8, "the Lease can return, so its span waits with the root")
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
		assert.LessOrEqual(t, c.api.writes(), 7)
		assert.EqualValues(t, 1, p.closed.Load())
		assert.EqualValues(t, 1, p.logged.Load())
		for _, span := range c.collector.trace("") {
			assert.Equal(t, 1, span.times, span.GetName())
		}
	})
	simulate(t, "a drain that a late pod opens again", func(t *testing.T, c *cluster) {
		const again = drainAt + 40*s
		c.play(terminated(untilDrained().At(again).Pod("late").Evict("late").At(again + 10*s).Finish("late")))
		c.start()
		c.until(again + 9*s)
		assert.Empty(t, c.collector.named("drain"))
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
		assert.GreaterOrEqual(t, c.collector.named("drain")[0].GetEndTimeUnixNano(), uint64(story.Start.Add(again+10*s).UnixNano()))
	})
	simulate(t, "a Lease that returns", func(t *testing.T, c *cluster) {
		c.play(consolidation().At(goneAt+20*s).Lease(watch.Added, false))
		c.start()
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
		require.Len(t, c.collector.named("lease GC")[0].GetEvents(), 1)
		assert.Equal(t, "lease-leaked", c.collector.named("lease GC")[0].GetEvents()[0].GetName())
	})
	simulate(t, "a symptom that was expected until the node overstayed", func(t *testing.T, c *cluster) {
		c.play(untilDrained().At(terminateAt).Terminate().ShutDown().At(100 * s).Unknown().At(time.Hour).Gone())
		c.start()
		c.until(time.Hour + overAt)
		c.assertWhole(c.onlyRecord())
		expected := func(name string) bool {
			attributes := c.collector.named(name)[0].GetAttributes()
			i := slices.IndexFunc(attributes, func(a *commonpb.KeyValue) bool { return a.GetKey() == "nodeobit.expected" })
			return attributes[i].GetValue().GetBoolValue()
		}
		assert.True(t, expected("NotReady"))
		assert.False(t, expected("Unknown"))
	})
	simulate(t, "a lost node, with no step that has settled", func(t *testing.T, c *cluster) {
		c.play(story.New().At(-time.Minute).Pod("web").At(0).Unknown().At(5 * time.Minute).Gone())
		c.start()
		c.until(5 * s)
		assert.Equal(t, []string{"alert"}, c.collector.names())
		assert.Equal(t, 1, c.api.writes())
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
	})
}

func TestTheSpansOfAControllerThatIsStalledWaitAndTheOthersArrive(t *testing.T) {
	for _, name := range lifecycle.Controllers() {
		short := string(name[len("nodeobit.dev/"):])
		simulate(t, short, func(t *testing.T, c *cluster) {
			c.play(consolidation())
			p := c.start(func(p *process) { p.stalled = short })
			c.until(overAt)
			scopes := map[string]bool{}
			for _, span := range c.collector.trace("") {
				scopes[span.scope] = true
			}
			for _, other := range lifecycle.Controllers() {
				assert.Equal(t, other != name, scopes[string(other)], other)
			}
			assert.Empty(t, c.collector.named("node disruption"), "the root says that the trace is whole")

			close(p.release)
			c.until(overAt + 2*s)
			c.assertWhole(c.onlyRecord())
		})
	}
}

func TestASpanIDHasOneContentThroughAKillInAnyRequest(t *testing.T) {
	for request := range int64(12) {
		simulate(t, fmt.Sprint("request ", request+1), func(_ *testing.T, c *cluster) {
			c.play(consolidation())
			p := c.start()
			p.lastRequest.Store(request + 1)
			p.liveUntil(story.Start.Add(overAt))
			c.start()
			c.until(2 * overAt)
			c.assertWhole(c.onlyRecord())
		})
	}
}

func TestOnlyWhatIsStoredIsSent(t *testing.T) {
	for _, killed := range []bool{false, true} {
		simulate(t, fmt.Sprint("writes fail for long; killed: ", killed), func(t *testing.T, c *cluster) {
			c.play(consolidation())
			p := c.start()
			c.until(terminateAt - s)
			before := c.collector.names()
			c.api.set(func() { c.api.writesFail = true })
			c.until(time.Hour)
			assert.Equal(t, before, c.collector.names())
			assert.EqualValues(t, 1, p.logged.Load(), "the log does not wait for the record")
			assert.EqualValues(t, 1, p.closed.Load(), "nor do the metrics")
			if killed {
				p.kill()
				c.start()
			}
			c.api.set(func() { c.api.writesFail = false })
			c.until(time.Hour + overAt)
			o := c.assertWhole(c.onlyRecord())
			assert.Equal(t, lifecycle.OutcomeTerminated, o.Outcome)
			assert.EqualValues(t, 1, p.closed.Load())
		})
	}
	simulate(t, "a CRD that has no field for spans", func(t *testing.T, c *cluster) {
		c.api.oldCRD = true
		c.play(consolidation())
		c.start()
		c.until(goneAt + 20*s)
		assert.Empty(t, c.collector.names())
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
	})
}

func TestNothingIsSentTwiceThroughAnOrderlyRestart(t *testing.T) {
	for name, answer := range map[string]*collectorpb.ExportTracePartialSuccess{
		"after a success": nil, "after a warning": {ErrorMessage: "deprecated"}, "after a partial success": {RejectedSpans: 1},
	} {
		simulate(t, name, func(t *testing.T, c *cluster) {
			c.collector.answer = answer
			c.play(consolidation())
			p := c.start()
			c.until(terminateAt + 20*s)
			p.stop()
			assert.Equal(t, 5, c.onlyRecord().Spans.Sent)
			c.start()
			c.until(overAt)
			c.assertWhole(c.onlyRecord())
			assert.False(t, slices.ContainsFunc(c.collector.trace(""), func(a arrival) bool { return a.times > 1 }))
		})
	}
}

func TestWithoutRecords(t *testing.T) {
	simulate(t, "a run on its own sends spans ahead, and a restart reuses no ID", func(t *testing.T, c *cluster) {
		c.api.absent = true
		c.play(consolidation())
		p := c.start(onALaptop)
		c.until(terminateAt + 3*s)
		assert.Len(t, c.collector.named("drain"), 1)
		p.kill()
		c.start(onALaptop)
		c.until(overAt)
		assert.Len(t, c.collector.named("node disruption"), 1)
	})
	simulate(t, "a follower sends what closed while nobody led", func(t *testing.T, c *cluster) {
		c.api.absent = true
		c.play(consolidation())
		leader := c.start()
		follower := c.start(func(p *process) {
			p.follows.Store(true)
			p.options.OtherLed = func() time.Time { return lifecycle.Earliest(time.Now(), story.Start.Add(goneAt)) }
		})
		c.until(goneAt)
		leader.kill()
		assert.Empty(t, c.collector.names(), "the follower could not know what was sent")
		c.until(overAt)
		follower.follows.Store(false)
		c.until(overAt + 2*s)
		assert.Subset(t, c.collector.names(), []string{"node disruption", "drain", "terminate"})
	})
	simulate(t, "a follower reuses no ID of the spans that a stall sent ahead", func(t *testing.T, c *cluster) {
		c.api.absent = true
		c.play(stalledDrainEnded())
		leader, follower := c.start(), c.start(func(p *process) { p.follows.Store(true) })
		c.until(drainStalledAt)
		require.Len(t, c.collector.named("evict"), 1)
		leader.kill()
		t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.version=the follower's")
		follower.follows.Store(false)
		c.until(time.Hour)
		require.Len(t, c.collector.named("drain"), 1)
		children := slices.DeleteFunc(c.collector.named("evict"), func(a arrival) bool {
			return !slices.Equal(a.GetParentSpanId(), c.collector.named("drain")[0].GetSpanId())
		})
		assert.Len(t, children, 2)
	})
	simulate(t, "a follower lets go of what the leader sent", func(t *testing.T, c *cluster) {
		c.api.absent = true
		c.play(consolidation())
		leader, follower := c.start(), c.start(func(p *process) { p.follows.Store(true) })
		c.until(overAt)
		leader.kill()
		follower.follows.Store(false)
		c.until(2 * overAt)
		assert.EqualValues(t, 1, leader.closed.Load())
		assert.Zero(t, follower.closed.Load())
	})
	simulate(t, "a CRD that comes in mid-disruption", func(t *testing.T, c *cluster) {
		c.api.absent = true
		c.play(consolidation())
		c.start(onALaptop)
		c.until(terminateAt + 20*s)
		c.api.set(func() { c.api.absent = false })
		c.until(terminateAt + 40*s)
		assert.Equal(t, v1alpha1.Open, record.StateOf(c.onlyRecord()))
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
	})
}
