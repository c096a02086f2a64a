package archive_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// edit changes the only record behind nodeobit's back.
func (c *cluster) edit(change func(*nodeDisruption)) *nodeDisruption {
	r := c.onlyRecord()
	change(r)
	r, err := c.api.apply(watch.Modified, r)
	require.NoError(c.t, err)
	return r
}

func TestARecordThatCannotBeReadIsLeftAsItIs(t *testing.T) {
	for name, change := range map[string]func(*nodeDisruption){
		"a later release's obituary": func(r *nodeDisruption) { r.Obituary.Encoding = "cbor" },
		"a later release's spans":    func(r *nodeDisruption) { r.Spans.Encoding = "arrow" },
		"a damaged obituary":         func(r *nodeDisruption) { r.Obituary.Data = []byte("nonsense") },
		"damaged spans":              func(r *nodeDisruption) { r.Spans = record.PackSpans([]byte("nonsense"), 0) },
	} {
		for state, at := range map[v1alpha1.State]time.Duration{v1alpha1.Open: terminateAt + 20*s, v1alpha1.Unsent: overAt} {
			simulate(t, fmt.Sprint(name, ", ", state), func(t *testing.T, c *cluster) {
				c.play(consolidation())
				c.collector.down = true
				p := c.start()
				c.until(at)
				p.kill()
				before := c.edit(change)
				require.Equal(t, state, record.StateOf(before))
				c.collector.setDown(false)
				c.start()
				c.until(time.Hour)
				assert.Equal(t, before, c.onlyRecord())
				if state == v1alpha1.Open {
					assert.Len(t, c.collector.named("node disruption"), 1, "it goes on in memory")
				}
			})
		}
	}
}

func TestOnlyAnInstallationRemovesRecordsOrChangesItsOwn(t *testing.T) {
	hasty := func(p *process) { p.options.Retention, p.options.MaxRecords = s, 1 }
	for state, at := range map[v1alpha1.State]time.Duration{v1alpha1.Open: terminateAt + 20*s, v1alpha1.Unsent: overAt} {
		simulate(t, string(state), func(t *testing.T, c *cluster) {
			c.play(consolidation())
			c.collector.down = true
			installation := c.start()
			c.until(at)
			installation.stop()
			before := c.onlyRecord()
			require.Equal(t, state, record.StateOf(before))
			c.collector.setDown(false)
			laptop := c.start(onALaptop, hasty)
			c.until(time.Hour)
			laptop.stop()
			assert.Equal(t, before, c.onlyRecord())
		})
	}
	simulate(t, "done", func(t *testing.T, c *cluster) {
		c.play(consolidation())
		laptop := c.start(onALaptop, hasty)
		c.until(time.Hour)
		laptop.stop()
		c.assertWhole(c.onlyRecord())
		c.start(hasty)
		c.until(time.Hour + 10*s)
		assert.Empty(t, c.api.all())
	})
}

// storeAsFirstRelease writes the story's record as 0.1.0 did: with no spans, and with the obituary that it sent some ahead from.
func (c *cluster) storeAsFirstRelease(told *story.Story, state v1alpha1.State, early *rules.Obituary, earlySent bool) {
	r, err := record.New(judged(told), state)
	require.NoError(c.t, err)
	if early != nil {
		packed, err := record.New(early, v1alpha1.Open)
		require.NoError(c.t, err)
		r.Early, r.EarlySent = &packed.Obituary, earlySent
	}
	_, err = c.api.apply(watch.Added, r)
	require.NoError(c.t, err)
}

func judged(told *story.Story) *rules.Obituary {
	return new(rules.Judge(told.Disruptions()[0], rules.DefaultSettings()))
}

func TestAnUpgradeFromTheFirstRelease(t *testing.T) {
	const stalledAt, endAt = 30 * time.Minute, 40 * time.Minute
	stalled := func() *story.Story {
		return untilDrained().At(terminateAt).Terminate().ShutDown().At(100 * s).Unknown().At(stalledAt)
	}
	ended := func() *story.Story { return stalled().At(endAt).Gone().Lease(watch.Deleted, true).At(endAt + overAt) }

	simulate(t, "an unsent record", func(_ *testing.T, c *cluster) {
		c.until(overAt)
		c.storeAsFirstRelease(consolidation().At(overAt), v1alpha1.Unsent, nil, false)
		first := c.start()
		first.lastRequest.Store(2) // the spans are stored and sent, and the record is not marked
		c.until(overAt + 5*s)
		first.kill()
		c.start()
		c.until(2 * overAt)
		c.assertWhole(c.onlyRecord())
	})
	simulate(t, "a stalled drain whose first spans were not sent", func(_ *testing.T, c *cluster) {
		c.play(stalledDrainEnded())
		c.until(drainStalledAt)
		c.storeAsFirstRelease(stalledDrain(), v1alpha1.Open, judged(stalledDrain()), false)
		c.start()
		c.until(2 * time.Hour)
		c.assertWhole(c.onlyRecord())
	})
	for name, early := range map[string]struct{ sent, known bool }{
		"were sent": {true, true}, "were not sent": {false, false}, "were sent just before a kill": {true, false},
	} {
		for state, told := range map[v1alpha1.State]*story.Story{v1alpha1.Open: stalled(), v1alpha1.Unsent: ended()} {
			simulate(t, fmt.Sprint(state, ", with early spans that ", name), func(t *testing.T, c *cluster) {
				c.play(ended())
				c.until(told.Now().Sub(story.Start))
				c.storeAsFirstRelease(told, state, judged(stalled()), early.known)
				if early.sent {
					require.NoError(t, tracing.NewSender(c.collector).Send(t.Context(), tracing.Early(judged(stalled()))))
				}
				c.start()
				c.until(2 * time.Hour)
				if early.sent == early.known {
					c.assertWhole(c.onlyRecord())
				} else { // nothing says that they went, so they go again, under other IDs
					assert.Len(t, c.collector.named("drain"), 2)
					assert.Len(t, c.collector.named("node disruption"), 1)
				}
			})
		}
	}
}

func TestAnOpenRecordThatIsDeletedIsWrittenAgainWithItsSpans(t *testing.T) {
	simulate(t, "in mid-termination", func(t *testing.T, c *cluster) {
		c.play(consolidation())
		p := c.start()
		c.until(terminateAt + 20*s)
		_, err := c.api.apply(watch.Deleted, c.onlyRecord())
		require.NoError(t, err)
		c.until(terminateAt + 25*s)
		p.kill()
		c.start()
		c.until(overAt)
		c.assertWhole(c.onlyRecord())
	})
}

func TestAnOpenRecordThatTheClusterDoesNotBearOutIsClosed(t *testing.T) {
	simulate(t, "with its spans", func(t *testing.T, c *cluster) {
		c.until(terminateAt)
		o := judged(untilDrained())
		o.Facts, o.Coverage = nil, lifecycle.Coverage{}
		r, err := record.New(o, v1alpha1.Open)
		require.NoError(t, err)
		_, err = c.api.apply(watch.Added, r)
		require.NoError(t, err)
		c.start()
		c.until(terminateAt + time.Minute)
		assert.Equal(t, lifecycle.OutcomeCancelled, c.assertWhole(c.onlyRecord()).Outcome)
	})
}
