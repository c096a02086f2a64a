package rules

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// PodStorm finds a workload whose new pods were scheduled back onto the dying node again and again.
const PodStorm Name = "pod-storm"

var podStorm = Rule{PodStorm, Warning, func(e *evaluation) {
	thrownOut := map[lifecycle.Workload][]lifecycle.Pod{}
	// The taint can trail the deletion, and a pod that came before it tolerates nothing.
	closed := lifecycle.Latest(e.Start, e.firstEviction().Add(time.Second))
	for _, p := range e.Pods {
		if p.Role == lifecycle.RoleWorkload && p.Owner != "" && p.Created.After(e.Start.Add(-lifecycle.Tolerance)) &&
			(p.Rejected || !p.Evicted.IsZero() && p.Created.After(closed)) {
			thrownOut[p.Workload()] = append(thrownOut[p.Workload()], p)
		}
	}
	maps.DeleteFunc(thrownOut, func(w lifecycle.Workload, pods []lifecycle.Pod) bool {
		return len(pods) < e.settings.ForNamespace(w.Namespace).StormPods
	})
	workloads := slices.SortedFunc(maps.Keys(thrownOut), lifecycle.Workload.Compare)
	for _, ofNamespace := range byNamespace(workloads, func(w *lifecycle.Workload) string { return w.Namespace }) {
		e.report(stormFinding(ofNamespace, thrownOut))
	}
}}

func stormFinding(workloads []lifecycle.Workload, thrownOut map[lifecycle.Workload][]lifecycle.Pod) Finding {
	f := Finding{Step: lifecycle.StepDrain}
	var names []string
	for _, w := range workloads {
		pods := thrownOut[w]
		first, last, rejected := stormOf(pods)
		names = append(names, fmt.Sprintf("%s, %d times in %s", w.Key(), len(pods), phrase.Span(last.Sub(first))))
		f.At, f.Objects = lifecycle.Earliest(f.At, first), append(f.Objects, objectOf(w))
		text := fmt.Sprintf("%s: %s, %d rejected by the kubelet", w.Key(), phrase.Count(len(pods), "new pod"), rejected)
		f.Evidence = append(f.Evidence, Evidence{first, text, pods[0].Lines.First(lifecycle.SaysRejected | lifecycle.SaysEvicted)})
		if rejected > 0 {
			f.Step = lifecycle.StepNotReady
		}
	}
	f.Message = "New pods were scheduled back onto the dying node: " + phrase.SomeOf(names) + "."
	f.Next = "Replace the workload's blanket toleration with the keys that it needs, then look for the Failed pods that are left: " +
		kubectl("get pods -n %s --field-selector status.phase=Failed", f.Objects[0].Namespace)
	return f
}

func (e *evaluation) firstEviction() (first time.Time) {
	for i := range e.Pods {
		first = lifecycle.Earliest(first, e.Pods[i].Evicted)
	}
	return first
}

func stormOf(pods []lifecycle.Pod) (first, last time.Time, rejected int) {
	for _, p := range pods {
		first, last = lifecycle.Earliest(first, p.Created), lifecycle.Latest(last, p.Created)
		if p.Rejected {
			rejected++
		}
	}
	return first, last, rejected
}
