// Package rules judges a [lifecycle.Disruption]: its findings, and whether its symptoms are expected.
// Everything here is a pure function of the disruption and the settings. One rule is one name, one
// file, one test and one section of docs/rules.md.
package rules

import (
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Name is a rule's name, the same in every output.
type Name string

// Rule is one check.
type Rule struct {
	Name Name
	// Severity is its findings' severity unless the settings say otherwise.
	Severity Severity
	check    func(*evaluation)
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
		workLost,
		nodeFlapping,
		birthStalled,
		rotationStopped,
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
	// Harms says of each workload that was hurt what the findings say of its namespace as a whole.
	Harms []Harm `json:"harms,omitempty"`
	// NotKnown lists what the evidence could not show. It is never a pass.
	NotKnown []NotKnown `json:"notKnown,omitempty"`
	Symptoms Symptoms   `json:"symptoms"`
	// DrainWait is set while a drain waits for pods, stalled or not.
	DrainWait *DrainWait `json:"drainWait,omitempty"`
	// The rest are set only by [Obituary.Outline]. GonePods are the workloads', and GoneDaemons the DaemonSets'.
	IsOutline   bool       `json:"-"`
	GonePods    []NamedPod `json:"-"`
	GoneDaemons []NamedPod `json:"-"`
}

// Judge applies every rule as of d.AsOf.
func Judge(d lifecycle.Disruption, s Settings) Obituary {
	s = s.ForPool(d.Pool)
	o := Obituary{Disruption: d, Findings: []Finding{}, Symptoms: symptomsOf(&d, s)}
	e := newEvaluation(&o, s)
	o.DrainWait = drainWaitOf(e)
	for _, rule := range All() {
		if rule.check != nil {
			e.rule = rule
			rule.check(e)
		}
	}
	if d.Cause == lifecycle.CauseUnknown && (!d.FailedFirst || d.Outcome == lifecycle.OutcomeTerminated) {
		o.NotKnown = append(o.NotKnown, NotKnown{Question: "why the node was taken", Collect: collectCause})
	}
	o.NotKnown = append(o.NotKnown, gapsOf(&d)...)
	o.Actions = allActions(&o, s)
	slices.SortStableFunc(o.Findings, func(a, b Finding) int { return b.Severity.Compare(a.Severity) })
	return o
}

// Worst is the highest severity among the findings; empty if there are none.
func (o *Obituary) Worst() Severity { return worstOf(o.Findings) }

func worstOf(sorted []Finding) Severity {
	if len(sorted) == 0 {
		return ""
	}
	return sorted[0].Severity
}
