// Package ledger keeps the live verdicts: it folds what the watches see, judges the machines that
// changed, and wakes the controllers.
package ledger

import (
	"context"
	"fmt"
	"maps"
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
	// With more open than renewalsPerTick they take turns, but each has one within longestTurn.
	renewalsPerTick = 50
	longestTurn     = 5 * tick
	// Those that have their outcome wait only to close, and get one turn in endedTurns.
	endedTurns = 3
	// batch lets a burst of changes share one judgement.
	batch      = 20 * time.Millisecond
	pruneEvery = 30 * time.Second
	// pinAfter lets the Node's and the NodeClaim's watches both deliver a disruption's opening, so that
	// its trace ID does not depend on which came first.
	pinAfter = 2 * time.Second
	// stuckAfter is far longer than any round of judging takes.
	stuckAfter = 2 * time.Minute
)

// Verdict is one disruption's present verdict. It is never changed, only replaced.
type Verdict struct {
	*rules.Obituary
	// Pinned is true once the trace ID is final, and may be stored or sent.
	Pinned bool

	opened time.Time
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
	wake    chan struct{}
	// turned is when Run last began a round.
	turned atomic.Pointer[time.Time]

	evidence sync.Mutex
	store    *tracker.Tracker
	// inbox holds what was observed while the tracker was lent.
	inbox chan lifecycle.Observation

	mutex    sync.RWMutex
	verdicts map[lifecycle.Machine][]Verdict
	births   map[string]*rules.Birth
	released map[string]bool // by trace ID
	// turns are the disruptions of drifted nodes that it has let go of, by trace ID.
	turns map[string]rules.Turn
	// knownSince is from when on it has known of every disruption.
	knownSince time.Time
	queues     []workqueue.TypedInterface[lifecycle.Machine]
}

// New returns an empty ledger.
func New(model lifecycle.Options, judge Judge, current func() error) *Ledger {
	return &Ledger{
		judge: judge, Current: current, wake: make(chan struct{}, 1), store: tracker.New(model),
		inbox: make(chan lifecycle.Observation, inboxSize), verdicts: map[lifecycle.Machine][]Verdict{}, released: map[string]bool{},
		births: map[string]*rules.Birth{}, turns: map[string]rules.Turn{}, knownSince: time.Now().UTC(),
	}
}

// Of returns a machine's disruptions that are open or linger, oldest first.
func (l *Ledger) Of(m lifecycle.Machine) []Verdict {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return l.verdicts[m]
}

// All returns every disruption that is open or lingers.
func (l *Ledger) All() []Verdict {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return slices.Concat(slices.Collect(maps.Values(l.verdicts))...)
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
// second unless they take turns, and once more when the last of them is forgotten.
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
	ticks, prunes := time.NewTicker(tick), time.NewTicker(pruneEvery)
	defer ticks.Stop()
	defer prunes.Stop()
	for {
		l.turned.Store(new(time.Now()))
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
			time.Sleep(batch)
			l.update()
		case <-ticks.C:
			l.renewBirths()
			l.renew()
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

func (l *Ledger) machines() []lifecycle.Machine {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return slices.Collect(maps.Keys(l.verdicts))
}

func (l *Ledger) oldestStart(m lifecycle.Machine) time.Time {
	if verdicts := l.Of(m); len(verdicts) > 0 {
		return verdicts[0].Start
	}
	return time.Time{}
}

// update judges the machines that changed, and reports whether it could.
func (l *Ledger) update() bool {
	if l.Current() != nil {
		return false
	}
	l.updateBirths()
	var changed []lifecycle.Machine
	l.withTracker(func(t *tracker.Tracker) { changed = t.TakeChanged() })
	for _, m := range changed {
		l.rejudge(m, time.Now().UTC())
	}
	return true
}

// renew judges the machines whose turn it is. A change does not wait for it to finish.
func (l *Ledger) renew() {
	machines := l.machines()
	turn := min(time.Duration(len(machines)/renewalsPerTick)*tick, longestTurn-tick)
	var updated time.Time
	for _, m := range machines {
		if time.Since(updated) > batch {
			if !l.update() {
				return
			}
			updated = time.Now()
		}
		switch verdicts := l.Of(m); {
		case len(verdicts) == 0:
		case l.awaitRelease(verdicts) && !verdicts[len(verdicts)-1].Symptoms.Expected:
			l.publish(m, verdicts)
		case isDue(verdicts[len(verdicts)-1], turn):
			l.rejudge(m, time.Now().UTC())
		case l.awaitRelease(verdicts):
			l.publish(m, verdicts)
		}
	}
}

func isDue(latest Verdict, turn time.Duration) bool {
	if !latest.End.IsZero() {
		turn *= endedTurns
	}
	return !latest.Pinned || time.Since(latest.AsOf) >= turn
}

// awaitRelease picks the verdicts that need only to be stored. After a mass outage there are thousands.
func (l *Ledger) awaitRelease(verdicts []Verdict) bool {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return !slices.ContainsFunc(verdicts, func(v Verdict) bool { return !v.Closed || !v.Pinned || l.released[v.TraceID] })
}

func (l *Ledger) rejudge(m lifecycle.Machine, now time.Time) {
	var disruptions []lifecycle.Disruption
	l.withTracker(func(t *tracker.Tracker) { disruptions = t.Of(m, now) })
	before := l.Of(m)
	if len(before) == 0 && len(disruptions) == 0 {
		return
	}
	var verdicts []Verdict
	for _, d := range disruptions {
		v := Verdict{Obituary: new(l.judge.Disruption(d)), opened: now}
		if i := slices.IndexFunc(before, func(old Verdict) bool { return old.TraceID == d.TraceID }); i >= 0 {
			v.opened = before[i].opened
		}
		if v.Pinned = now.Sub(v.opened) >= pinAfter || cannotWait(&d); v.Pinned {
			l.withTracker(func(t *tracker.Tracker) { t.Pin(&d) })
		}
		if len(verdicts) > 0 || !l.retire(v) { // in order, since retiring one drops all that came before
			verdicts = append(verdicts, v)
		}
	}
	l.publish(m, verdicts)
}

// cannotWait picks the disruptions that a restart would lose, and those that came from complete lists.
func cannotWait(d *lifecycle.Disruption) bool {
	return d.Outcome == lifecycle.OutcomeTerminated || d.HasGap()
}

func (l *Ledger) retire(v Verdict) bool {
	l.mutex.RLock()
	due := l.released[v.TraceID] && v.Closed && !v.Symptoms.Expected
	l.mutex.RUnlock()
	if due {
		l.Retire(&v.Disruption)
	}
	return due
}

func (l *Ledger) publish(m lifecycle.Machine, verdicts []Verdict) {
	forgotten := slices.DeleteFunc(slices.Clone(l.Of(m)), func(old Verdict) bool {
		return slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.TraceID == old.TraceID })
	})
	for _, old := range forgotten {
		if old.Pinned {
			l.Remember(old.Obituary)
		}
	}
	l.mutex.Lock()
	for _, old := range forgotten {
		delete(l.released, old.TraceID)
	}
	if l.verdicts[m] = verdicts; len(verdicts) == 0 {
		delete(l.verdicts, m)
	}
	l.mutex.Unlock() // first, since those who are woken read at once
	l.Wake(m)
}

// Wake has the controllers look at the machine again.
func (l *Ledger) Wake(m lifecycle.Machine) {
	l.mutex.RLock()
	queues := l.queues
	l.mutex.RUnlock()
	for _, queue := range queues {
		queue.Add(m)
	}
}
