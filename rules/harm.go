package rules

import (
	"regexp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Harm is one workload's part in a finding of [WorkloadOutage] or [WorkLost]. It names nothing of another namespace, so its
// team may read it.
type Harm struct {
	lifecycle.Workload
	Rule     Name      `json:"rule"`
	Severity Severity  `json:"severity"`
	At       time.Time `json:"at"`
	// Ongoing is true while the workload is not back, and is still awaited.
	Ongoing bool   `json:"ongoing,omitempty"`
	Message string `json:"message"`
	Next    string `json:"next"`
}

// Cost is what disruptions cost a workload, or several.
type Cost struct {
	// Pods counts those that were put off their nodes.
	Pods int `json:"pods"`
	// Outages leaves out those that another disruption answers for, so that sums count each once.
	Outages       int     `json:"outages"`
	OutageSeconds float64 `json:"outageSeconds"`
	// UnseenSeconds is how much longer they can have been: on a silent node, an outage begins before it shows.
	UnseenSeconds float64 `json:"unseenSeconds,omitempty"`
	// WorkLost counts the Jobs that failed for good and the destroyed pods that had no controller.
	WorkLost int `json:"workLost"`
}

// Add adds another.
func (c *Cost) Add(other Cost) {
	c.Pods, c.Outages, c.WorkLost = c.Pods+other.Pods, c.Outages+other.Outages, c.WorkLost+other.WorkLost
	c.OutageSeconds = lifecycle.Seconds(lifecycle.FromSeconds(c.OutageSeconds + other.OutageSeconds))
	c.UnseenSeconds = lifecycle.Seconds(lifecycle.FromSeconds(c.UnseenSeconds + other.UnseenSeconds))
}

// IsHarm reports whether it was more than a move.
func (c Cost) IsHarm() bool { return c.Outages > 0 || c.WorkLost > 0 }

// WorkloadOf is the pod's controller or, if none is known, the pod itself.
func WorkloadOf(p *lifecycle.Pod) lifecycle.Workload {
	if p.Owner == "" {
		return lifecycle.Workload{Namespace: p.Namespace, Kind: string(lifecycle.ObjectPod), Name: p.Name}
	}
	return p.Workload()
}

// cronRun is what a CronJob adds to the name of each Job: the minute since 1970. A date, such as 20260131, does not match.
var cronRun = regexp.MustCompile(`-(2[6-9]|[3-9]\d)\d{6}$`)

// OverAllRuns is the CronJob of a Job that has one, and any other workload itself.
func OverAllRuns(w lifecycle.Workload) lifecycle.Workload {
	if w.Kind == "Job" && cronRun.MatchString(w.Name) {
		w.Kind, w.Name = "CronJob", cronRun.ReplaceAllString(w.Name, "")
	}
	return w
}

// Costs are by workload. No setting hides an outage from them.
func (o *Obituary) Costs() map[lifecycle.Workload]Cost {
	costs := map[lifecycle.Workload]Cost{}
	add := func(w lifecycle.Workload, more Cost) {
		cost := costs[w]
		cost.Add(more)
		costs[w] = cost
	}
	for _, p := range o.Displaced() {
		add(WorkloadOf(p), Cost{Pods: 1})
	}
	for _, p := range o.GonePods {
		if p.WasDisplaced {
			add(p.Workload, Cost{Pods: 1})
		}
	}
	for i := range o.Impact {
		if outages, down := o.Impact[i].OwnOutages(o.AsOf); len(outages) > 0 {
			add(o.Impact[i].Workload, Cost{
				Outages: len(outages), OutageSeconds: lifecycle.Seconds(down), UnseenSeconds: lifecycle.Seconds(lifecycle.Unseen(outages)),
			})
		}
	}
	for _, f := range o.Findings {
		for _, lost := range f.Objects {
			if f.Rule == WorkLost {
				add(lifecycle.Workload{Namespace: lost.Namespace, Kind: lost.Kind, Name: lost.Name}, Cost{WorkLost: 1})
			}
		}
	}
	return costs
}

// CostIn adds up the costs of those namespaces, or of all if none is named.
func (o *Obituary) CostIn(namespaces []string) (total Cost) {
	for w, cost := range o.Costs() {
		if len(namespaces) == 0 || slices.Contains(namespaces, w.Namespace) {
			total.Add(cost)
		}
	}
	return total
}

// Leaving is for how long the machine was paid for and took no new pod: from the start until the disruption was called off,
// or the instance was gone. A node that only failed and came back was not leaving.
func (o *Obituary) Leaving() time.Duration {
	if o.FailedFirst && o.Outcome != lifecycle.OutcomeTerminated {
		return 0
	}
	end := o.AsOf
	if !o.End.IsZero() {
		end = lifecycle.Latest(o.End, o.Facts.First(lifecycle.ClaimGone).At)
	}
	return max(end.Sub(o.Start), 0)
}
