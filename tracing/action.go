package tracing

import (
	"fmt"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// addActions gives each action a span under its step, in the scope of the step's controller even if
// the step never happened.
func (t *tree) addActions(o *rules.Obituary) {
	repeats := map[string]int{}
	for i := range o.Actions {
		a := &o.Actions[i]
		key := "action/" + a.Name + "/" + string(a.Result) + "/" + a.Detail
		parent := t.spanOf(a.Step, a.At)
		step := parent.step
		step.Name = a.Step
		s := span{
			key: fmt.Sprint(key, "#", repeats[key]), parent: parent.key, name: a.Name, step: step,
			start: a.At, end: a.At, act: a,
			repeats: true, taken: a.Result != lifecycle.ActionWithheld,
		}
		repeats[key]++
		if a.Result == lifecycle.ActionFailed {
			s.failure = a.Detail
		}
		t.spans[0].cover(a.At, a.At) // an unregistered node is drained before its disruption opens
		t.spans = append(t.spans, s)
	}
}
