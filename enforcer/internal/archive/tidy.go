package archive

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	tidyEvery = 5 * time.Second
	// orphanAfter is how long the ledger can lack a disruption before its open record counts as left behind.
	orphanAfter = 20 * time.Second
)

// Tidy forgets the disruptions that the ledger has let go, until the context ends. On the leader it also closes the records that
// those left open.
func (a *Archive) Tidy(ctx context.Context) {
	for delay.For(ctx, tidyEvery) {
		a.tidyAll(ctx)
	}
}

func (a *Archive) tidyAll(ctx context.Context) {
	outlines := a.Ledger.Outlines()
	known := make(map[string]bool, len(outlines))
	for _, live := range outlines {
		known[live.TraceID] = true
		if d := a.lookUp(live.TraceID); d != nil && live.IsOutline {
			a.rouse(live, d)
		}
	}
	for traceID, d := range a.all() {
		if known[traceID] || a.Ledger.Current() != nil {
			d.inLedger.Store(time.Now().Unix())
		} else if time.Since(time.Unix(d.inLedger.Load(), 0)) > orphanAfter {
			a.tidy(ctx, traceID, d)
		}
	}
}

// rouse has a resting verdict looked at if its record needs a write that nothing else would bring.
func (a *Archive) rouse(outline *rules.Obituary, d *disruption) {
	d.Lock()
	defer d.Unlock()
	if d.parked > 0 { // the ledger has let it go, and wakes nobody
		a.Ledger.Wake(outline.Machine())
	}
	if d.state == unstored && !a.inMemory(d) { // as after someone has deleted its record
		a.Ledger.Remind(outline.Machine(), time.Now())
	}
}

func (a *Archive) tidy(ctx context.Context, traceID string, d *disruption) {
	d.Lock()
	defer d.Unlock()
	switch {
	case !d.state.isClosing() && (d.state != open || a.inMemory(d)):
		a.forget(traceID)
		return
	case !a.Leads(), !a.inMemory(d) && !a.throttle.allow(&rules.Obituary{}, true, time.Now()):
		return
	case d.state == open:
		if err := a.finalizeOrphan(ctx, traceID, d); err != nil {
			a.Log.Warn("cannot close a record that was left open", "record", traceID, "error", err)
		}
	}
	if d.state.isClosing() {
		a.close(ctx, d, nil)
	}
}

// finalizeOrphan ends an open record that the cluster does not bear out: later evidence made it a part of
// another disruption, or somebody wrote it by hand.
func (a *Archive) finalizeOrphan(ctx context.Context, traceID string, d *disruption) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	r, err := a.Client.Get(ctx, traceID, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		a.noteDeleted(d)
		return nil
	} else if err != nil {
		return err
	}
	o, err := a.read(r)
	if err != nil {
		a.takeIn(d, r)
		return nil
	}
	a.adopt(d, r, o.Closed)
	if !o.Closed {
		a.finalize(d, a.withLinks(*cutShort(*o, "how it ended, as the cluster no longer shows it")))
	}
	return nil
}

// cutShort closes an obituary as it stands.
func cutShort(o rules.Obituary, unknown string) *rules.Obituary {
	o.Closed = true
	if o.End.IsZero() {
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
