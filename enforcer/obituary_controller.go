package enforcer

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeobit/nodeobit/enforcer/internal/archive"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const listedPoll = 20 * time.Millisecond

func (e *Enforcer) openArchive() error {
	o := e.options
	client, err := record.NewClient(o.Config)
	if err != nil {
		return err
	}
	options := archive.Options{
		Client: client, Ledger: e.ledger, Log: o.Log, Sender: o.Sender, Retention: o.Retention, MaxRecords: o.MaxRecords,
		Leads: e.leads, Closed: e.closed,
	}
	if o.LeaderElection {
		options.Installation = o.Namespace
	}
	e.archive = archive.New(options)
	return nil
}

func (e *Enforcer) closed(o *rules.Obituary) {
	e.closing.Lock()
	defer e.closing.Unlock()
	for _, closed := range e.onClosed {
		closed(o)
	}
}

// addObituaryController has each disruption stored, and its trace delivered.
func (e *Enforcer) addObituaryController() error {
	keep := func(ctx context.Context, m lifecycle.Machine) (reconcile.Result, error) {
		if !e.leads() {
			e.archive.Shadow(m)
		}
		// A write that a stop cut off might have closed a record, and that would never be counted.
		if ctx.Err() == nil {
			e.election.asLeader(context.WithoutCancel(ctx), func(ctx context.Context) { e.archive.Keep(ctx, m) })
		}
		return reconcile.Result{}, nil
	}
	follow := func(ctx context.Context) {
		listed := func(context.Context) (bool, error) { return e.watcher.Current() == nil, nil }
		if wait.PollUntilContextCancel(ctx, listedPoll, true, listed) == nil {
			e.archive.Follow(ctx)
		}
	}
	return errors.Join(
		e.addOnEveryReplica("obituary", archive.Writers, keep),
		e.Go(follow), e.Go(e.archive.Tidy),
		e.GoAsLeader(e.archive.Deliver), e.GoAsLeader(e.archive.Retain),
	)
}
