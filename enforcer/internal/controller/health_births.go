package controller

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

const (
	birthsEvery = 500 * time.Millisecond
	// birthSettles lets the watches of the Node and of its NodeClaim both deliver a birth's end.
	birthSettles = 2 * time.Second
	// mostUnsent births wait in memory for the collector. Nothing stores them.
	mostUnsent       = 5000
	birthsPerRequest = 100
	longestPause     = 30 * time.Second
)

var birthTraces = metric.BirthTraces.NewCounters(metrics.Registry)

// Births is the part of the health controller that logs births and emits their traces.
type Births struct {
	ledger *ledger.Ledger
	log    *slog.Logger
	sender *tracing.Sender
	born   func(*rules.Birth)
	// otherLed is when another replica was last seen to lead.
	otherLed func() time.Time
	unsent   chan *tracing.Trace
	// told has, by trace ID, what was done about the births that the ledger still has.
	told map[string]told
}

type told struct {
	stall, end bool
	actions    int
}

// NewBirths takes a nil sender if no traces are sent. It passes each birth that ends to born.
func NewBirths(env Env, sender *tracing.Sender, otherLed func() time.Time, born func(*rules.Birth)) *Births {
	birthTraces.WithLabelValues("sent")
	birthTraces.WithLabelValues("dropped")
	return &Births{
		ledger: env.Ledger, log: env.Log.With("controller", path.Base(string(health.name))), sender: sender, born: born,
		otherLed: otherLed, unsent: make(chan *tracing.Trace, mostUnsent),
	}
}

// Run is for one term as the leader.
func (c *Births) Run(ctx context.Context) {
	var delivery sync.WaitGroup
	delivery.Go(func() { c.deliver(ctx) })
	wait.UntilWithContext(ctx, func(context.Context) { c.pass() }, birthsEvery)
	delivery.Wait()
	c.drop(len(c.take(len(c.unsent))), "nodeobit stopped or lost the lead")
}

func (c *Births) pass() {
	if c.ledger.Current() != nil {
		return
	}
	var ended []*rules.Birth
	known := map[string]told{}
	for _, b := range c.ledger.Births() {
		t := c.told[b.TraceID]
		switch {
		case t.end && len(b.Actions) > t.actions:
			c.queue(tracing.OfLateActions(b, t.actions))
		case b.End.IsZero() && len(b.Findings) > 0 && !t.stall:
			t.stall = true
			c.log.Warn("a birth has stalled", "node", b.Name(), "traceID", b.TraceID, "finding", b.Findings[0].Message)
		case !b.End.IsZero() && !t.end && b.AsOf.Sub(b.End) >= birthSettles:
			t.end = true
			ended = append(ended, b)
		}
		t.actions = len(b.Actions)
		known[b.TraceID] = t
	}
	c.told = known
	// A new leader goes on where the last one left off.
	ended = slices.DeleteFunc(ended, func(b *rules.Birth) bool { return c.otherLed().Sub(b.End) > birthSettles+birthsEvery })
	if len(ended) == 0 {
		return
	}
	for _, b := range c.ledger.Linked(ended) {
		c.end(b)
	}
}

func (c *Births) end(b *rules.Birth) {
	c.born(b)
	c.log.Info("a birth ended", "node", b.Name(), "outcome", b.Outcome, "took", b.Took().Round(time.Millisecond).String(),
		"traceID", b.TraceID)
	c.queue(tracing.OfBirth(b))
}

func (c *Births) queue(t tracing.Trace) {
	if c.sender == nil {
		return
	}
	select {
	case c.unsent <- &t:
	default:
		c.drop(1, "too many wait for the collector")
	}
}

func (c *Births) drop(count int, reason string) {
	if count > 0 {
		birthTraces.WithLabelValues("dropped").Add(float64(count))
		c.log.Warn("dropped traces of births", "count", count, "reason", reason)
	}
}

// take does not wait: only deliver, and Run after it, read the queue.
func (c *Births) take(most int) (traces []tracing.Trace) {
	for range min(most, len(c.unsent)) {
		traces = append(traces, *<-c.unsent)
	}
	return traces
}

func (c *Births) deliver(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-c.unsent:
			c.send(ctx, append([]tracing.Trace{*first}, c.take(birthsPerRequest-1)...))
		}
	}
}

// send tries until the collector has answered for good.
func (c *Births) send(ctx context.Context, traces []tracing.Trace) {
	var spans []tracing.Span
	for _, t := range traces {
		spans = append(spans, t.Seal()...)
	}
	var receipt tracing.Receipt
	for pause := birthsEvery; ; pause = min(2*pause, longestPause) {
		err := c.sender.Try(ctx, spans, &receipt)
		switch {
		case err == nil && receipt.Rejected == nil:
			birthTraces.WithLabelValues("sent").Add(float64(len(traces)))
			return
		case err == nil:
			c.drop(len(traces), receipt.Rejected.Error())
			return
		case ctx.Err() != nil:
			c.drop(len(traces), "nodeobit stopped or lost the lead")
			return
		case pause == birthsEvery:
			c.log.Warn("cannot send traces of births, and will try again", "error", err)
		}
		delay.For(ctx, pause)
	}
}
