package lifecycle

import (
	"cmp"
	"time"
)

// Workload names the controller of some pods.
type Workload struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

// Key is "namespace/name".
func (w Workload) Key() string { return w.Namespace + "/" + w.Name }

// Compare orders workloads by namespace and name.
func (w Workload) Compare(o Workload) int {
	return cmp.Or(cmp.Compare(w.Namespace, o.Namespace), cmp.Compare(w.Name, o.Name), cmp.Compare(w.Kind, o.Kind))
}

// Workload names the pod's controller.
func (p *Profile) Workload() Workload { return Workload{p.Namespace, p.OwnerKind, p.Owner} }

// IsReplica reports whether the pod is meant to keep running, and is replaced elsewhere if it goes.
func (p *Profile) IsReplica() bool {
	return p.Role == RoleWorkload && p.Owner != "" && p.OwnerKind != "Job" && !p.Completes
}

// UsualRestart is how long a new node and a pod on it take to start. A workload that takes longer is late.
const UsualRestart = 2 * time.Minute

// Impact is what a disruption did to one workload. A pod counts as ready while it is Ready and not
// terminating. The workload is followed from the moment that it loses a ready pod to the node until it
// has as many as before or as many as it wants, or [Options.Follow] has passed since it lost the last.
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
	// Downtimes are the times in which it had no ready pod, and NoReadySeconds is their sum.
	Downtimes      []Downtime `json:"gaps,omitempty"`
	NoReadySeconds float64    `json:"noReadySeconds"`
	// Wanted is how many replicas it wanted when it lost its pods.
	Wanted int `json:"wanted,omitempty"`
	// Strategy is the workload's latest.
	Strategy Strategy `json:"strategy,omitempty"`
	// Terminating are the parts of the downtimes in which a terminating pod was still Ready, and so served.
	Terminating []Downtime `json:"onTerminatingPods,omitempty"`
	// Outages are the times in which no pod served, and OutageSeconds is their sum.
	Outages       []WorkloadOutage `json:"outages,omitempty"`
	OutageSeconds float64          `json:"outageSeconds,omitempty"`
	// LateSince is when it had lacked a pod for [UsualRestart], with no pod turning ready meanwhile.
	LateSince time.Time `json:"lateSince,omitzero"`
	// Obstacle is why it is not back, or why it was late.
	Obstacle Obstacle `json:"obstacle,omitzero"`
	// Placeholder is true for pods of negative priority, which only reserve room. They have no outage, and are never late.
	Placeholder bool `json:"placeholder,omitempty"`
	// Inferred is true if nothing watched for a part of the time, so that pods may have come and gone unseen.
	Inferred bool `json:"inferred,omitempty"`
	// Lines show the starts and ends of the outages, and the workload's return.
	Lines Lines `json:"-"`
}

// Downtime is a time with no ready pod. End is zero while it lasts.
type Downtime struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
}

// WorkloadOutage is a time in which no pod of a workload served.
type WorkloadOutage struct {
	Downtime
	// EarliestStart is set if the node had gone silent: the outage began between then and Start.
	EarliestStart time.Time `json:"earliestStart,omitzero"`
	// LastPodOn names the node whose disruption took the last ready pod, if that is another one. The finding is there.
	LastPodOn string `json:"lastPodOn,omitempty"`
	// With names the other disrupted nodes that had taken its pods.
	With []string `json:"with,omitempty"`
	// Split says what the time went on, if a new pod ended the outage or is about to.
	Split Split `json:"split,omitzero"`
}

// Unseen is for how much longer the outages can have lasted, since those on a silent node may have begun earlier.
func Unseen(outages []WorkloadOutage) (total time.Duration) {
	for i := range outages {
		if o := &outages[i]; !o.EarliestStart.IsZero() {
			total += o.Start.Sub(o.EarliestStart)
		}
	}
	return total
}

// Split divides an outage by what the new pod was doing.
type Split struct {
	// NoPodSeconds passed before the controller created it.
	NoPodSeconds          float64 `json:"noPodSeconds"`
	WaitingForNodeSeconds float64 `json:"waitingForNodeSeconds"`
	SchedulingSeconds     float64 `json:"schedulingSeconds"`
	// StartingSeconds went on volumes, images and init containers.
	StartingSeconds     float64 `json:"startingSeconds"`
	TurningReadySeconds float64 `json:"turningReadySeconds"`
}

// NoReady is for how long the workload had no ready pod.
func (i *Impact) NoReady() time.Duration { return FromSeconds(i.NoReadySeconds) }

// Down is for how long no pod served.
func (i *Impact) Down() time.Duration { return FromSeconds(i.OutageSeconds) }

// OwnOutages returns those that this disruption answers for, and their sum as of that time.
func (i *Impact) OwnOutages(asOf time.Time) (own []WorkloadOutage, down time.Duration) {
	down = i.Down()
	for _, o := range i.Outages {
		if o.LastPodOn == "" {
			own = append(own, o)
		} else {
			down -= cmp.Or(o.End, i.End, asOf).Sub(o.Start)
		}
	}
	return own, max(down, 0)
}

// DownAtMost adds the time in which its pods may already have been dead on a silent node.
func (i *Impact) DownAtMost() time.Duration { return i.Down() + Unseen(i.Outages) }

// IsDown reports whether no pod served when the workload was last looked at.
func (i *Impact) IsDown() bool {
	if len(i.Outages) == 0 || i.Recovered {
		return false
	}
	return i.Outages[len(i.Outages)-1].End.Equal(i.End) && i.Ready == 0
}

// FromSeconds reads a number of seconds as the JSON has them.
func FromSeconds(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
}

// Seconds writes a duration as the JSON has them.
func Seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// Followed reports whether the workload is still awaited.
func (i *Impact) Followed() bool { return !i.Start.IsZero() && i.End.IsZero() }
