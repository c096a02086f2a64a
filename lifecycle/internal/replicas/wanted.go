package replicas

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// unknown stands for a number of replicas that nothing shows.
const unknown = math.MaxInt32

// replaceTime is how long a controller takes at most to replace a pod that it still wants.
const replaceTime = period.Millis(2000)

// want is how many replicas a workload wants from some time on.
type want struct {
	at       period.Millis
	replicas int32
	// isInferred is true if it was read from the pods, and not from the workload's spec.
	isInferred bool
}

// ObserveScale adds a state of the workload's spec.
func (s Store) ObserveScale(scale *lifecycle.Scale, seen time.Time) {
	r, next := s.of(scale.Workload), want{at: period.ToMillis(seen), replicas: scale.Replicas}
	if !scale.Known {
		next.replicas = unknown
	}
	i := sort.Search(len(r.scales), func(i int) bool { return r.scales[i].at > next.at })
	if i == 0 || r.scales[i-1].replicas != next.replicas {
		r.scales = slices.Insert(r.scales, i, next)
		r.summary.Store(nil)
	}
	if next.at >= r.scaleSeen {
		r.scaleSeen, r.strategy = next.at, scale.Strategy
	}
}

// EndScales doubts the spec of each workload of that kind that a complete list lacked.
func (s Store) EndScales(kind lifecycle.Object, list period.Period) {
	for w, r := range s.workloads {
		if w.Kind == string(kind) && len(r.scales) > 0 && r.scaleSeen < period.ToMillis(list.From) {
			s.ObserveScale(&lifecycle.Scale{Workload: w}, list.From)
		}
	}
}

// EndUnlisted takes the workloads of a record that was written at that time, once their kinds have been listed since.
// One that is in no list has gone, unless no workload is: then there was no permission to list them.
func (s Store) EndUnlisted(recorded []lifecycle.Workload, at time.Time) {
	hasSpec := func(r *replicas) bool { return r != nil && len(r.scales) > 0 }
	unlisted := slices.DeleteFunc(recorded, func(w lifecycle.Workload) bool { return hasSpec(s.workloads[w]) })
	if len(unlisted) == 0 {
		return
	}
	for _, r := range s.workloads {
		if hasSpec(r) {
			for _, w := range unlisted {
				s.ObserveScale(&lifecycle.Scale{Workload: w}, at)
			}
			return
		}
	}
}

func (r *replicas) forgetScales(cut period.Millis) {
	past := sort.Search(len(r.scales), func(i int) bool { return r.scales[i].at >= cut })
	if past > 0 && r.scales[past-1].replicas != unknown {
		past-- // it still holds
	}
	r.scales = slices.Delete(r.scales, 0, past)
}

// existence is a change in the number of a workload's pods, ready or not.
type existence struct {
	at     period.Millis
	change int32
	// isCheck marks the time by which a pod that was deleted and not taken would have been replaced.
	isCheck bool
}

// inferWants reads a scale-down from the pods: one is deleted, and none takes its place. That is all that there is
// for a workload whose spec is not watched.
func inferWants(changes []existence) (wants []want) {
	slices.SortFunc(changes, func(a, b existence) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.change, b.change)) })
	pods, wanted := int32(0), int32(unknown)
	for _, c := range changes {
		pods += c.change
		if pods > wanted || c.isCheck && pods != wanted {
			wanted = pods
			wants = append(wants, want{c.at, wanted, true})
		}
	}
	return wants
}

// withDeletions reads a spec that has gone, and left no pod behind, as wanting none. The changes must be in order.
func withDeletions(spec []want, changes []existence) []want {
	if !slices.ContainsFunc(spec, func(w want) bool { return w.replicas == unknown }) {
		return spec
	}
	spec, pods := slices.Clone(spec), int32(0)
	for i := range spec {
		for ; len(changes) > 0 && (i+1 == len(spec) || changes[0].at < spec[i+1].at); changes = changes[1:] {
			pods += changes[0].change
		}
		if spec[i].replicas == unknown && pods == 0 {
			spec[i].replicas = 0
		}
	}
	return spec
}

// mergeWants takes the spec while it is known, and else what was inferred.
func mergeWants(spec, inferred []want) (wants []want) {
	all := slices.Concat(spec, inferred)
	slices.SortStableFunc(all, func(a, b want) int { return cmp.Compare(a.at, b.at) })
	lastSpec, lastInferred := want{replicas: unknown}, want{replicas: unknown}
	for _, w := range all {
		switch {
		case !w.isInferred && w.replicas == unknown:
			lastSpec = w
			wants = append(wants, want{w.at, lastInferred.replicas, true})
		case !w.isInferred:
			lastSpec, wants = w, append(wants, w)
		case lastSpec.replicas == unknown:
			lastInferred, wants = w, append(wants, w)
		default:
			lastInferred = w
		}
	}
	return wants
}
