package archive

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	tidyEvery = 5 * time.Second
	// orphanAfter is how long the ledger can lack a disruption before its open record counts as left behind.
	orphanAfter = 20 * time.Second
)

// Tidy forgets the files of the disruptions that the ledger has let go, until the context ends. On the
// leader it also ends the records that those left open.
func (a *Archive) Tidy(ctx context.Context) {
	for delay.For(ctx, tidyEvery); ctx.Err() == nil; delay.For(ctx, tidyEvery) {
		held := map[string]bool{}
		for _, e := range a.Ledger.All() {
			held[e.TraceID] = true
		}
		for traceID, f := range a.allFiles() {
			if held[traceID] || a.Ledger.Current() != nil {
				f.held.Store(time.Now().Unix())
			} else if time.Since(time.Unix(f.held.Load(), 0)) > orphanAfter {
				a.tidy(ctx, traceID, f)
			}
		}
	}
}

func (a *Archive) tidy(ctx context.Context, traceID string, f *file) {
	f.Lock()
	defer f.Unlock()
	switch {
	case f.closed && f.closing == nil, f.stored.UID == "", f.foreign, !a.available():
		a.forget(traceID)
	case a.Leads() && a.throttle.wait(ctx) == nil:
		if err := a.endOrphan(ctx, traceID, f); err != nil {
			a.Log.Warn("cannot end a record that was left open", "record", traceID, "error", err)
		}
	}
}

// endOrphan closes an open record that the cluster does not bear out: later evidence made it a part of
// another disruption, or somebody wrote it by hand.
func (a *Archive) endOrphan(ctx context.Context, traceID string, f *file) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	r, err := a.Client.Get(ctx, traceID, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		f.stored = metav1.ObjectMeta{}
		return nil
	} else if err != nil {
		return err
	}
	o, err := a.read(r)
	if err != nil {
		a.takeIn(f, r)
		return nil
	}
	if a.adopt(f, r, o.Closed); !o.Closed {
		if f.closed { // it could not be written in time, and its trace went from memory
			f.closing = f.closing.DeepCopy()
			record.SetState(f.closing, v1alpha1.Done)
		}
		a.write(ctx, f, cutShort(*o, "how it ended, as the cluster no longer shows it"))
	}
	return nil
}

// cutShort closes an obituary as it stands.
func cutShort(o rules.Obituary, unknown string) *rules.Obituary {
	if o.Closed = true; o.End.IsZero() {
		o.Outcome, o.End = lifecycle.OutcomeCancelled, o.AsOf
	}
	o.Findings = append([]rules.Finding{}, o.Findings...)
	for i := range o.Findings {
		o.Findings[i].Ongoing = false
	}
	o.DrainWait = nil
	o.NotKnown = append([]rules.NotKnown{{Question: unknown, Collect: "the Events, or the API server's audit log"}}, o.NotKnown...)
	return &o
}
