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
	for _, e := range a.Ledger.All() {
		writers.Go(func() error {
			a.flush(writing, e)
			return nil
		})
	}
	_ = writers.Wait() // each has logged its own failure

	sending, cancel := context.WithTimeout(ctx, flushTime)
	defer cancel()
	if err := a.deliverAll(sending, func() {}); err != nil && !a.available() {
		a.Log.Error("stopping with traces that were not delivered, and have no record")
	}
}

func (a *Archive) flush(ctx context.Context, e ledger.Entry) {
	f := a.fileOf(e.TraceID)
	f.Lock()
	defer f.Unlock()
	switch {
	case f.closed:
	case a.available() && !f.foreign:
		unwritten := e.Closed || f.stored.UID == "" || f.written != progressOf(e.Obituary)
		if (unwritten || !e.FailedFirst) && a.throttle.wait(ctx) == nil {
			a.write(ctx, f, e.Obituary)
		}
	case e.Closed:
		a.keepInMemory(f, e.Obituary)
	case a.Installation == "" && leavesNoSign(e):
		a.keepInMemory(f, cutShort(*e.Obituary, "what followed its end, as nodeobit stopped"))
	}
}

// leavesNoSign reports whether the next process could not find the disruption in the cluster.
func leavesNoSign(e ledger.Entry) bool {
	terminating := slices.ContainsFunc(e.Steps, func(s lifecycle.Step) bool { return s.Name == lifecycle.StepTerminate && s.Open })
	return !e.End.IsZero() && !terminating
}
