package lifecycle

import (
	"maps"
	"slices"
	"time"
)

// Impact is what a disruption did to one workload. A pod counts as ready while it is Ready and not
// terminating. The workload is followed from the moment that it loses a ready pod to the node until it
// has as many as before, or [Options.Follow] has passed since it lost the last.
type Impact struct {
	Workload
	// Pods names the ready pods that it lost.
	Pods  []string  `json:"pods"`
	Start time.Time `json:"start"`
	// End is zero while it is followed, which lasts until Limit at most.
	End       time.Time `json:"end,omitzero"`
	Limit     time.Time `json:"limit"`
	Recovered bool      `json:"recovered"`
	// ReadyBefore, ReadyLowest and Ready count its ready pods on all nodes: before, at worst, and at End or now.
	ReadyBefore int `json:"readyBefore"`
	ReadyLowest int `json:"readyLowest"`
	Ready       int `json:"ready"`
	// Gaps are the stretches in which it had no ready pod, and NoReadySeconds is their sum.
	Gaps           []Gap   `json:"gaps,omitempty"`
	NoReadySeconds float64 `json:"noReadySeconds"`
	// Inferred is true if nothing watched for a part of the time, so that pods may have come and gone unseen.
	Inferred bool `json:"inferred,omitempty"`
}

// Gap is a stretch with no ready pod. End is zero while it lasts.
type Gap struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
}

// NoReady is for how long the workload had no ready pod.
func (i *Impact) NoReady() time.Duration {
	return time.Duration(i.NoReadySeconds * float64(time.Second)).Round(time.Millisecond)
}

// Followed reports whether the workload is still awaited.
func (i *Impact) Followed() bool { return !i.Start.IsZero() && i.End.IsZero() }

// resumption is what an earlier process had found of a disruption's impact. It cannot be derived
// again, since the pods that have left other nodes are in no list.
type resumption struct {
	impact []Impact
	asOf   time.Time
	// listed is the first complete list of pods after that.
	listed time.Time
}

// impactOf returns the workloads that lost a ready pod to the disruption by that time, in name order.
func (t *Tracker) impactOf(d *Disruption, now time.Time) []Impact {
	if !d.Coverage.Pods {
		return nil
	}
	from, tookReadiness := toMillis(d.Start.Add(-Tolerance)), d.tookReadiness
	losses := map[Workload][]stop{}
	for i := range d.Pods {
		p := &d.Pods[i]
		if !p.IsReplica() || p.Fate == (Fate{}) {
			continue
		}
		stops := losses[p.Workload()]
		for _, loss := range t.replicas.transitionsOf(p) {
			if !loss.ready && loss.at >= from && tookReadiness(p, loss.at.time()) {
				stops = append(stops, stop{transition: loss, lost: p})
			}
		}
		losses[p.Workload()] = stops
	}
	var all []Impact
	for _, w := range slices.SortedFunc(maps.Keys(losses), Workload.Compare) {
		stops, stored := losses[w], t.resumed[d.TraceID]
		if len(stops) == 0 && stored == nil {
			continue
		}
		f := follower{Impact: Impact{Workload: w}, d: d, limit: t.options.Follow, all: t.replicas.readinessOf(w)}
		f.next = f.all.from(from)
		if stored != nil {
			stops = f.resume(stored, stops)
		}
		f.follow(stops, now)
		if !f.Start.IsZero() {
			all = append(all, f.Impact)
		}
	}
	return all
}

func (d *Disruption) followsWorkloads() bool {
	return slices.ContainsFunc(d.Impact, func(i Impact) bool { return i.Followed() })
}

// podsListed ends the pods that a complete list lacked.
func (t *Tracker) podsListed(began, at time.Time) {
	t.podsWatched = true
	brokeOff := t.vigil.watchedUntil(ObjectPod)
	if !t.vigil.missed(ObjectPod, time.Time{}, at) {
		// A recording does not say when it broke off, but it vouches for all up to its last change.
		brokeOff = t.pods.lastSeenBefore(began).Add(Tolerance + lagAtBreak)
	}
	t.pods.census(began, at, func(p *Pod) {
		p.Seen = Latest(p.Seen, brokeOff)
		t.replicas.add(p, vanished, at)
		t.changed[Machine{Node: p.Node}] = struct{}{}
	})
	for _, r := range t.resumed {
		if at.After(r.asOf) {
			r.listed = Earliest(r.listed, at)
		}
	}
}

// pruneReplicas keeps a workload's past only while a node that it has pods on is being disrupted.
func (t *Tracker) pruneReplicas(now time.Time, oldestOpen func(Machine) time.Time) {
	needed := map[Workload]time.Time{}
	for node, pods := range t.pods.byNode {
		if start := oldestOpen(Machine{Node: node}); !start.IsZero() {
			for i := range pods {
				profile := pods[i].shared.Value().Profile
				needed[profile.Workload()] = Earliest(needed[profile.Workload()], start)
			}
		}
	}
	t.replicas.forget(func(w Workload) time.Time { return Earliest(now, needed[w]).Add(-memory) })
}
