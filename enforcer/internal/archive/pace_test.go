package archive

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// writesOf plays a story a second at a time, and counts the writes of its record while that is open.
func writesOf(told *story.Story, lasts time.Duration) (writes int) {
	store, changes := tracker.New(lifecycle.DefaultOptions()), told.Changes
	var p pace
	for now := story.Start; now.Before(story.Start.Add(lasts)); now = now.Add(time.Second) {
		for ; len(changes) > 0 && !changes[0].Seen.After(now); changes = changes[1:] {
			story.Feed(store, changes[0])
		}
		for _, d := range store.Of(lifecycle.Machine{Node: story.Node}, now) {
			progress := progressOf(new(rules.Judge(d, rules.DefaultSettings())))
			if !d.Closed && (writes == 0 || p.due(progress, now)) {
				p.wrote(progress, nil, now)
				writes++
			}
		}
	}
	return writes
}

func TestOnlyProgressIsWritten(t *testing.T) {
	const s = time.Second
	consolidation := story.New().Pod("web").Pod("db").Choose("Underutilized").Delete().At(s).Evict("web").At(2 * s).Evict("db").
		At(5 * s).Finish("web").At(8 * s).Finish("db").At(10 * s).Terminate().At(12 * s).ShutDown().At(50 * s).Unknown().At(65 * s).Gone()
	assert.Equal(t, 3, writesOf(consolidation, 10*time.Minute), "opened, drained and gone")

	blocked := story.New().Pod("web").Budget("web", 0).Choose("Drifted").Delete()
	assert.Equal(t, 2, writesOf(blocked, 20*time.Minute), "opened and stalled")

	flapping := story.New().Pod("web").Choose("Drifted").Delete()
	for at := 5 * s; at < 10*time.Minute; at += 10 * s {
		flapping.At(at).Unknown().At(at + 5*s).Ready()
	}
	assert.LessOrEqual(t, writesOf(flapping, 10*time.Minute), 1+promptWrites+10)
}

func TestAnOutageAndItsEndAreWrittenAtOnceWhenOtherPromptWritesAreUsedUp(t *testing.T) {
	s := story.Unmanaged().Pod("web", story.Serving).Pod("other").At(time.Minute).Cordon(true).Evict("other")
	progressNow := func() progress { return progressOf(new(rules.Judge(s.Disruptions()[0], rules.DefaultSettings()))) }
	var p pace
	for range 1 + promptWrites {
		p.wrote(progressNow(), nil, s.Now())
	}
	assertWritten := func(what string) {
		assert.False(t, p.due(progressNow(), s.Now()), "other changes may follow")
		assert.True(t, p.due(progressNow(), s.Now().Add(time.Second)), what)
		p.wrote(progressNow(), nil, s.Now().Add(time.Second))
	}
	s.At(65 * time.Second).Evict("web").Finish("web").At(66 * time.Second)
	assertWritten("the outage")
	s.At(70*time.Second).Pod("new", story.Serving)
	assertWritten("its end")
}

func TestAnEndFoundOnTakingOverIsWrittenAtOnce(t *testing.T) {
	var o rules.Obituary
	o.End, o.Steps = story.Start, []lifecycle.Step{{Name: lifecycle.StepTerminate, Open: true}}
	stored := progressOf(&o)
	o.Steps[0].Open = false

	resumed := pace{written: stored, wroteAt: story.Start}
	assert.False(t, resumed.due(stored, story.Start))
	assert.True(t, resumed.due(progressOf(&o), story.Start))

	var steady pace
	steady.wrote(stored, nil, story.Start)
	assert.False(t, steady.due(progressOf(&o), story.Start), "the closing write will hold it")
}

func TestNodesThatFailedCannotCrowdOutTheRest(t *testing.T) {
	limits, now := newThrottle(), story.Start
	var failed, planned rules.Obituary
	failed.FailedFirst = true
	allowed := 0
	for second := range 10 {
		for range 5000 {
			if limits.allow(&failed, true, now.Add(time.Duration(second)*time.Second)) {
				allowed++
			}
		}
	}
	now = now.Add(9 * time.Second)
	assert.Equal(t, failureBurst+9*failureWritesPerSecond, allowed)
	assert.True(t, limits.allow(&planned, false, now))
}

func TestWritesPauseWhileTheServerFails(t *testing.T) {
	limits, o, attempts := newThrottle(), &rules.Obituary{}, 0
	now := story.Start
	for ; !limits.hopeless(now); now = now.Add(100 * time.Millisecond) {
		if limits.allow(o, true, now) {
			limits.note(errors.New("etcd is full"), now)
			attempts++
		}
	}
	assert.Less(t, attempts, 10)
	assert.WithinDuration(t, story.Start.Add(giveUpAfter), now, longestPause)
	assert.False(t, limits.hopeless(now.Add(time.Hour)), "after an outage a write is tried first")
}

func TestRetentionTakesTheLeastValuableFirst(t *testing.T) {
	day := func(n int) time.Time { return story.Start.AddDate(0, 0, n) }
	candidates := []candidate{
		{name: "unsent", state: v1alpha1.Unsent, closed: day(1)},
		{name: "ticket", state: v1alpha1.Done, severity: rules.Warning, closed: day(2)},
		{name: "info", state: v1alpha1.Done, severity: rules.Info, closed: day(3)},
		{name: "new", state: v1alpha1.Done, closed: day(5)},
		{name: "old", state: v1alpha1.Done, closed: day(4)},
		{name: "expired", state: v1alpha1.Unsent, severity: rules.Critical, closed: day(-1)},
	}
	order := []string{"expired", "old", "new", "info", "ticket", "unsent"}
	for room := -1; room <= len(candidates); room++ {
		doomed, kept := choose(candidates, day(0), room)
		assert.Len(t, kept, min(max(room, 0), len(candidates)-1))
		for i, c := range doomed {
			assert.Equal(t, order[i], c.name)
		}
	}
}
