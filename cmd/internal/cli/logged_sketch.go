package cli

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// sketches has what nodeobit's own Events and log lines say of each disruption, by trace ID.
type sketches map[string]*sketch

type sketch struct {
	lifecycle.Disruption
	causeAsOf time.Time
	steps     map[stepKey]lifecycle.Step
}

type stepKey struct {
	name lifecycle.StepName
	pod  string
}

// add joins the parts so that their order cannot matter.
func (all sketches) add(part lifecycle.Disruption) {
	s := all[part.TraceID]
	if s == nil {
		s = &sketch{steps: map[stepKey]lifecycle.Step{}}
		all[part.TraceID] = s
	}
	// A cause can become known while the disruption lasts.
	if isLater := cmp.Or(part.AsOf.Compare(s.causeAsOf), cmp.Compare(part.Cause, s.Cause)) > 0; part.Cause != "" && isLater {
		s.Cause, s.Planned, s.causeAsOf = part.Cause, part.Planned, part.AsOf
	}
	s.TraceID, s.Subject, s.Traits = part.TraceID, s.Subject.JoinedWith(part.Subject), s.Traits.JoinedWith(part.Traits)
	s.Start, s.End, s.AsOf = lifecycle.Earliest(s.Start, part.Start), lifecycle.Latest(s.End, part.End), lifecycle.Latest(s.AsOf, part.AsOf)
	s.Outcome = max(s.Outcome, part.Outcome)
	for _, step := range part.Steps {
		key := stepKey{step.Name, step.Pod}
		if known, ok := s.steps[key]; !ok || step.End.After(known.End) || step.End.Equal(known.End) && !step.Open {
			s.steps[key] = step
		}
	}
}

// addSketches gives an obituary to each disruption that has none. It is never closed, so any other evidence replaces it.
func (l logged) addSketches(all sketches) {
	for traceID, s := range all {
		if len(l[traceID]) == 0 {
			l[traceID] = []*rules.Obituary{s.obituary()}
		}
	}
}

// extentOf is the time in which a logged obituary can meet a judged one. A sketch may have only one moment, which can trail
// the node's end, or have no date at all.
func extentOf(o *rules.Obituary) (from, to time.Time) {
	const lag, anyDate = 2 * time.Minute, 200 * 365 * 24 * time.Hour
	from, to = o.Extent()
	switch {
	case len(o.Facts) > 0:
		return from, to
	case o.RelativeTimes:
		return from.Add(-lag), to.Add(anyDate)
	}
	return from.Add(-lag), to
}

func (s *sketch) obituary() *rules.Obituary {
	o := &rules.Obituary{Disruption: s.Disruption, Findings: []rules.Finding{}}
	o.Cause, o.Outcome = cmp.Or(o.Cause, lifecycle.CauseUnknown), cmp.Or(o.Outcome, lifecycle.OutcomeInProgress)
	_, o.RelativeTimes = lifecycle.AgeOf(o.Start)
	o.Facts = lifecycle.Facts{}
	o.Steps = slices.AppendSeq([]lifecycle.Step{}, maps.Values(s.steps))
	slices.SortFunc(o.Steps, func(a, b lifecycle.Step) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pod, b.Pod))
	})
	for i := range o.Steps {
		if o.Steps[i].Open {
			o.Steps[i].End = o.AsOf
		}
	}
	o.Symptoms.Reason = "the evidence does not show the node"
	o.NotKnown = []rules.NotKnown{{
		Question: "all but what nodeobit said of it at the time",
		Collect:  "its obituary, with `nodeobit why`",
	}}
	return o
}
