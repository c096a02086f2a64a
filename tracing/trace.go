package tracing

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	rootName = "node disruption"
	// alertName is the span that stands in for a stalled trace that has no finished step yet.
	alertName = "alert"
)

// Trace is some or all of the spans of one disruption, or of one birth. It costs nothing until it is sealed.
type Trace struct {
	// One of these is nil.
	obituary *rules.Obituary
	birth    *rules.Birth
	// picks give the spans, one pick's after another's.
	picks []pick
	// alerts is true if the alert span stands in when there is no other.
	alerts bool
	sealed []Span
	salt   string
	shift  time.Duration
}

type pick func(*span) bool

func everySpan(*span) bool { return true }

// tree is every span of an obituary. The root comes first.
type tree struct {
	spans []span
	// corrected is true if times were corrected for a kubelet's clock, and so can have moved since a span was sealed.
	corrected bool
}

// span is named by a key, from which its ID follows unless [tree.settleIDs] knows better.
type span struct {
	key, parent string
	name        string
	step        lifecycle.Step
	start, end  time.Time
	attributes  []attribute.KeyValue
	findings    []rules.Finding
	failure     string
	links       []lifecycle.Link
	// A disruption's span gets its attributes only if it is picked, from its step or from one of these.
	pod    *lifecycle.Pod
	impact *lifecycle.Impact
	act    *lifecycle.Action
	// repeats is true if a trace can have several like it, which only their times tell apart.
	repeats bool
	// taken is true for an action that was not withheld. What is withheld can read differently later.
	taken bool
	waits []lifecycle.TimedHoldup
	// action counts the actions of a birth from 1.
	action int
}

// Whole returns every span of a disruption but those that were sealed before, as [Trace.After] does.
func Whole(o *rules.Obituary, sealed []Span) Trace {
	return Trace{obituary: o, picks: []pick{everySpan}, sealed: sealed}
}

// OfController returns every span in that controller's scope.
func OfController(o *rules.Obituary, owner lifecycle.Controller) Trace {
	return Trace{obituary: o, picks: []pick{func(s *span) bool { return s.step.Name.Owner() == owner }}}
}

// OfSteps returns the spans of those steps of the obituary, and of the actions that were taken under them.
func OfSteps(o *rules.Obituary, steps []lifecycle.Step) Trace {
	if len(steps) == 0 {
		return Trace{obituary: o}
	}
	return Trace{obituary: o, picks: []pick{func(s *span) bool {
		return (s.taken || s.name == string(s.step.Name)) && slices.Contains(steps, s.step)
	}}}
}

// Merge joins the neighbours that are of one obituary, so that it is laid out once. It takes traces as [OfSteps] and
// [OfController] give them.
func Merge(traces []Trace) (merged []Trace) {
	for _, t := range traces {
		if last := len(merged) - 1; last >= 0 && merged[last].obituary == t.obituary && !merged[last].alerts && !t.alerts {
			merged[last].picks = slices.Concat(merged[last].picks, t.picks)
		} else {
			merged = append(merged, t)
		}
	}
	return merged
}

// Early returns the spans that release 0.1.0 sent ahead from the obituary of a stalled disruption.
func Early(o *rules.Obituary) Trace {
	return Trace{obituary: o, picks: []pick{func(s *span) bool { return s.name == string(s.step.Name) && !s.step.Open }}}.OrAlert()
}

// OrAlert adds a span named alert if the trace would otherwise have none, so that the link in an alert leads somewhere.
func (t Trace) OrAlert() Trace {
	t.alerts = true
	return t
}

// After leaves out the spans that were sealed before. The findings that those lack go on the root.
func (t Trace) After(sealed []Span) Trace {
	t.sealed = sealed
	return t
}

// Salted gives other IDs to all spans but the root. It is for spans that may have been sent before, with a content
// that is no longer known.
func (t Trace) Salted(salt string) Trace {
	t.salt = salt
	return t
}

// layOut returns the spans to seal, and what gives each key its ID.
func (t Trace) layOut() (spans []*span, idOf func(key string) trace.SpanID) {
	if len(t.picks) == 0 && !t.alerts {
		return nil, nil
	}
	o, root := t.obituary, t.traceID(t.ownID())
	var all *tree
	if t.birth != nil {
		all = buildBirth(t.birth)
	} else {
		all = build(o)
	}
	idOf, sealed := all.settleIDs(t.sealed, func(key string) trace.SpanID { return spanID(root, key) }, t.salt)
	all.makeUpFor(sealed)
	for _, picks := range t.picks {
		for i := range all.spans {
			if s := &all.spans[i]; picks(s) && sealed[s.key].head == nil {
				spans = append(spans, s)
			}
		}
	}
	for i := 0; t.birth == nil && i < len(spans); i++ {
		spans[i].attributes = attributesOf(o, spans[i])
	}
	if t.alerts && len(spans)+len(t.sealed) == 0 {
		end := o.Start.Add(time.Nanosecond)
		spans = []*span{{key: alertName, parent: rootName, name: alertName, start: o.Start, end: end, attributes: rootAttributes(o)}}
	}
	return spans, idOf
}

