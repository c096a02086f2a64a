package derive

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/budgets"
	"github.com/nodeobit/nodeobit/lifecycle/internal/clock"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// Input is all that one machine's disruptions follow from.
type Input struct {
	Options lifecycle.Options
	Now     time.Time
	Machine lifecycle.Machine
	// Nodes has an entry for each UID under the name, and one for the evidence that has no UID.
	Nodes, Claims []*Evidence
	// Mentions are the files that tell of the name.
	Mentions []Mention
	Lease    Lease
	Clock    clock.Offset
	Volumes  []Attachment
	Watch    *Watch
	Cluster  Cluster
	Scratch  *Scratch
}

// Evidence is what is known of one Node or NodeClaim.
type Evidence struct {
	history.Summary
	Facts lifecycle.Facts
	// FirstSign is the time of the earliest evidence.
	FirstSign time.Time
	// Mentions are the files that tell of a NodeClaim.
	Mentions []Mention
}

// Mention is one file that tells of a machine.
type Mention struct {
	// During is from the first time that it does so to the last.
	During period.Period
	// End is where the file's evidence ends.
	End time.Time
	// Recorded is the time that the file covers with the recordings around it, if it is a recording.
	Recorded period.Period
}

// Lease is what the node's Lease has shown.
type Lease struct {
	Known, Watched bool
	// Patience is how long renewals must stay out to prove silence.
	Patience time.Duration
	// Renewed has the periods in which it was renewed without a break.
	Renewed period.Set
	// Proven has the silences that an earlier process had proof of, each until the node turned Unknown.
	Proven []period.Period
}

// Attachment is a VolumeAttachment, and when it was first seen.
type Attachment struct {
	lifecycle.Volume
	FirstSeen time.Time
}

// Watch says when the cluster was watched, by this process or an earlier one.
type Watch struct {
	// Began is the first arrival of any watch.
	Began time.Time
	// HasPods is true once the absence of a pod means that it is not there.
	HasPods bool
	// Lists has the last complete list of each kind.
	Lists map[lifecycle.Object]period.Period
	Gaps  []Gap
	// Heard is when the renewals of any node arrived, and Together when a break would not be one node's alone.
	// While those of all nodes stay out, it is the API server or our watch that is away.
	Heard, Together period.Set
	// Restored has, by trace ID, the disruptions that came from a record.
	Restored map[string]*Restored
}

// Gap is a time in which the changes of one kind were missed. It has no start for a process that has just begun.
type Gap struct {
	Of lifecycle.Object
	period.Period
}

// Restored is what an earlier process knew of a disruption.
type Restored struct {
	Machine lifecycle.Machine
	// WatchedUntil is how long it watched, but for its own Gaps.
	WatchedUntil time.Time
	Gaps         lifecycle.Facts
	Impact       *replicas.Resumption
}

// Cluster answers what is too much to copy for each machine: most are never disrupted.
type Cluster interface {
	PodsOn(node string) []lifecycle.Pod
	RefusalOf(*lifecycle.Pod, period.Period) budgets.Refusal
	ImpactOf(replicas.Question) (lifecycle.Impact, bool)
	ObstacleOf(lifecycle.Workload, period.Period) lifecycle.Obstacle
	// FailureOf returns the zero value for a Job that has not failed.
	FailureOf(job lifecycle.Workload) lifecycle.FailedJob
	WasDisrupted(node string, at time.Time) bool
	// LaunchedAt returns the NodeClaims that were launched as replacements in that second, [MostInCommand] + 1 at most.
	LaunchedAt(second int64) []Launch
}

// Launch is a NodeClaim, with the facts that say what it was launched for.
type Launch struct {
	lifecycle.Subject
	Replacing lifecycle.Facts
	// Watched is true if Initialized is zero only for a NodeClaim that was not.
	Watched              bool
	Created, Initialized time.Time
}
