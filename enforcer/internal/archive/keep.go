package archive

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// unclaimedAfter is how long a follower keeps a closed disruption of which the leader made no record.
	unclaimedAfter = 10 * time.Minute
	// leaderNeeds is how long the leader takes to send a closed disruption that has no record.
	leaderNeeds = 3 * time.Second
)

// Reconciler returns what is to be called whenever the ledger wakes a machine, on every replica.
func (a *Archive) Reconciler(asLeader func(context.Context, func(context.Context))) func(context.Context, lifecycle.Machine) {
	return func(ctx context.Context, m lifecycle.Machine) {
		if !a.Leads() {
			a.shadow(m)
		}
		// A write that a stop cut off might have closed a record, and that would never be counted.
		if ctx.Err() == nil {
			asLeader(context.WithoutCancel(ctx), func(ctx context.Context) { a.keep(ctx, m) })
		}
	}
}

// keep brings a machine's records up to date, if that is due.
func (a *Archive) keep(ctx context.Context, m lifecycle.Machine) {
	a.visit(m, func(live ledger.Verdict, d *disruption) {
		if live.Closed && !d.state.isClosing() {
			if a.postpones(live.Obituary, d) {
				return
			}
			a.finalize(d, a.withLinks(*live.Obituary))
			a.Ledger.Wake(m) // for the controllers' last spans
		}
		switch {
		case d.state.isClosing():
			a.keepClosing(ctx, live, d)
		case d.state != closed:
			a.keepOpen(ctx, live.Obituary, d)
		}
	})
}

// postpones leaves the processor to the watches in an overload. The opening and the end never wait: no later process could
// find them in the cluster. Nor does a record that an alert may send someone to.
func (a *Archive) postpones(o *rules.Obituary, d *disruption) bool {
	lacksEnd := !o.End.IsZero() && d.written.stage != string(o.Outcome)
	return d.state == open && !lacksEnd && !o.Worst().AtLeast(rules.Warning) && a.Ledger.Postpones(d.wroteAt)
}

// shadow is what a follower does instead. The record tells it when the leader has closed a disruption. Where
// there is none, it keeps the disruption until the leader is seen to have outlived the close.
func (a *Archive) shadow(m lifecycle.Machine) {
	a.Ledger.Remind(m, time.Now()) // it may be the leader by then
	a.visit(m, func(live ledger.Verdict, d *disruption) {
		if !live.Closed || d.stored.UID != "" && !a.inMemory(d) {
			d.closedAt = time.Time{}
			return
		}
		d.closedAt = lifecycle.Earliest(d.closedAt, time.Now())
		wait := unclaimedAfter
		if a.inMemory(d) {
			wait = leaderNeeds
		}
		if a.OtherLed().After(d.closedAt.Add(wait)) {
			a.move(d, letGo)
		}
	})
}

// visit calls the function, under its lock, for each of a machine's disruptions that is not closed.
func (a *Archive) visit(m lifecycle.Machine, visit func(ledger.Verdict, *disruption)) {
	for _, live := range a.Ledger.Of(m) {
		if !live.Pinned {
			continue
		}
		d := a.track(live.TraceID)
		d.Lock()
		if d.state != closed {
			visit(live, d)
		}
		if d.state == closed {
			a.Ledger.Release(live)
		}
		d.Unlock()
	}
}

// move is the only place where a state changes.
func (a *Archive) move(d *disruption, e event) {
	d.state = d.state.next(e)
	if d.state == closed {
		a.parked.Add(-d.parked)
		d.final, d.parked, d.stored.Spans, d.stored.Early = nil, 0, nil, nil
		d.emitted.swapFinal(nil)
	}
}

