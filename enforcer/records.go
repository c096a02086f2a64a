package enforcer

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodeobit/nodeobit/enforcer/internal/archive"
	"github.com/nodeobit/nodeobit/enforcer/internal/controller"
	"github.com/nodeobit/nodeobit/enforcer/record"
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
		Leads: e.leads, OtherLed: e.election.otherLed, Closed: e.closed,
	}
	if o.LeaderElection {
		options.Installation = o.Namespace
	}
	e.records, e.archive = client, archive.New(options)
	e.ledger.Rests = e.archive.Rest
	return nil
}

func (e *Enforcer) closed(o *rules.Obituary) {
	e.closing.Lock()
	defer e.closing.Unlock()
	for _, closed := range e.onClosed {
		closed(o)
	}
}

// addArchive has each disruption stored, and its spans delivered.
func (e *Enforcer) addArchive() error {
	keep, err := controller.Loop("obituary", archive.Writers, e.ledger, e.options.Log, e.archive.Reconciler(e.election.asLeader))
	if err != nil {
		return err
	}
	follow := func(ctx context.Context) {
		listed := func(context.Context) (bool, error) { return e.watcher.Current() == nil, nil }
		if wait.PollUntilContextCancel(ctx, listedPoll, true, listed) == nil {
			e.archive.Follow(ctx)
		}
	}
	return errors.Join(
		e.manager.Add(keep),
		e.Go(follow), e.Go(e.archive.Tidy), e.Go(e.recallRotations),
		e.GoAsLeader(e.archive.Deliver), e.GoAsLeader(e.archive.Retain),
	)
}
