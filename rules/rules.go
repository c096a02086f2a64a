// Package rules judges a [lifecycle.Disruption]: its findings, and whether its symptoms are expected.
// Everything here is a pure function of the disruption and the settings. One rule is one name, one
// file, one test and one section of docs/rules.md.
package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Name is a rule's name, the same in every output.
type Name string

// Rule is one check.
type Rule struct {
	Name Name
	// Severity is its findings' severity unless the settings say otherwise.
	Severity Severity
	check    func(*inquest)
}

// All lists the rules.
func All() []Rule {
	return []Rule{
		nodeLost,
		shutdownBeforeDrain,
		gracePeriodCut,
		forcedEviction,
		drainStalled,
		volumeDetachStalled,
		terminationStalled,
		podStorm,
		emptyNodeHadPods,
		workloadOutage,
		daemonSetCycling,
		leaseLeaked,
		shortLivedNode,
	}
}

// Obituary is a disruption with its verdict.
type Obituary struct {
	lifecycle.Disruption
	// Cluster names the cluster, where that is known.
	Cluster  string    `json:"cluster,omitempty"`
	Findings []Finding `json:"findings"`
	// NotKnown lists what the evidence could not show. It is never a pass.
	NotKnown []NotKnown `json:"notKnown,omitempty"`
	Symptoms Symptoms   `json:"symptoms"`
	// DrainWait is set while a drain waits for pods, stalled or not.
	DrainWait *DrainWait `json:"drainWait,omitempty"`
}

// Judge applies every rule as of d.AsOf.
func Judge(d lifecycle.Disruption, s Settings) Obituary {
	s = s.ForPool(d.Pool)
	o := Obituary{Disruption: d, Findings: []Finding{}, Symptoms: symptomsOf(&d, s)}
	o.DrainWait = drainWaitOf(&inquest{Disruption: &o.Disruption})
	spares := o.Spares()
	for _, rule := range All() {
		rule.check(&inquest{Disruption: &o.Disruption, settings: s, rule: rule, verdict: &o, spares: spares})
	}
	if d.Cause == lifecycle.CauseUnknown && (!d.FailedFirst || d.Outcome == lifecycle.OutcomeTerminated) {
		o.NotKnown = append(o.NotKnown, NotKnown{Question: "why the node was taken", Collect: collectCause})
	}
	o.NotKnown = append(o.NotKnown, gapsOf(&d)...)
	o.Actions = withWithheld(&o, s)
	slices.SortStableFunc(o.Findings, func(a, b Finding) int { return cmp.Compare(b.Severity.rank(), a.Severity.rank()) })
	return o
}

// Worst is the highest severity among the findings; empty if there are none.
func (o *Obituary) Worst() Severity {
	if len(o.Findings) == 0 {
		return ""
	}
	return o.Findings[0].Severity
}

// inquest is one rule's look at one disruption.
type inquest struct {
	*lifecycle.Disruption
	settings Settings
	rule     Rule
	verdict  *Obituary
	spares   func(*lifecycle.Pod) bool
}

// report adds a finding, at the rule's severity unless the finding has its own.
func (q *inquest) report(f Finding) {
	f.Rule = q.rule.Name
	severity := q.settings.SeverityOf(f.Rule, q.rule.Severity, f.Objects)
	if severity == Off {
		return
	}
	f.Severity = cmp.Or(f.Severity, severity)
	slices.SortStableFunc(f.Evidence, func(a, b Evidence) int { return a.At.Compare(b.At) })
	q.verdict.Findings = append(q.verdict.Findings, f)
}

// cannotTell records that the rule lacked evidence, and what would settle it.
func (q *inquest) cannotTell(question, collect string) {
	q.verdict.NotKnown = append(q.verdict.NotKnown, NotKnown{Rule: q.rule.Name, Question: question, Collect: collect})
}

// workloadPods returns the pods that are shown to be neither a DaemonSet's nor static, and match. A pod
// that is meant to go down with its node is left out, but only if the node went down as planned.
func (q *inquest) workloadPods(match func(*lifecycle.Pod) bool) []lifecycle.Pod {
	var pods []lifecycle.Pod
	for i := range q.Pods {
		p := &q.Pods[i]
		spared := !q.verdict.Symptoms.From.IsZero() && q.spares(p)
		if p.Role == lifecycle.RoleWorkload && !p.Rejected && !spared && match(p) {
			pods = append(pods, *p)
		}
	}
	return pods
}

// ongoing reports whether a wait that ends then had not ended when it was judged.
func (q *inquest) ongoing(end time.Time) bool { return end.IsZero() && !q.Closed }
