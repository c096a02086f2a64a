package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// evaluation is one rule's look at one disruption.
type evaluation struct {
	*lifecycle.Disruption
	settings Settings
	rule     Rule
	verdict  *Obituary

	// The rest is asked for each pod, and so read from the facts once.
	spares                                      func(*lifecycle.Pod) bool
	byKarpenter, hasOldTaint, isRebootRequested bool
	shutdown                                    lifecycle.Fact
	gaps                                        lifecycle.Facts
}

func newEvaluation(o *Obituary, s Settings) *evaluation {
	return &evaluation{
		Disruption:        &o.Disruption,
		settings:          s,
		verdict:           o,
		spares:            o.Spares(),
		byKarpenter:       o.DrainedByKarpenter(),
		hasOldTaint:       o.HasOldTaint(),
		isRebootRequested: o.Facts.Has(lifecycle.RebootRequested),
		shutdown:          o.Facts.First(lifecycle.Shutdown),
		gaps:              o.Facts.All(lifecycle.Unobserved),
	}
}

// report adds a finding, at the rule's severity unless the finding has its own.
func (e *evaluation) report(f Finding) { e.reportAs(e.rule.Severity, f) }

// reportAs is for a rule whose usual severity depends on the case. The settings still override it.
func (e *evaluation) reportAs(usual Severity, f Finding) {
	f.Rule = e.rule.Name
	severity := e.settings.SeverityOf(f.Rule, usual, f.Objects)
	if severity == Off {
		return
	}
	f.Severity = cmp.Or(f.Severity, severity)
	// An alert names the first object, and must reach the team whose namespace made it that serious.
	first := slices.IndexFunc(f.Objects, func(o Object) bool { return e.settings.SeverityOf(f.Rule, usual, []Object{o}) == severity })
	if first > 0 {
		f.Objects = slices.Concat(f.Objects[first:first+1], f.Objects[:first], f.Objects[first+1:])
	}
	slices.SortStableFunc(f.Evidence, func(a, b Evidence) int { return a.At.Compare(b.At) })
	e.verdict.Findings = append(e.verdict.Findings, f)
}

// byNamespace groups the items in the order of their namespaces. A finding about workloads is one for each
// namespace, so that its alert reaches the team that owns them.
func byNamespace[T any](items []T, namespaceOf func(*T) string) (groups [][]T) {
	found := map[string][]T{}
	for i := range items {
		namespace := namespaceOf(&items[i])
		found[namespace] = append(found[namespace], items[i])
	}
	for _, namespace := range slices.Sorted(maps.Keys(found)) {
		groups = append(groups, found[namespace])
	}
	return groups
}

func podsByNamespace(pods []lifecycle.Pod) [][]lifecycle.Pod {
	return byNamespace(pods, func(p *lifecycle.Pod) string { return p.Namespace })
}

// cannotTell notes that the rule lacked evidence, and what would settle it.
func (e *evaluation) cannotTell(question, collect string) {
	e.verdict.NotKnown = append(e.verdict.NotKnown, NotKnown{Rule: e.rule.Name, Question: question, Collect: collect})
}

// workloadPods returns the pods that are shown to be neither a DaemonSet's nor static, and match. A pod
// that is meant to go down with its node is left out, but only if the node went down as planned.
func (e *evaluation) workloadPods(match func(*lifecycle.Pod) bool) []lifecycle.Pod {
	var pods []lifecycle.Pod
	for i := range e.Pods {
		p := &e.Pods[i]
		spared := !e.verdict.Symptoms.From.IsZero() && e.spares(p)
		if p.Role == lifecycle.RoleWorkload && !p.Rejected && !spared && match(p) {
			pods = append(pods, *p)
		}
	}
	return pods
}

// ongoing reports whether a wait that ends then had not ended when it was judged.
func (e *evaluation) ongoing(end time.Time) bool { return end.IsZero() && !e.Closed }