func (a *Archive) keepOpen(ctx context.Context, o *rules.Obituary, d *disruption) {
	if a.postpones(o, d) { // with no reminder: a verdict rests only after its end, and its close writes the rest
		return
	}
	now, emitted := time.Now(), d.emitted.snapshot()
	next := progressOf(o)
	defer func() { a.Ledger.Remind(o.Machine(), d.owedAt(next, emitted, now)) }()
	first := d.state == unstored && !a.inMemory(d)
	forObituary := first || d.due(next, now)
	if !forObituary && !d.spansDue(emitted, now) {
		return
	}
	// Just after a judgement the controllers are about to emit. A write that comes later goes without their spans.
	if now.Sub(o.AsOf) < gather && d.emitted.awaitRefill() {
		return
	}
	emitted = d.emitted.snapshot()
	if a.inMemory(d) {
		a.sendAhead(o, d, emitted)
		d.wrote(next, emitted, now)
	} else if a.throttle.allow(o, first, now) {
		a.writeOpen(ctx, o, d, emitted, forObituary)
	}
}

func (a *Archive) keepClosing(ctx context.Context, live ledger.Verdict, d *disruption) {
	now, emitted := time.Now(), d.emitted.snapshot()
	switch {
	case !a.inMemory(d) && a.throttle.hopeless(now):
		a.park(d)
		a.Ledger.Release(live)
	case a.Sender == nil, d.parked > 0, emitted.complete():
		if a.inMemory(d) || a.throttle.allow(live.Obituary, true, now) {
			a.close(ctx, d, emitted)
		}
	case !a.inMemory(d) && d.spansDue(emitted, now) && a.throttle.allow(live.Obituary, false, now):
		// A controller is late. The spans of the others go, in a record that stays open for it.
		o := *live.Obituary
		o.Closed = false
		a.writeOpen(ctx, &o, d, emitted, false)
	}
}

// finalize fixes the obituary and logs it. That precedes the closing write, so a kill between the two repeats
// the line and cannot lose it.
func (a *Archive) finalize(d *disruption, whole *rules.Obituary) {
	state := v1alpha1.Unsent
	if a.Sender == nil {
		state = v1alpha1.Done
	}
	o, text, err := record.Fit(whole, record.MaxSize)
	if err != nil {
		a.drop(d, whole.TraceID, droppedLost, err)
		return
	}
	d.final = record.Pack(o, text, state)
	metav1.SetMetaDataAnnotation(&d.final.ObjectMeta, v1alpha1.ClosedAnnotation, time.Now().UTC().Format(time.RFC3339))
	a.move(d, finalized)
	d.emitted.swapFinal(o)

	if len(text) > record.MaxLogged {
		_, text, err = record.Fit(whole, record.MaxLogged)
	}
	if err != nil {
		a.Log.Error("cannot log an obituary", "traceID", o.TraceID, "error", err)
		return
	}
	summary := d.final.Summary
	a.Log.Info(record.LogMessage, "cluster", o.Cluster, "node", o.Name(), "cause", summary.Cause, "outcome", summary.Outcome,
		"findings", summary.Findings, "traceID", o.TraceID, record.LogKey, json.RawMessage(text))
}

// announce tells, once, of a disruption that this process closed.
func (a *Archive) announce(d *disruption) {
	if o := d.emitted.swapFinal(nil); o != nil {
		a.Closed(o)
	}
}

// park keeps only the packed record while all writes fail, so that the ledger can let go. Its spans are not
// sent meanwhile: after a kill, the next process would seal them anew.
func (a *Archive) park(d *disruption) {
	if d.parked > 0 {
		return
	}
	a.announce(d)
	d.parked = int64(sizeOf(d.final) + sizeOf(&d.stored))
	if a.parked.Add(d.parked) > mostInMemory {
		a.drop(d, d.final.Name, droppedFull, errFull)
	}
}

func (a *Archive) drop(d *disruption, traceID, reason string, cause error) {
	a.Log.Error("dropped a disruption that cannot be stored", "traceID", traceID, "error", cause)
	tracesDropped.WithLabelValues(reason).Inc()
	a.move(d, letGo)
}
