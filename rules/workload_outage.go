package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// usualRestart is how long a new node and a pod on it take to start. Until then nobody can shorten an outage.
	usualRestart    = 2 * time.Minute
	collectReplicas = "the workloads' ready replicas from your metrics; next time, `nodeobit record`"
)

// WorkloadOutage finds a displaced workload that had no pod that was ready and not terminating.
const WorkloadOutage Name = "workload-outage"

var workloadOutage = Rule{WorkloadOutage, Info, func(e *evaluation) {
	e.admitUnseenImpact()
	down := slices.DeleteFunc(slices.Clone(e.Impact), func(i lifecycle.Impact) bool {
		settings := e.settings.ForNamespace(i.Namespace)
		return i.NoReady() <= settings.OutageSlack || settings.Severities[WorkloadOutage] == Off
	})
	if len(down) == 0 {
		return
	}
	slices.SortStableFunc(down, func(a, b lifecycle.Impact) int { return cmp.Compare(b.NoReady(), a.NoReady()) })
	worst := &down[0]
	f := Finding{
		Message: fmt.Sprintf("%s had no ready pod for %s.", worst.Key(), outageSpan(worst)),
		At:      worst.Downtimes[0].Start, Next: nextAfterOutage(worst),
	}
	var names []string
	for i := range down {
		w := &down[i]
		names = append(names, fmt.Sprintf("%s for %s", w.Key(), outageSpan(w)))
		f.Objects = append(f.Objects, objectOf(w.Workload))
		allowed := cmp.Or(e.settings.ForNamespace(w.Namespace).OutageSlack, usualRestart)
		f.Ongoing = f.Ongoing || w.Followed() && w.Ready == 0 && w.NoReady() > allowed
		f.Evidence = append(f.Evidence, Evidence{At: w.Downtimes[0].Start, Text: w.Key() + " " + describeImpact(w)})
	}
	if len(down) > 1 {
		f.Message = fmt.Sprintf("%d workloads had no ready pod: %s.", len(down), phrase.SomeOf(names))
	}
	e.report(f)
}}

func (e *evaluation) admitUnseenImpact() {
	left := slices.ContainsFunc(e.Pods, func(p lifecycle.Pod) bool {
		return p.Role != lifecycle.RoleDaemonSet && p.Role != lifecycle.RoleStatic && !p.Rejected &&
			!lifecycle.Earliest(p.Stopped(), p.Killed.At, p.Left()).IsZero()
	})
	switch {
	case !left:
	case !e.Coverage.Pods:
		e.cannotTell("whether the displaced workloads kept a ready pod", collectReplicas)
	case e.Facts.Has(lifecycle.Unobserved):
		e.cannotTell("whether the displaced workloads kept a ready pod while nothing watched", collectReplicas)
	}
}

func outageSpan(i *lifecycle.Impact) string {
	switch {
	case i.Inferred:
		return "about " + phrase.Span(i.NoReady())
	case i.Ready == 0:
		return "at least " + phrase.Span(i.NoReady())
	}
	return phrase.Span(i.NoReady())
}

// describeImpact says in one clause what a workload went through.
func describeImpact(i *lifecycle.Impact) string {
	worst := fmt.Sprintf("fell to %d of %d ready", i.ReadyLowest, i.ReadyBefore)
	if len(i.Downtimes) > 0 {
		worst = "had no ready pod for " + outageSpan(i)
	}
	switch {
	case i.Recovered:
		return fmt.Sprintf("%s; back to %d after %s", worst, i.Ready, phrase.Span(i.End.Sub(i.Start)))
	case i.Followed():
		return fmt.Sprintf("%s; has %d of %d so far", worst, i.Ready, i.ReadyBefore)
	}
	return fmt.Sprintf("%s; still had %d of %d after %s, and was followed no further", worst, i.Ready, i.ReadyBefore,
		phrase.Span(i.End.Sub(i.Start)))
}

func nextAfterOutage(i *lifecycle.Impact) string {
	switch {
	case i.Ready == 0:
		return "See why its new pods are not ready: " + kubectl("get pods -n %s -o wide", i.Namespace)
	case i.ReadyBefore == 1:
		return "If it must stay up, run two replicas on different nodes, with a PodDisruptionBudget of maxUnavailable: 1."
	}
	return "Its replicas went together. Spread them over nodes, and add a PodDisruptionBudget of maxUnavailable: 1."
}

func objectOf(w lifecycle.Workload) Object { return Object{w.Kind, w.Namespace, w.Name} }
