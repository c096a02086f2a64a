package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// DaemonSetCycling finds a DaemonSet whose pod was made again and again on the dying node.
const DaemonSetCycling Name = "daemonset-cycling"

var daemonSetCycling = Rule{DaemonSetCycling, Info, func(e *evaluation) {
	dying := e.Terminated().At
	if outage, wentDown := e.FirstOutage(); wentDown {
		dying = lifecycle.Earliest(dying, outage.Start)
	}
	if dying.IsZero() && e.Coverage.Node {
		return // pods that a rollout replaces during the drain are not cycling
	}
	dying = cmp.Or(dying, e.Start).Add(-lifecycle.Tolerance)
	pods := map[Object][]lifecycle.Pod{}
	for _, p := range e.Pods {
		if p.Role == lifecycle.RoleDaemonSet && (p.Left().IsZero() || p.Left().After(dying)) {
			owner := Object{"DaemonSet", p.Namespace, p.Owner}
			pods[owner] = append(pods[owner], p)
		}
	}
	f := Finding{Step: lifecycle.StepNotReady,
		Next: "Nothing was harmed: they tolerate every taint, and the kubelet rejects new pods as it shuts down. " +
			"To stop the loop, enforce release-node or hold-daemonsets."}
	var names []string
	total := 0
	for _, owner := range slices.SortedFunc(maps.Keys(pods), func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		n, evidence := recreations(owner, pods[owner])
		if n >= e.settings.ForNamespace(owner.Namespace).DaemonSetRecreations {
			names, total = append(names, owner.Namespace+"/"+owner.Name), total+n
			f.At, f.Objects, f.Evidence = lifecycle.Earliest(f.At, evidence.At), append(f.Objects, owner), append(f.Evidence, evidence)
		}
	}
	if len(names) > 0 {
		f.Message = fmt.Sprintf("DaemonSet pods were recreated %d times on the dying node: %s.", total, phrase.SomeOf(names))
		e.report(f)
	}
}}

// recreations counts all pods but the first, or all that the kubelet rejected if the first is not shown.
func recreations(owner Object, pods []lifecycle.Pod) (int, Evidence) {
	var evidence Evidence
	var firstRejected lifecycle.Pod
	rejected := 0
	for _, p := range pods {
		if p.Rejected {
			rejected++
		}
		if p.Rejected && (rejected == 1 || p.Left().Before(firstRejected.Left())) {
			firstRejected = p
		}
		if left := p.Left(); !left.IsZero() && lifecycle.Earliest(left, evidence.At).Equal(left) {
			evidence.At, evidence.Source = left, p.Lines.First(lifecycle.SaysLeft)
		}
	}
	evidence.Source = cmp.Or(firstRejected.Lines.First(lifecycle.SaysRejected), evidence.Source)
	n := max(len(pods)-1, rejected)
	evidence.At = cmp.Or(evidence.At, pods[0].Created)
	evidence.Text = fmt.Sprintf("%s/%s: %s, %d rejected", owner.Namespace, owner.Name, phrase.Count(n, "new pod"), rejected)
	return n, evidence
}
