package rules

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

var announcing = lifecycle.Announcing(time.Time{})

// Announce says on the Node, and on each displaced workload, why the node is going.
var Announce = Action{
	Name: ActionName(announcing.Name), What: announcing.Detail,
	Due: func(o *Obituary, _ Settings) Due {
		if o.Node == "" || !o.outlasted(o.Start) {
			return Due{}
		}
		return Due{Since: o.Start, Now: o.Outcome == lifecycle.OutcomeInProgress}
	},
}

// Announcement is the sentence that the condition and the Events carry.
func (o *Obituary) Announcement() string {
	node, planned := o.Node, "not planned"
	if o.Pool != "" {
		node += " (pool " + o.Pool + ")"
	}
	if o.Planned {
		planned = "planned"
	}
	return fmt.Sprintf("Node %s is disrupted: %s, %s. Trace %s", node, o.Cause, planned, o.TraceID)
}
