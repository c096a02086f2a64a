package archive

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// mostEarlySpans keeps an open record small. Further spans wait for the close, at which the obituary's size bounds them.
const mostEarlySpans = 2000

// Emission is all that one controller has to send of a disruption so far. It replaces the one before, so a span
// can still be corrected until a write seals it.
type Emission struct {
	Spans tracing.Trace
	// Steps is how many settled steps that is.
	Steps int
	// Prompt is true if someone may be waiting for them. They then get a write of their own if no other comes soon.
	Prompt bool
	// Last is true if they are all of the controller's spans, from the obituary that [Archive.Final] gave.
	Last bool

	// isHollow is true if its spans were dropped, and only their count is left.
	isHollow bool
}

// emitted is what passes between a disruption and the controllers.
type emitted struct {
	mutex sync.Mutex
	// final is the obituary from when it is final until the disruption has been counted.
	final *rules.Obituary
	by    emissions
	// mostSteps is the most that the emissions had together. It outlasts them.
	mostSteps int
	// isAwaited is true if a write waits for the hollow emissions to be replaced.
	isAwaited bool
}

type emissions map[lifecycle.Controller]Emission

// Final returns a closing disruption's obituary, for which every controller owes its last spans. Otherwise it is nil.
func (a *Archive) Final(traceID string) *rules.Obituary {
	d := a.lookUp(traceID)
	if d == nil {
		return nil
	}
	return d.emitted.obituary()
}

// Emit takes a controller's spans. It never waits for the API server or the collector.
func (a *Archive) Emit(o *rules.Obituary, from lifecycle.Controller, e Emission) {
	if a.Sender == nil {
		return
	}
	switch hasGrown, wasAwaited := a.track(o.TraceID).emitted.add(from, e); {
	case wasAwaited:
		a.Ledger.Wake(o.Machine())
	case hasGrown: // the archive may have had its turn already
		a.Ledger.Remind(o.Machine(), time.Now())
	}
	if kept := a.Ledger.Kept(o.Machine()); len(kept) == 1 && kept[0].IsOutline { // the controller is late
		a.Rest(o.TraceID)
	}
}

// Rest is for [ledger.Ledger.Rests]. It frees the whole obituary, which the emissions hold.
func (a *Archive) Rest(traceID string) {
	if d := a.lookUp(traceID); d != nil {
		d.emitted.hollowOut()
	}
}

// add reports whether a step is new, and whether a write waits for this emission.
func (m *emitted) add(from lifecycle.Controller, e Emission) (hasGrown, wasAwaited bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.by[from].Last || e.Last && m.final == nil {
		return false, false
	}
	if m.by == nil {
		m.by = emissions{}
	}
	m.by[from] = e
	steps := countOf(m.by).steps
	hasGrown, m.mostSteps = steps > m.mostSteps, max(steps, m.mostSteps)
	if m.isAwaited && !m.by.isHollow() {
		m.isAwaited = false
		return hasGrown, true
	}
	return hasGrown, m.by.complete()
}

// awaitRefill reports whether an emission is hollow. If so, the machine is woken once none is.
func (m *emitted) awaitRefill() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.isAwaited = m.by.isHollow()
	return m.isAwaited
}

func (m *emitted) obituary() *rules.Obituary {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.final
}

func (m *emitted) snapshot() emissions {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return maps.Clone(m.by)
}

// hollowOut frees the obituary that the emissions were made from. The controllers emit them again when they are next woken.
func (m *emitted) hollowOut() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.final != nil {
		return
	}
	for from, e := range m.by {
		if e.Steps > 0 {
			m.by[from] = Emission{Steps: e.Steps, Prompt: e.Prompt, isHollow: true}
		} else {
			delete(m.by, from)
		}
	}
}

// swapFinal also drops the emissions, which were made from another obituary.
func (m *emitted) swapFinal(final *rules.Obituary) (before *rules.Obituary) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	before, m.final, m.by = m.final, final, nil
	return before
}

func (all emissions) isHollow() bool {
	return slices.ContainsFunc(lifecycle.Controllers(), func(c lifecycle.Controller) bool { return all[c].isHollow })
}

func (all emissions) complete() bool {
	return !slices.ContainsFunc(lifecycle.Controllers(), func(c lifecycle.Controller) bool { return !all[c].Last })
}

// inOrder puts the root last, since it makes up for what the other spans lack. It is left out unless the trace is complete.
func (all emissions) inOrder() (traces []tracing.Trace) {
	for _, c := range lifecycle.Controllers() {
		if e, ok := all[c]; ok && c != lifecycle.DisruptionController {
			traces = append(traces, e.Spans)
		}
	}
	if e, ok := all[lifecycle.DisruptionController]; ok && (!e.Last || all.complete()) {
		traces = append(traces, e.Spans)
	}
	if countOf(all).steps > mostEarlySpans/2 { // one controller's may fit where all do not
		return traces
	}
	return tracing.Merge(traces)
}

// sealedSpans returns a record's spans, and notes on the receipt those that were sent.
func sealedSpans(r *v1alpha1.NodeDisruption, receipt *tracing.Receipt) ([]tracing.Span, error) {
	if r.Spans == nil {
		return earlySpans(r, receipt)
	}
	encoded, err := record.UnpackSpans(r.Spans)
	if err != nil {
		return nil, err
	}
	spans, err := tracing.Unmarshal(encoded)
	if err != nil {
		return nil, fmt.Errorf("its spans are malformed: %w", err)
	}
	receipt.Note(spans[:min(max(r.Spans.Sent, 0), len(spans))])
	return spans, nil
}

// earlySpans seals what release 0.1.0 sent ahead. It stored only the obituary for that, and not its own version.
func earlySpans(r *v1alpha1.NodeDisruption, receipt *tracing.Receipt) ([]tracing.Span, error) {
	early, err := record.ReadEarly(r)
	if early == nil {
		return nil, err
	}
	if !r.EarlySent { // they may have gone all the same
		return tracing.Early(early).Salted("early").Seal(), nil
	}
	spans := tracing.Early(early).Seal()
	receipt.Note(spans)
	return spans, nil
}

// sealed is a record's spans, with those of some traces added.
type sealed struct {
	// spans is nil if there are none.
	spans               *v1alpha1.Spans
	hasGrown, hasUnsent bool
}

func seal(r *v1alpha1.NodeDisruption, receipt *tracing.Receipt, closes bool, traces ...tracing.Trace) (sealed, error) {
	spans, err := sealedSpans(r, receipt)
	if err != nil {
		return sealed{}, err
	}
	before := len(spans)
	for _, t := range traces {
		if added := t.After(spans).Seal(); closes || len(spans)+len(added) <= mostEarlySpans {
			spans = append(spans, added...)
		}
	}
	if len(spans) == 0 {
		return sealed{}, nil
	}
	sent := receipt.Answered(spans)
	if len(spans) == before && r.Spans != nil {
		return sealed{spans: &v1alpha1.Spans{Encoding: r.Spans.Encoding, Data: r.Spans.Data, Sent: sent}, hasUnsent: sent < len(spans)}, nil
	}
	encoded, err := tracing.Marshal(spans)
	if err != nil {
		return sealed{}, err
	}
	return sealed{spans: record.PackSpans(encoded, sent), hasGrown: true, hasUnsent: sent < len(spans)}, nil
}
