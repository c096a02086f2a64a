package archive

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

const longestSendPause = 15 * time.Second

// Deliver empties the outbox until the context ends. Only the leader calls it. It shares nothing slow
// with the rest, so a collector that hangs delays only traces.
func (a *Archive) Deliver(ctx context.Context) {
	queue, pause := a.outbox.watch(ctx), firstPause
	for {
		traceID, stopped := queue.Get()
		if stopped || ctx.Err() != nil {
			return
		}
		err := a.deliver(ctx, traceID)
		queue.Done(traceID)
		if err == nil {
			pause = firstPause
			continue
		}
		// It goes to the back, so that one that always fails delays no other. The pause is for all: the collector is at fault.
		queue.Add(traceID)
		delay.For(ctx, wait.Jitter(pause, 0.25))
		pause = min(2*pause, longestSendPause)
	}
}

func (a *Archive) deliver(ctx context.Context, traceID string) error {
	d, waits := a.outbox.get(traceID)
	if !waits {
		return nil
	}
	var err error
	switch {
	case d.unstored != nil:
		err = a.send(ctx, d.unstored, d.receipt, record.StateOf(d.unstored) != v1alpha1.Open)
	case d.copy != nil && d.copy.Spans != nil:
		err = a.sendStored(ctx, d.copy, d.receipt, record.StateOf(d.copy) != v1alpha1.Open)
	default:
		err = a.deliverStored(ctx, d)
	}
	if err == nil {
		a.outbox.finish(d)
	} else if !errors.Is(err, context.Canceled) {
		a.Log.Warn("cannot deliver a trace; it will be tried again", "traceID", traceID, "error", err)
	}
	return err
}

func (a *Archive) deliverStored(ctx context.Context, d delivery) error {
	getting, cancel := context.WithTimeout(ctx, requestTimeout)
	r, err := a.Client.Get(getting, d.traceID, metav1.GetOptions{})
	cancel()
	switch {
	case apierrors.IsNotFound(err):
		// An open one is written again, and comes back here.
		if a.lookUp(d.traceID) == nil && a.outbox.remove(d.traceID) {
			a.lose(d.traceID, err)
		}
		return nil
	case err != nil:
		return err
	case record.StateOf(r) == v1alpha1.Done:
		return nil
	}
	o, err := a.read(r)
	if err != nil {
		a.Log.Warn("leaving a record as it is", "record", r.Name, "reason", err)
		return nil
	}
	if o.Closed && r.Spans == nil {
		if err := a.sealOldRecord(ctx, r, o, d.receipt); err != nil {
			return err
		}
	}
	if r.Spans == nil {
		return nil
	}
	return a.sendStored(ctx, r, d.receipt, o.Closed)
}

// sendStored marks a closed record as done once its spans have gone.
func (a *Archive) sendStored(ctx context.Context, r *v1alpha1.NodeDisruption, receipt *tracing.Receipt, isClosed bool) error {
	if err := a.send(ctx, r, receipt, isClosed); err != nil || !isClosed {
		return err
	}
	record.SetState(r, v1alpha1.Done)
	r.Spans, r.EarlySent = nil, r.Early != nil
	return a.update(ctx, r)
}

// sealOldRecord stores the spans of a closed record that has none, as release 0.1.0 left them.
func (a *Archive) sealOldRecord(ctx context.Context, r *v1alpha1.NodeDisruption, o *rules.Obituary, receipt *tracing.Receipt) error {
	s, err := seal(r, receipt, true, tracing.Whole(o, nil))
	if err != nil {
		return err
	}
	r.Spans = s.spans
	return a.update(ctx, r)
}

// update stores a change to a record that was just read, and gives the record its new version.
func (a *Archive) update(ctx context.Context, r *v1alpha1.NodeDisruption) error {
	if err := a.throttle.wait(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := a.put(ctx, r.ObjectMeta, r)
	if err == nil {
		r.ObjectMeta = stored.ObjectMeta
	}
	return err
}

// send sends those of a record's spans that the collector has not answered. A trace is counted once: when its
// first span is refused, or else when its last is accepted.
func (a *Archive) send(ctx context.Context, r *v1alpha1.NodeDisruption, receipt *tracing.Receipt, whole bool) error {
	spans, err := sealedSpans(r, receipt)
	if err != nil || receipt.Answered(spans) == len(spans) {
		return err
	}
	intact := receipt.Rejected == nil
	err = a.Sender.Try(ctx, spans, receipt)
	if intact && receipt.Rejected != nil {
		a.Log.Error("the collector refused spans for good", "traceID", r.Name, "error", receipt.Rejected)
		tracesDropped.WithLabelValues(droppedRejected).Inc()
	}
	switch {
	case err == nil && whole && receipt.Rejected == nil:
		tracesSent.Inc()
	case err != nil && !errors.Is(ctx.Err(), context.Canceled):
		traceFailures.Inc()
	}
	return err
}

func (a *Archive) lose(traceID string, cause error) {
	a.Log.Error("dropped a trace whose record is lost", "traceID", traceID, "error", cause)
	tracesDropped.WithLabelValues(droppedLost).Inc()
}
