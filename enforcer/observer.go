package enforcer

import (
	"context"
	"log/slog"
	"sync"
	"time"

	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/watch"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// ErrForbidden means that the cluster may not be watched.
var ErrForbidden = watch.ErrForbidden

// Observer judges a cluster as an [Enforcer] does, for someone who only looks. It writes nothing, anywhere.
// Apart from Run, its methods are for one goroutine.
type Observer struct {
	translator kube.Translator
	watcher    *watch.Watcher
	ledger     *ledger.Ledger
	// stored waits until the cluster has been listed, as only then can it be told what has changed since.
	stored []*lifecycle.Disruption
}

// NewObserver checks that the cluster can be watched. It uses only the options that say how to read and to judge.
func NewObserver(ctx context.Context, options Options) (*Observer, error) {
	watcher, err := checkedWatcher(ctx, options.Config, options.Log)
	if err != nil {
		return nil, err
	}
	judge := ledger.Judge{Settings: options.Settings, Cluster: options.Cluster}
	return &Observer{translator: options.Translator, watcher: watcher, ledger: ledger.New(options.Model, judge, watcher.Current)}, nil
}

// Run watches until the context ends.
func (o *Observer) Run(ctx context.Context) {
	observe := func(c kube.Change) {
		if observation, err := o.translator.Translate(c); err == nil {
			o.ledger.Observe(observation)
		}
	}
	var running sync.WaitGroup
	running.Go(func() { o.ledger.Run(ctx) })
	o.watcher.Run(ctx, observe, func(kind string, from, until time.Time) { o.ledger.Unobserved(lifecycle.Object(kind), from, until) })
	running.Wait()
}

// Current returns nil while the verdicts are up to date.
func (o *Observer) Current() error { return o.ledger.Current() }

// Obituaries returns those that are open or have just closed, which must not be changed. A closed one is soon forgotten.
func (o *Observer) Obituaries() (all []*rules.Obituary) {
	o.catchUp()
	for _, v := range o.ledger.All() {
		all = append(all, v.Obituary)
		if v.Closed && v.Pinned {
			o.ledger.Release(v)
		}
	}
	return all
}

// Births returns those that are under way or have lately ended.
func (o *Observer) Births() []*rules.Birth { return o.ledger.Linked(o.ledger.Births()) }

// Rotations returns those that are under way or have lately finished.
func (o *Observer) Rotations() []rules.Rotation { return o.ledger.Rotations() }

// TakeIn adds a stored obituary: its trace ID, its actions, and what happened before the observer began.
func (o *Observer) TakeIn(stored *rules.Obituary) {
	o.ledger.RecordedSince(stored.Start)
	d := &stored.Disruption
	if d.Closed {
		o.ledger.Remember(stored)
		d = &lifecycle.Disruption{
			Subject: d.Subject, TraceID: d.TraceID, Outcome: d.Outcome, Start: d.Start, End: d.End, Closed: true, Replacements: d.Replacements,
		}
	}
	o.stored = append(o.stored, d)
}

func (o *Observer) catchUp() {
	if o.Current() != nil {
		return
	}
	for _, d := range o.stored {
		if d.Closed {
			o.ledger.Retire(d)
		} else {
			o.ledger.Restore(d)
		}
	}
	o.stored = nil
}

// RecordReceiver takes what [FollowRecords] sees.
type RecordReceiver struct {
	Changed func(r *v1alpha1.NodeDisruption, isGone bool)
	// Listed follows each complete list. Absent says why there are no records to list, and is nil if there are.
	Listed func(began time.Time, absent error)
}

// FollowRecords lists the records and watches them until the context ends. It lists them again after a break.
func FollowRecords(ctx context.Context, client *record.Client, log *slog.Logger, to RecordReceiver) {
	watch.Follow(ctx, record.Resource, client.ListWatch(), log, watch.Receiver{
		Changed: func(c kube.Change) {
			if r, ok := c.Object.(*v1alpha1.NodeDisruption); ok {
				to.Changed(r, c.Type == apiwatch.Deleted)
			}
		},
		Listed: func(l watch.List) { to.Listed(l.Began, l.Absent) },
	})
}
