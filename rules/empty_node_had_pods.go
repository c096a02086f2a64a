package rules

import (
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// EmptyNodeHadPods finds a node that was taken as empty, and whose drain then met workload pods.
const EmptyNodeHadPods Name = "empty-node-had-pods"

var emptyNodeHadPods = Rule{EmptyNodeHadPods, Warning, func(q *inquest) {
	if q.Cause != lifecycle.CauseEmpty || q.Drain.Start.IsZero() {
		return
	}
	pods := q.workloadPods(func(p *lifecycle.Pod) bool {
		if p.Costless {
			return false
		}
		if !p.Evicted.IsZero() {
			return !p.Evicted.Before(q.Drain.Start.Add(-lifecycle.Tolerance))
		}
		// A pod that was already stopping leaves a node empty, and one that tolerates the taint can come later.
		stopping := !p.Deleted.At.IsZero() && p.Deleted.At.Before(q.Drain.Start)
		return !stopping && p.Created.Before(q.Drain.Start) && p.AliveUntil.After(q.Drain.Start.Add(lifecycle.Tolerance))
	})
	if len(pods) == 0 {
		return
	}
	f := Finding{
		Message: fmt.Sprintf("The node was taken as empty with %s on it: %s.", phrase.Count(len(pods), "workload pod"), podNames(pods)),
		At:      q.Drain.Start, Step: lifecycle.StepDrain, Objects: objectsOf(pods),
		Evidence: []Evidence{cite(q.Facts.First(lifecycle.Tainted, lifecycle.Chosen), "the node was chosen as empty")},
		Next:     "Pods can land between Karpenter's last look and its taint, and nothing checked that they fit elsewhere. If this repeats, raise the NodePool's consolidateAfter.",
	}
	for i := range pods {
		if p := &pods[i]; p.Created.IsZero() {
			f.Evidence = append(f.Evidence, citePod(p, q.Drain.Start, "was on the node"))
		} else {
			f.Evidence = append(f.Evidence, citePod(p, p.Created, "was created"))
		}
	}
	q.report(f)
}}
