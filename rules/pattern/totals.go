package pattern

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Pool totals the disruptions of one pool. Name is empty for nodes whose pool is not known.
type Pool struct {
	Cluster     string `json:"cluster,omitempty"`
	Name        string `json:"name"`
	Disruptions int    `json:"disruptions"`
	Planned     int    `json:"planned"`
	// Critical and Warning count disruptions by their worst finding.
	Critical  int                     `json:"critical"`
	Warning   int                     `json:"warning"`
	PodsMoved int                     `json:"podsMoved"`
	Causes    map[lifecycle.Cause]int `json:"causes"`
	// MedianSeconds is how long those took that have ended.
	MedianSeconds float64 `json:"medianSeconds,omitempty"`
	// LeavingNodeHours were spent on its nodes while they were leaving.
	LeavingNodeHours float64 `json:"leavingNodeHours"`
}

func poolTotals(all run) []Pool {
	byPool := map[scoped]run{}
	for _, o := range all {
		key := scoped{o.Cluster, o.Pool}
		byPool[key] = append(byPool[key], o)
	}
	var pools []Pool
	for _, r := range byPool {
		pools = append(pools, total(r))
	}
	slices.SortFunc(pools, func(a, b Pool) int {
		return cmp.Or(b.Disruptions-a.Disruptions, cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Name, b.Name))
	})
	return pools
}

func total(r run) Pool {
	pool := Pool{Cluster: r[0].Cluster, Name: r[0].Pool, Disruptions: len(r), Causes: map[lifecycle.Cause]int{}}
	var took []time.Duration
	var leaving time.Duration
	for _, o := range r {
		pool.Causes[o.Cause]++
		leaving += o.Leaving()
		pool.PodsMoved += len(o.Displaced())
		if o.Planned {
			pool.Planned++
		}
		switch o.Worst() {
		case rules.Critical:
			pool.Critical++
		case rules.Warning:
			pool.Warning++
		}
		if !o.End.IsZero() {
			took = append(took, o.End.Sub(o.Start))
		}
	}
	pool.MedianSeconds, pool.LeavingNodeHours = median(took).Round(time.Millisecond).Seconds(), Hours(leaving)
	return pool
}
