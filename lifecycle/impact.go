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
	// Downtimes are the times in which it had no ready pod, and NoReadySeconds is their sum.
	Downtimes      []Downtime `json:"gaps,omitempty"`
	NoReadySeconds float64    `json:"noReadySeconds"`
	// Inferred is true if nothing watched for a part of the time, so that pods may have come and gone unseen.
	Inferred bool `json:"inferred,omitempty"`
}

// Downtime is a time with no ready pod. End is zero while it lasts.
type Downtime struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
}

// NoReady is for how long the workload had no ready pod.
func (i *Impact) NoReady() time.Duration {
	return time.Duration(i.NoReadySeconds * float64(time.Second)).Round(time.Millisecond)
}

// Followed reports whether the workload is still awaited.
func (i *Impact) Followed() bool { return !i.Start.IsZero() && i.End.IsZero() }
