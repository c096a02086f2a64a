package ledger

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// tick is how often open disruptions are judged anew although nothing changed, as time alone stalls them.
	tick = time.Second
	// phases spread the machines over a tick, so that the webhook's requests find a core that is free.
	phases = 10
	// batch lets a burst of changes share one judgement.
	batch      = 20 * time.Millisecond
	pruneEvery = 30 * time.Second
	// stuckAfter is far longer than any round of judging takes.
	stuckAfter = 2 * time.Minute
)

// Verdict is one disruption's present verdict. It is never changed, only replaced.
type Verdict struct {
	*rules.Obituary
	// Pinned is true once the trace ID is final, and may be stored or sent.
	Pinned bool

	// awakeSince is when it was last derived while it did not rest.
	opened, awakeSince time.Time
	// takesTurns is true for an outline that is still judged in its turn.
	takesTurns bool
}

// Judge gives the verdicts of one cluster.
type Judge struct {
	Settings rules.Settings
	Cluster  string
}

// Disruption judges a disruption.
func (j Judge) Disruption(d lifecycle.Disruption) rules.Obituary {
	o := rules.Judge(d, j.Settings)
	o.Cluster = j.Cluster
	return o
}

// Birth judges a birth.
func (j Judge) Birth(b lifecycle.Birth) rules.Birth {
	judged := rules.JudgeBirth(b, j.Settings)
	judged.Cluster = j.Cluster
	return judged
}

// Ledger is safe for concurrent use.
type Ledger struct {
	judge Judge
	// Current returns nil while the evidence is up to date. Otherwise nothing is judged, since the
	// silence of a hung watch would read as a cluster that stands still.
	Current func() error
	// IsOverloaded reports whether the watches need the processor. Set it before Run.
	IsOverloaded func() bool
	// Rests, if set, is told of each verdict of which only the outline is kept from now on. That saves memory in a mass rotation,
	// for a process that seldom asks for All. Set it before Run.
	Rests  func(traceID string)
	settle time.Duration
	wake   chan struct{}
	// putOff has since when each machine has had a change that waits. Only Run uses it.
	putOff map[lifecycle.Machine]time.Time
	// turned is when Run last began a round.
	turned atomic.Pointer[time.Time]

	evidence sync.Mutex
	store    *tracker.Tracker
	// inbox holds what was observed while the tracker was lent.
	inbox chan *lifecycle.Observation

	mutex    sync.RWMutex
	verdicts map[lifecycle.Machine][]Verdict
	births   map[string]*rules.Birth
	released map[string]bool // by trace ID
	// reminders are when a controller wants to see a machine again, even if its verdict rests.
	reminders map[lifecycle.Machine]time.Time
	// turns are the disruptions of drifted nodes that it has let go of, by trace ID.
	turns map[string]rules.Turn
	// knownSince is from when on it has known of every disruption.
	knownSince time.Time
	queues     []workqueue.TypedInterface[lifecycle.Machine]
}

// New returns an empty ledger.
func New(model lifecycle.Options, judge Judge, current func() error) *Ledger {
	return &Ledger{
		judge: judge, Current: current, IsOverloaded: func() bool { return false },
		wake: make(chan struct{}, 1), store: tracker.New(model),
		inbox: make(chan *lifecycle.Observation, inboxSize), verdicts: map[lifecycle.Machine][]Verdict{}, released: map[string]bool{},
		settle: model.Settle, putOff: map[lifecycle.Machine]time.Time{}, reminders: map[lifecycle.Machine]time.Time{},
		births: map[string]*rules.Birth{}, turns: map[string]rules.Turn{}, knownSince: time.Now().UTC(),
	}
}

// Of returns a machine's disruptions that are open or linger, oldest first.
func (l *Ledger) Of(m lifecycle.Machine) []Verdict {
	verdicts := l.Kept(m)
	if len(verdicts) == 1 && verdicts[0].IsOutline {
		return l.whole(verdicts[0])
	}
	return verdicts
}

// All returns every disruption that is open or lingers.
func (l *Ledger) All() (all []Verdict) {
	for _, m := range l.machines(func(lifecycle.Machine) bool { return true }) {
		all = append(all, l.Of(m)...)
	}
	return all
}

// Outlines is like All and far cheaper, but any of them can be a [rules.Obituary.Outline].
func (l *Ledger) Outlines() []*rules.Obituary {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	all := make([]*rules.Obituary, 0, len(l.verdicts))
	for _, verdicts := range l.verdicts {
		for i := range verdicts {
			all = append(all, verdicts[i].Obituary)
		}
	}
	return all
}

// Kept is like Of and far cheaper, but a verdict can be an outline.
func (l *Ledger) Kept(m lifecycle.Machine) []Verdict {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return l.verdicts[m]
}

// Release says that a disruption is in safe hands. It is forgotten once it has closed and its symptoms
// are no longer expected.
func (l *Ledger) Release(v Verdict) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if slices.ContainsFunc(l.verdicts[v.Machine()], func(other Verdict) bool { return other.TraceID == v.TraceID }) {
		l.released[v.TraceID] = true
	}
}

// Source wakes a controller for a machine whenever its disruptions were judged: on each change, once a
// second unless they take turns or rest, and once more when the last of them is forgotten.
func (l *Ledger) Source() source.TypedSource[lifecycle.Machine] {
	return source.TypedFunc[lifecycle.Machine](func(_ context.Context, queue workqueue.TypedRateLimitingInterface[lifecycle.Machine]) error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.queues = append(l.queues, queue)
		return nil
	})
}

// Run judges until the context ends.
func (l *Ledger) Run(ctx context.Context) {
	ticks, idleTicks, prunes := time.NewTicker(tick/phases), time.NewTicker(tick), time.NewTicker(pruneEvery)
	defer ticks.Stop()
	defer idleTicks.Stop()
	defer prunes.Stop()
	for phase := uint64(0); ; {
		l.turned.Store(new(time.Now()))
		next := ticks
		// Waking up is most of what an idle process costs. With no verdicts only births need renewing, and phase 0 does that.
		if l.count() == 0 {
			next, phase = idleTicks, phases-1
		}
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
			time.Sleep(batch)
			l.update()
		case <-next.C:
			phase = (phase + 1) % phases
			l.renew(phase)
		case <-prunes.C:
			if l.update() {
				l.withTracker(func(t *tracker.Tracker) { t.Prune(time.Now(), l.oldestStart) })
				l.pruneTurns(time.Now())
			}
		}
	}
}

// Alive returns an error if judging is stuck, which only a restart can mend. It does not depend on the cluster.
func (l *Ledger) Alive() error {
	if turned := l.turned.Load(); turned != nil && time.Since(*turned) > stuckAfter {
		return fmt.Errorf("nothing was judged for %s", time.Since(*turned).Round(time.Second))
	}
	return nil
}

func (l *Ledger) machines(picks func(lifecycle.Machine) bool) (picked []lifecycle.Machine) {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	for m := range l.verdicts {
		if picks(m) {
			picked = append(picked, m)
		}
	}
	return picked
}

func (l *Ledger) oldestStart(m lifecycle.Machine) time.Time {
	if verdicts := l.Kept(m); len(verdicts) > 0 {
		return verdicts[0].Start
	}
	return time.Time{}
}

// Wake has the controllers look at the machine again, which ends their reminders.
func (l *Ledger) Wake(m lifecycle.Machine) {
	l.mutex.Lock()
	queues := l.queues
	delete(l.reminders, m)
	l.mutex.Unlock()
	for _, queue := range queues {
		queue.Add(m)
	}
}
