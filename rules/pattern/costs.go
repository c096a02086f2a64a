package pattern

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Total is what some disruptions cost.
type Total struct {
	Disruptions int `json:"disruptions"`
	rules.Cost
}

// Workload totals one workload. A pod whose owner is not known stands for itself.
type Workload struct {
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Total
}

// Namespace totals the workloads of one.
type Namespace struct {
	Cluster string `json:"cluster,omitempty"`
	Name    string `json:"name"`
	Total
}

// Day totals the disruptions that began on one day, in UTC.
type Day struct {
	Date string `json:"date"`
	Total
	// LeavingNodeHours were spent on nodes that were leaving.
	LeavingNodeHours float64 `json:"leavingNodeHours"`
}

// Costs says who suffered, and when. The first two have the worst hurt first.
type Costs struct {
	Workloads  []Workload  `json:"workloads,omitempty"`
	Namespaces []Namespace `json:"namespaces,omitempty"`
	Days       []Day       `json:"days,omitempty"`
}

// CostsOf counts those namespaces, or all if none is named.
func CostsOf(obituaries []rules.Obituary, namespaces []string) Costs {
	type key struct {
		cluster string
		lifecycle.Workload
	}
	byWorkload, byNamespace, byDay, leaving := map[key]Total{}, map[scoped]Total{}, map[string]Total{}, map[string]time.Duration{}
	for i := range obituaries {
		o := &obituaries[i]
		var whole rules.Cost
		ofWorkload, ofNamespace := map[lifecycle.Workload]Total{}, map[string]Total{}
		for w, cost := range o.Costs() {
			if len(namespaces) == 0 || slices.Contains(namespaces, w.Namespace) {
				count(ofWorkload, rules.OverAllRuns(w), cost)
				count(ofNamespace, w.Namespace, cost)
				whole.Add(cost)
			}
		}
		for w, total := range ofWorkload {
			count(byWorkload, key{o.Cluster, w}, total.Cost)
		}
		for name, total := range ofNamespace {
			count(byNamespace, scoped{o.Cluster, name}, total.Cost)
		}
		date := o.Start.UTC().Format(time.DateOnly)
		if o.RelativeTimes {
			date = "undated"
		}
		count(byDay, date, whole)
		leaving[date] += o.Leaving()
	}
	var costs Costs
	for k, total := range byWorkload {
		costs.Workloads = append(costs.Workloads, Workload{k.cluster, k.Namespace, k.Kind, k.Name, total})
	}
	slices.SortFunc(costs.Workloads, func(a, b Workload) int {
		return cmp.Or(worstFirst(a.Total, b.Total), cmp.Compare(a.Cluster, b.Cluster),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	for k, total := range byNamespace {
		costs.Namespaces = append(costs.Namespaces, Namespace{k.cluster, k.name, total})
	}
	slices.SortFunc(costs.Namespaces, func(a, b Namespace) int {
		return cmp.Or(worstFirst(a.Total, b.Total), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name))
	})
	for _, date := range slices.Sorted(maps.Keys(byDay)) {
		costs.Days = append(costs.Days, Day{date, byDay[date], Hours(leaving[date])})
	}
	return costs
}

// count adds one disruption's cost.
func count[K comparable](totals map[K]Total, key K, cost rules.Cost) {
	total := totals[key]
	total.Disruptions++
	total.Add(cost)
	totals[key] = total
}

// worstFirst ranks by harm, and only then by churn.
func worstFirst(a, b Total) int {
	return cmp.Or(cmp.Compare(b.OutageSeconds+b.UnseenSeconds, a.OutageSeconds+a.UnseenSeconds),
		b.WorkLost-a.WorkLost, b.Disruptions-a.Disruptions, b.Pods-a.Pods)
}

// Hours has three decimals.
func Hours(d time.Duration) float64 { return float64(d.Round(time.Hour/1000)/(time.Hour/1000)) / 1000 }
