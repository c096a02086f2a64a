package lifecycle

import "time"

// ActionResult is what became of an [Action].
type ActionResult string

// The results.
const (
	ActionDone     ActionResult = "done"
	ActionWithheld ActionResult = "withheld" // it was due, but is off or paused
	ActionFailed   ActionResult = "failed"
)

// Action is something that nodeobit did to the cluster, or would have done. It is never evidence
// of a cause.
type Action struct {
	Name string `json:"name"`
	// Step names the step that the action is recorded under; empty is the whole disruption.
	Step   StepName     `json:"step,omitempty"`
	At     time.Time    `json:"at"`
	Result ActionResult `json:"result"`
	Detail string       `json:"detail,omitempty"`
}

// Announcing is the action announce, as a Node's condition shows it.
func Announcing(at time.Time) Action {
	return Action{Name: "announce", At: at, Result: ActionDone, Detail: "give the cause in a condition on the Node"}
}
