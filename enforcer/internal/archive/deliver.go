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
	"github.com/nodeobit/nodeobit/tracing"
)

const longestSendPause = 15 * time.Second

// Deliver empties the outbox until the context ends. Only the leader calls it. It shares nothing slow
// with the rest, so a collector that hangs delays only traces.
func (a *Archive) Deliver(ctx context.Context) {
	for pause := firstPause; ctx.Err() == nil; {
		if err := a.deliverAll(ctx, func() { pause = firstPause }); err != nil {
			delay.For(ctx, wait.Jitter(pause, 0.25))
			pause = min(2*pause, longestSendPause)
			continue
		}
		select {
		case <-ctx.Done():
		case <-a.outbox.wake:
		}
	}
}

// deliverAll stops at the first failure.
func (a *Archive) deliverAll(ctx context.Context, delivered func()) error {
	for l, unstored := a.outbox.take(); l != nil; l, unstored = a.outbox.take() {
		var err error
		if unstored != nil {
			_, err = a.send(ctx, l, unstored)
		} else {
			err = a.deliverStored(ctx, l)
		}
		if err != nil {
			if !errors.Is(err, context.Canceled) {
				a.Log.Warn("cannot deliver a trace; it will be tried again", "traceID", l.traceID, "error", err)
			}
			return err
		}
		a.outbox.finish(l)
		delivered()
	}
	return nil
}

func (a *Archive) deliverStored(ctx context.Context, l *letter) error {
	getting, cancel := context.WithTimeout(ctx, requestTimeout)
	r, err := a.Client.Get(getting, l.traceID, metav1.GetOptions{})
	cancel()
	switch {
	case apierrors.IsNotFound(err):
		// An open one is written again, and comes back here.
		if f := a.lookUp(l.traceID); f == nil && a.outbox.remove(l.traceID) && !l.sent {
			a.lose(l.traceID, err)
		}
		return nil
	case err != nil:
		return err
	case record.StateOf(r) == v1alpha1.Done:
		return nil
	}
	if !l.sent {
		if l.sent, err = a.send(ctx, l, r); !l.sent {
			return err
		}
	}
	if err := a.throttle.wait(ctx); err != nil {
		return err
	}
	marking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	record.SetState(r, v1alpha1.Done)
	r.EarlySent = r.Early != nil
	_, err = a.put(marking, r.ObjectMeta, r)
	return err
}

// send sends what is due of a record, and reports whether that was the last of it.
func (a *Archive) send(ctx context.Context, l *letter, r *v1alpha1.NodeDisruption) (finished bool, err error) {
	o, err := a.read(r)
	if err != nil {
		a.Log.Warn("leaving a record as it is", "record", r.Name, "reason", err)
		return false, nil
	}
	early, _ := record.ReadEarly(r) // which read has checked
	f := a.lookUp(r.Name)
	if early != nil && !r.EarlySent && (f == nil || !f.earlySent.Load()) {
		if err := a.post(ctx, l, tracing.Early(early)); err != nil {
			return false, err
		}
		if f != nil { // the record's next write says so
			f.earlySent.Store(true)
			f.earlyRejected.Store(l.receipt.Rejected != nil)
		}
	}
	if !o.Closed {
		return false, nil
	}
	if err := a.post(ctx, l, tracing.Whole(o, early)); err != nil {
		return false, err
	}
	if l.receipt.Rejected != nil || f != nil && f.earlyRejected.Load() {
		tracesDropped.WithLabelValues(droppedRejected).Inc()
	} else {
		tracesSent.Inc()
	}
	return true, nil
}

func (a *Archive) post(ctx context.Context, l *letter, trace tracing.Trace) error {
	err := a.Sender.Try(ctx, trace.Seal(), &l.receipt)
	if err == nil && l.receipt.Rejected != nil {
		a.Log.Error("the collector refused spans for good", "traceID", trace.ID(), "error", l.receipt.Rejected)
	} else if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		traceFailures.Inc()
	}
	return err
}

func (a *Archive) lose(traceID string, cause error) {
	a.Log.Error("dropped a trace whose record is lost", "traceID", traceID, "error", cause)
	tracesDropped.WithLabelValues(droppedLost).Inc()
}
