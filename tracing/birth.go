package tracing

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const birthName = "node birth"

// OfBirth returns every span of a birth.
func OfBirth(b *rules.Birth) Trace { return Trace{birth: b, picks: []pick{everySpan}} }

// OfLateActions returns the spans of a birth's actions from that index on. A silence can follow the birth's end.
func OfLateActions(b *rules.Birth, from int) Trace {
	return Trace{birth: b, picks: []pick{func(s *span) bool { return s.action > from }}}
}

func buildBirth(b *rules.Birth) *tree {
	common := subjectAttributes("nodeobit.birth", b.Subject)
	with := func(more ...attribute.KeyValue) attributes { return slices.Concat(common, more) }
	a := with(attribute.String("nodeobit.outcome", string(b.Outcome)))
	a.text("nodeobit.severity", string(b.Worst()))
	a.machine(b.Subject, b.Traits)
	// The step only gives the span its scope. Its key is that of any root, so that one kind of link leads to both.
	health := lifecycle.Step{Name: lifecycle.StepInitialize}
	root := span{key: rootName, name: birthName, step: health, start: b.Start, end: b.Start.Add(b.Took()), attributes: a, links: b.Links}
	t := &tree{spans: []span{root}}
	for _, step := range b.Steps {
		s := span{key: string(step.Name), parent: rootName, name: string(step.Name), step: step.Step, start: step.Start, end: step.End}
		a := with()
		a.flag("nodeobit.step.open", step.Open)
		a.text("nodeobit.waited_on", string(step.LongestWait().On))
		s.attributes, s.waits = a, step.Waits
		t.spans = append(t.spans, s)
		t.spans[0].cover(step.Start, step.End)
	}
	for _, f := range b.Findings {
		s := t.spanOf(f.Step, f.At)
		s.findings = append(s.findings, f)
	}
	for i, action := range b.Actions {
		s := span{
			key: fmt.Sprint("action/", action.At.UnixNano(), "/", action.Detail), parent: rootName, name: action.Name, step: health,
			start: action.At, end: action.At, attributes: with(actionAttributes(action)...), action: i + 1,
		}
		if action.Result == lifecycle.ActionFailed {
			s.failure = action.Detail
		}
		t.spans = append(t.spans, s)
	}
	t.stretchInstants()
	return t
}

func waitAttributes(w lifecycle.TimedHoldup) attributes {
	a := attributes{attribute.String("nodeobit.waited_on", string(w.On)), attribute.Float64("nodeobit.seconds", w.Length().Seconds())}
	a.text("nodeobit.waited_on.name", w.Name)
	a.text("nodeobit.message", w.Detail)
	return a
}
