package rules

import (
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// PreStop gives a new pod that serves a preStop sleep, so that traffic leaves it before it gets SIGTERM. It acts long before
// any disruption, so Due tells what that did for the pods of this one, or would have done.
var PreStop = Action{
	Name: "pre-stop", Step: lifecycle.StepDrain, What: "delay the SIGTERM of the evicted pods that it gave a preStop sleep",
	Due: func(o *Obituary, _ Settings) Due {
		var given, lacking Due
		var workloads []string
		for i := range o.Pods {
			switch p := &o.Pods[i]; {
			case p.DrainedAt().IsZero():
			case p.GivenPreStop:
				given.Done, given.Since = true, lifecycle.Earliest(given.Since, p.DrainedAt())
			case p.IsReplica() && p.NoPreStop && !p.NoReadinessProbe && !p.OptedOut:
				lacking.Since, workloads = lifecycle.Earliest(lacking.Since, p.DrainedAt()), append(workloads, p.Workload().Key())
			}
		}
		if given.Done {
			return given
		}
		slices.Sort(workloads)
		lacking.What = "keep the last requests to " + phrase.SomeOf(slices.Compact(workloads)) + " from failing, with a preStop sleep"
		return lacking
	},
}
