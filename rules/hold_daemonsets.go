package rules

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// HoldDaemonSets gates the DaemonSet pods that are made for a node that shuts down as planned and
// cannot return. It lasts while the node's symptoms are expected, which they are not during the drain.
var HoldDaemonSets = Action{
	Name: "hold-daemonsets", Step: lifecycle.StepNotReady, What: "put a scheduling gate on the node's new DaemonSet pods",
	Due: func(o *Obituary, _ Settings) Due {
		doomed := doomedAt(o)
		outage, _ := o.OutageAt(o.Symptoms.From)
		if doomed.IsZero() || o.Symptoms.From.IsZero() || outage.Shutdown.IsZero() {
			return Due{}
		}
		from := lifecycle.Latest(outage.Shutdown, doomed)
		until := lifecycle.Earliest(o.Symptoms.Until, o.End)
		due := Due{Now: o.Symptoms.Expected && o.Outcome == lifecycle.OutcomeInProgress && outage.End.IsZero()}
		for i := range o.Pods {
			if p := &o.Pods[i]; p.Role == lifecycle.RoleDaemonSet && !p.Created.Before(from) && p.Created.Before(until) {
				due.Since = lifecycle.Earliest(due.Since, p.Created)
			}
		}
		return due
	},
}

// doomedAt is when it became certain that the node will not come back; zero if it may. A node that
// reboots with its CNI pod gated could never turn Ready.
func doomedAt(o *Obituary) time.Time {
	// A standing marker, such as a rebalance recommendation, gives the cause of a mere reboot too.
	stated := slices.ContainsFunc(o.Facts, func(f lifecycle.Fact) bool { return f.Cause == o.Cause && f.Kind != lifecycle.Flagged && !f.Off })
	if stated && (o.Cause == lifecycle.CauseScaleDown || o.Cause == lifecycle.CauseSpotInterruption) {
		return o.Start
	}
	return lifecycle.Earliest(o.Deleted().At, o.Terminated().At)
}