func build(o *rules.Obituary) *tree {
	from, to := extent(o)
	shown, _ := o.Extent()
	root := span{key: rootName, name: rootName, start: from, end: to}
	root.links = slices.Concat(o.Links, o.BirthLinks)
	t := &tree{spans: make([]span, 0, 1+len(o.Steps)+len(o.Impact)+len(o.Actions)), corrected: o.ClockOffsetSeconds != 0}
	t.spans = append(t.spans, root)
	repeats, stopped := map[string]int{}, stoppedPods(o)
	// An eviction looks for its parent only among these, since there can be thousands of its kind.
	drains := tree{spans: []span{root}}
	for _, step := range o.Steps {
		key := string(step.Name) + "/" + step.Pod
		s := span{
			key: key + "#" + strconv.Itoa(repeats[key]), parent: rootName, name: string(step.Name), step: step,
			start: lifecycle.Latest(step.Start, shown), end: step.End,
			repeats: step.IsSymptom() || step.Name == lifecycle.StepEvict,
		}
		repeats[key]++
		switch step.Name {
		case lifecycle.StepDrain:
			drains.spans = append(drains.spans, s)
		case lifecycle.StepEvict:
			s.parent, s.pod = drains.spanOf(lifecycle.StepDrain, step.Start).key, stopped[step.Pod]
		}
		t.spans = append(t.spans, s)
	}
	t.addImpact(o)
	for _, f := range o.Findings {
		s := t.spanAtFault(f)
		s.findings = append(s.findings, f)
	}
	t.addActions(o)
	t.stretchInstants()
	return t
}

// cover stretches the span over that time.
func (s *span) cover(from, to time.Time) {
	if from.Before(s.start) {
		s.start = from
	}
	if to.After(s.end) {
		s.end = to
	}
}

// stretchInstants gives a nanosecond to each span that has no length, which Jaeger would warn of, and to
// those that end with it, so that it stays within its parent.
func (t *tree) stretchInstants() {
	instants := map[int64]bool{}
	for _, s := range t.spans {
		if s.end.Equal(s.start) {
			instants[s.end.UnixNano()] = true
		}
	}
	for i, s := range t.spans {
		if instants[s.end.UnixNano()] {
			t.spans[i].end = s.end.Add(time.Nanosecond)
		}
	}
}

// spanOf finds the step's span, the one under way at that time if it happened more than once, or
// else the root.
func (t *tree) spanOf(name lifecycle.StepName, at time.Time) *span {
	found := 0
	for i, s := range t.spans {
		if s.name == string(name) && (found == 0 || !s.start.After(at)) {
			found = i
		}
	}
	return &t.spans[found]
}

// ShiftToEndAt returns the shift that makes the last of the traces end at that time.
func ShiftToEndAt(obituaries []rules.Obituary, births []rules.Birth, end time.Time) time.Duration {
	var last time.Time
	for i := range births {
		last = lifecycle.Latest(last, births[i].Start.Add(births[i].Took()))
	}
	for i := range obituaries {
		_, to := extent(&obituaries[i])
		last = lifecycle.Latest(last, to)
	}
	return end.Sub(last)
}

// Shifted moves the trace in time. A span is never changed, so a moved trace has another ID.
func (t Trace) Shifted(by time.Duration) Trace {
	t.shift = by
	return t
}

// ID is the trace's ID as it is sent.
func (t Trace) ID() string { return t.traceID(t.ownID()).String() }

func (t Trace) ownID() string {
	if t.birth != nil {
		return t.birth.TraceID
	}
	return t.obituary.TraceID
}

// Name says to a person what the trace is of.
func (t Trace) Name() string {
	if t.birth != nil {
		return "the birth of " + t.birth.Name()
	}
	return t.obituary.Name()
}

func (t Trace) cluster() string {
	if t.birth != nil {
		return t.birth.Cluster
	}
	return t.obituary.Cluster
}

func (t Trace) traceID(id string) trace.TraceID {
	if parsed, err := trace.TraceIDFromHex(id); err == nil && t.shift == 0 {
		return parsed
	}
	sum := sha256.Sum256(fmt.Append(nil, id, "+", int64(t.shift)))
	return trace.TraceID(sum[:16])
}

func (t Trace) spanContext(id, key string) trace.SpanContext {
	traceID := t.traceID(id)
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: traceID, SpanID: spanID(traceID, key), TraceFlags: trace.FlagsSampled})
}

func spanID(of trace.TraceID, key string) trace.SpanID {
	const usual = 160
	sum := sha256.Sum256(append(append(make([]byte, 0, usual), of[:]...), key...))
	return trace.SpanID(sum[:8])
}
