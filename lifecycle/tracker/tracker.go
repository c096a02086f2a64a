// Package tracker is the model's store. It only collects: what it keeps are sets, so that order and duplicates cannot
// matter. Disruptions are derived anew on each call, from that evidence and the time.
package tracker

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/births"
	"github.com/nodeobit/nodeobit/lifecycle/internal/budgets"
	"github.com/nodeobit/nodeobit/lifecycle/internal/clock"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/podstore"
	"github.com/nodeobit/nodeobit/lifecycle/internal/pools"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// Tracker collects observations. It is not safe for concurrent use.
type Tracker struct {
	options lifecycle.Options
	now     time.Time

	machines *machines
	births   *births.Store
	pools    *pools.Store
	pods     *podstore.Store
	replicas replicas.Store
	jobs     map[lifecycle.Workload]lifecycle.FailedJob
	budgets  *budgets.Store
	volumes  volumes
	leases   leases
	clocks   clock.Clocks
	watch    watch
	files    files
	// podBuffer is for one derivation at a time, which copies the pods that it keeps.
	podBuffer []lifecycle.Pod
}

// New returns a tracker that knows nothing.
func New(options lifecycle.Options) *Tracker {
	return &Tracker{
		options:  options,
		machines: newMachines(),
		births:   births.New(),
		pools:    pools.New(),
		pods:     podstore.New(),
		replicas: replicas.New(),
		jobs:     map[lifecycle.Workload]lifecycle.FailedJob{},
		budgets:  budgets.New(),
		volumes:  volumes{},
		leases:   leases{},
		watch:    newWatch(),
	}
}

// Now is the latest time in the evidence.
func (t *Tracker) Now() time.Time { return t.now }

// HasChanged reports whether TakeChanged or TakeChangedBirths has anything to return.
func (t *Tracker) HasChanged() bool { return len(t.machines.changed) > 0 || t.births.HasChanged() }

// Change says what new evidence about a machine can have affected.
type Change int

// The changes, from the least to the most.
const (
	// PodRuns is the state of a pod that is not leaving. It opens no disruption.
	PodRuns Change = iota
	// MinorChange is a pod that leaves, something that nodeobit did, or a state of the Node or NodeClaim that has no new fact.
	MinorChange
	// AnyChange is all other evidence.
	AnyChange
)

// TakeChanged returns the machines with new evidence since the last call.
func (t *Tracker) TakeChanged() map[lifecycle.Machine]Change {
	changed := t.machines.changed
	t.machines.changed = map[lifecycle.Machine]Change{}
	return changed
}

// DropUnusedCounts frees what was worked out about the workloads that no derivation has asked about since the last call.
func (t *Tracker) DropUnusedCounts() { t.replicas.DropUnusedSummaries() }

// Of derives one machine's disruptions, oldest first.
func (t *Tracker) Of(m lifecycle.Machine, now time.Time) []lifecycle.Disruption {
	view := &sharedView{t: t, now: now, only: m.Node}
	found := view.disruptionsOf(m)
	if len(found) > 0 {
		t.pods.Adopt(m.Node)
	}
	return byValue(found)
}

// Disruptions derives every disruption, oldest first, with the links between them.
func (t *Tracker) Disruptions(now time.Time) []lifecycle.Disruption {
	view := &sharedView{t: t, now: now}
	found := slices.Concat(parallel.Map(t.machines.all(), view.disruptionsOf)...)
	slices.SortFunc(found, oldestFirst)
	Relate(found)
	return byValue(found)
}

// takeDisruptions is like Disruptions without the links. It drops each machine's evidence as it goes, since a log can tell of
// tens of thousands, and leaves a tracker that knows only its births and pools.
func (t *Tracker) takeDisruptions(derived func(*lifecycle.Disruption) *lifecycle.Disruption) (found []*lifecycle.Disruption) {
	const batch = 1024
	view := &sharedView{t: t, now: t.now, derived: derived}
	for machines := range slices.Chunk(t.machines.all(), batch) {
		found = append(found, slices.Concat(parallel.Map(machines, view.disruptionsOf)...)...)
		if t.replicas.IsEmpty() { // or else an outage asks about the other nodes
			for _, m := range machines {
				t.machines.dropDerived(m)
			}
		}
	}
	slices.SortFunc(found, oldestFirst)
	return found
}

func byValue(found []*lifecycle.Disruption) []lifecycle.Disruption {
	all := slices.Grow([]lifecycle.Disruption(nil), len(found))
	for _, d := range found {
		all = append(all, *d)
	}
	return all
}

func oldestFirst(a, b *lifecycle.Disruption) int {
	return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.Name(), b.Name()), strings.Compare(a.TraceID, b.TraceID))
}

// Relate links the nodes of one command, and each node with its replacement.
func Relate(all []*lifecycle.Disruption) { derive.Relate(all) }

// RelateTo is like Relate, but changes only the one disruption.
func RelateTo(d *lifecycle.Disruption, others []*lifecycle.Disruption) { derive.RelateTo(d, others) }

// PodsOn returns the pods that are known on a node, with the lately removed ones.
func (t *Tracker) PodsOn(node string) []lifecycle.Pod { return t.pods.On(node) }

// HasAttachments reports whether a VolumeAttachment names the node, whether or not anyone waits for it.
func (t *Tracker) HasAttachments(node string) bool {
	return slices.ContainsFunc(t.volumes[node], func(v derive.Attachment) bool { return v.Gone.IsZero() })
}
