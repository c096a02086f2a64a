package archive

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// Writers is how many records are written at once.
	Writers = 8
	// An orderly stop gives this long to the records, and as long again to the traces.
	flushTime = 5 * time.Second
)

// Flush is the leader's last work. It stores all that it has seen, so that the next one's gap is as
// short as can be, and sends what the collector takes in time.
func (a *Archive) Flush(ctx context.Context) {
	writing, cancel := context.WithTimeout(ctx, flushTime)
	defer cancel()
	var writers errgroup.Group
	writers.SetLimit(Writers)
	// There may be no time for all, and the record of one that has ended lacks the least.
	all := a.Ledger.All()
	slices.SortFunc(all, func(a, b ledger.Verdict) int { return a.End.Compare(b.End) })
	for _, live := range all {
		writers.Go(func() error {
			a.flush(writing, live)
			return nil
		})
	}
	_ = writers.Wait() // each has logged its own failure

	sending, cancel := context.WithTimeout(ctx, flushTime)
	defer cancel()
	for _, d := range a.outbox.all() {
		if a.deliver(sending, d.traceID) != nil {
			break
		}
	}
	unstored := slices.ContainsFunc(a.outbox.all(), func(d delivery) bool { return d.unstored != nil })
	if unstored || a.parked.Load() > 0 {
		a.Log.Error("stopping with traces that were not delivered, and have no record")
	}
}

func (a *Archive) flush(ctx context.Context, live ledger.Verdict) {
	d := a.track(live.TraceID)
	d.Lock()
	defer d.Unlock()
	switch {
	case d.state == closed, d.state.isClosing():
	case live.Closed:
		a.finalize(d, a.withLinks(*live.Obituary))
	case !a.inMemory(d):
		unwritten := d.state == unstored || d.written != progressOf(live.Obituary)
		if (unwritten || !live.FailedFirst) && a.throttle.wait(ctx) == nil {
			a.writeOpen(ctx, live.Obituary, d, d.emitted.snapshot(), true)
		}
	case a.Installation == "" && leavesNoSign(live):
		a.finalize(d, a.withLinks(*cutShort(*live.Obituary, "what followed its end, as nodeobit stopped")))
	}
	if d.state.isClosing() && (a.inMemory(d) || a.throttle.wait(ctx) == nil) {
		a.close(ctx, d, d.emitted.snapshot())
	}
}

// leavesNoSign reports whether the next process could not find the disruption in the cluster.
func leavesNoSign(live ledger.Verdict) bool {
	terminating := slices.ContainsFunc(live.Steps, func(s lifecycle.Step) bool { return s.Name == lifecycle.StepTerminate && s.Open })
	return !live.End.IsZero() && !terminating
}
