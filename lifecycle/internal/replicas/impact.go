package replicas

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Question asks what one disruption did to one workload.
type Question struct {
	Workload lifecycle.Workload
	// Pods are the workload's pods that the disruption touched.
	Pods []*lifecycle.Pod
	// Took reports whether it was the disruption that ended the pod's readiness at that time.
	Took func(*lifecycle.Pod, time.Time) bool
	// IsDisrupted reports whether another node was being disrupted at that time.
	IsDisrupted func(node string, at time.Time) bool
	// During is from the disruption's start until now.
	During period.Period
	// Follow is how long the workload is awaited after it lost a pod.
	Follow time.Duration
	// Resumed is nil unless the disruption comes from a record.
	Resumed *Resumption
}

// Resumption is what an earlier process had found of a disruption's impact. It cannot be derived
// again, since the pods that have left other nodes are in no list.
type Resumption struct {
	Impact []lifecycle.Impact
	AsOf   time.Time
	// Listed is the first complete list of pods after that.
	Listed time.Time
}

// find returns what was stored of the workload, or nil.
func (r *Resumption) find(w lifecycle.Workload) *lifecycle.Impact {
	if r == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(r.Impact, w, func(stored lifecycle.Impact, w lifecycle.Workload) int { return stored.Compare(w) })
	if !found {
		return nil
	}
	return &r.Impact[i]
}

// ImpactOf reports false if the workload lost no ready pod.
func (s Store) ImpactOf(q Question) (lifecycle.Impact, bool) {
	from := period.ToMillis(q.During.From)
	var stops []stop
	for _, p := range q.Pods {
		for _, t := range s.transitionsOf(p) {
			if !t.ready && t.at >= from && q.Took(p, t.at.Time()) {
				stops = append(stops, stop{transition: t, lost: p})
			}
		}
	}
	if len(stops) == 0 && q.Resumed == nil {
		return lifecycle.Impact{}, false
	}
	all, done := s.readinessOf(q.Workload)
	defer done(all)
	f := follower{limit: q.Follow, all: all}
	f.Workload, f.Placeholder = q.Workload, q.Pods[0].Placeholder
	f.next = f.all.from(from)
	taken := make(map[uint64]bool, len(stops))
	for _, s := range stops {
		taken[s.pod()] = true
	}
	if q.Resumed != nil {
		stops = f.resume(q.Resumed, stops)
	}
	f.follow(stops, q.During.Until)
	if f.Start.IsZero() {
		return lifecycle.Impact{}, false
	}
	if r := s.workloads[q.Workload]; r != nil {
		f.Strategy = r.strategy
	}
	findOutages(&f.Impact, f.all, &q, taken)
	s.explain(&f.Impact, f.all, q.During.Until)
	s.lines.cite(&f.Impact)
	return f.Impact, true
}
