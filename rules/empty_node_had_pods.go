package rules

import (
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// EmptyNodeHadPods finds a node that was taken as empty, and whose drain then met workload pods.
const EmptyNodeHadPods Name = "empty-node-had-pods"

var emptyNodeHadPods = Rule{EmptyNodeHadPods, Warning, func(e *evaluation) {
	if e.Cause != lifecycle.CauseEmpty || e.Drain.Start.IsZero() {
		return
	}
	pods := e.workloadPods(func(p *lifecycle.Pod) bool {
		if p.Costless {
			return false
		}
		if !p.Evicted.IsZero() {
			return !p.Evicted.Before(e.Drain.Start.Add(-lifecycle.Tolerance))
		}
		// A pod that was already stopping leaves a node empty, and one that tolerates the taint can come later.
		stopping := !p.Deleted.At.IsZero() && p.Deleted.At.Before(e.Drain.Start)
		return !stopping && p.Created.Before(e.Drain.Start) && p.AliveUntil.After(e.Drain.Start.Add(lifecycle.Tolerance))
	})
	if len(pods) == 0 {
		return
	}
	f := Finding{
		Message: fmt.Sprintf("The node was taken as empty with %s on it: %s.", phrase.Count(len(pods), "workload pod"), podNames(pods)),
		At:      e.Drain.Start, Step: lifecycle.StepDrain, Objects: objectsOf(pods),
		Evidence: []Evidence{cite(e.Facts.First(lifecycle.Tainted, lifecycle.Chosen), "the node was chosen as empty")},
		Next: "Pods can land between Karpenter's last look and its taint, and nothing checked that they fit elsewhere. " +
			"If this repeats, raise the NodePool's consolidateAfter.",
	}
	for i := range pods {
		if p := &pods[i]; p.Created.IsZero() {
			f.Evidence = append(f.Evidence, citePod(p, e.Drain.Start, lifecycle.SaysExists, "was on the node"))
		} else {
			f.Evidence = append(f.Evidence, citePod(p, p.Created, lifecycle.SaysCreated, "was created"))
		}
	}
	e.report(f)
}}
