package lifecycle

import (
	"cmp"
	"time"
)

// Role is what a pod is to its node. It is empty while the evidence does not show it.
type Role string

// The roles.
const (
	RoleWorkload  Role = "workload"
	RoleDaemonSet Role = "daemonset"
	RoleStatic    Role = "static"
	RoleKeeper    Role = "keeper" // nodeobit's own, which makes Karpenter wait
)

// Phase is a pod's status.phase.
type Phase string

// The phases that the model tells apart.
const (
	PhasePending Phase = "Pending"
	PhaseRunning Phase = "Running"
)

// Pod is what is known of one pod. In an [Observation] any part but the name may be missing.
type Pod struct {
	Name string `json:"name"`
	UID  string `json:"uid,omitempty"`
	// Node is where the pod is bound or, for a DaemonSet's pod, meant to go.
	Node string `json:"-"`
	Profile
	Phase   Phase     `json:"phase,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// ReadySince is when the pod last turned Ready.
	ReadySince time.Time `json:"readySince,omitzero"`
	// Seen is when the pod's whole state was last observed, and Watched whether its next state would be.
	Seen    time.Time `json:"seen,omitzero"`
	Watched bool      `json:"watched,omitempty"`
	// AliveUntil is the latest time at which the pod is shown not to have finished.
	AliveUntil time.Time `json:"aliveUntil,omitzero"`
	Fate
	Lines Lines `json:"-"`
}

// Profile is the part of a pod that its siblings usually share.
type Profile struct {
	Namespace string `json:"namespace"`
	Role      Role   `json:"role,omitempty"`
	// OwnerKind and Owner name the workload: a Deployment, not its ReplicaSet.
	OwnerKind string `json:"ownerKind,omitempty"`
	Owner     string `json:"owner,omitempty"`
	// Labels is "key=value,..." in key order. It is only kept to match budgets.
	Labels string `json:"-"`
	// Grace is terminationGracePeriodSeconds, or 0 if that is not known.
	Grace int64 `json:"gracePeriodSeconds,omitempty"`
	// DoNotDisrupt is true if the annotation protects the pod now, or did when the pod was stopped.
	// DoNotDisruptUntil is when that ends or ended: its duration ran out, or it was removed.
	DoNotDisrupt      bool      `json:"doNotDisrupt,omitempty"`
	DoNotDisruptUntil time.Time `json:"doNotDisruptUntil,omitzero"`
	// Tolerates is true if the pod tolerates Karpenter's disruption taint, so that its drain skips it.
	Tolerates bool `json:"toleratesDisruption,omitempty"`
	// OldTaintDiffers is true if the opposite of Tolerates holds for the taint of Karpenter before 1.0.
	OldTaintDiffers bool `json:"-"`
	// Exempt is true if a drain under a cordon is told to leave the pod, as it is the one that runs the drain.
	Exempt bool `json:"exempt,omitempty"`
	// Expendable is true if Cluster Autoscaler removes a node without waiting for the pod.
	Expendable bool `json:"expendable,omitempty"`
	// Costless is true if evicting the pod costs nothing, so that Karpenter 1.14 takes its node as empty.
	Costless   bool   `json:"costless,omitempty"`
	Finalizers string `json:"finalizers,omitempty"`
	// Placeholder is true for a negative priority. Such a pod only reserves room, and its loss hurts nobody.
	Placeholder bool `json:"placeholder,omitempty"`
	// Completes is true if the pod is meant to finish, as a Job's is.
	Completes bool `json:"completes,omitempty"`
	// Critical is true for the two system priority classes, which Karpenter evicts last.
	Critical bool `json:"critical,omitempty"`
	Protection
}

// Protection is what bears on the actions that protect a workload's pod. What the evidence does not show is false.
type Protection struct {
	// OptedOut is true for a pod with nodeobit.dev/do-not-enforce, and for nodeobit's own.
	OptedOut         bool `json:"optedOut,omitempty"`
	NoReadinessProbe bool `json:"noReadinessProbe,omitempty"`
	// MountsClaim is true if it mounts a PersistentVolumeClaim that its replacement would mount too.
	MountsClaim bool `json:"mountsClaim,omitempty"`
	// NoPreStop is true if none of its containers has a preStop hook, and GivenPreStop if pre-stop added one.
	NoPreStop    bool `json:"noPreStop,omitempty"`
	GivenPreStop bool `json:"givenPreStop,omitempty"`
	// Surged is since when surge has taken the pod from its ReplicaSet, so that its Deployment does not count it.
	Surged time.Time `json:"surged,omitzero"`
	// HeldUntil is when surge lets its eviction pass at the latest.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
}

// Fate is how a pod left. It is zero for one that is undisturbed.
type Fate struct {
	Evicted time.Time `json:"evicted,omitzero"`
	// EvictedFor is the cause that the evicting disruptor gave.
	EvictedFor Cause `json:"evictedFor,omitempty"`
	Deleted    Stop  `json:"deleted,omitzero"`
	// DeletedByDrain is true if the deletion was one of those that emptied a cordoned node.
	DeletedByDrain bool `json:"deletedByDrain,omitempty"`
	// Killed is set if the node's shutdown stopped the pod.
	Killed Stop `json:"killed,omitzero"`
	// Overran is true if a container outlasted its grace period and got SIGKILL.
	Overran bool `json:"overran,omitempty"`
	// ForcedBy is the node's deadline, if that is what deleted the pod.
	ForcedBy time.Time `json:"forcedBy,omitzero"`
	// Rejected is true if a kubelet that was shutting down refused to start the pod.
	Rejected bool `json:"rejected,omitempty"`
	// Collected is true if pod garbage collection ended it, after its node was gone.
	Collected bool `json:"collected,omitempty"`
	// Unready is when the pod last stopped being Ready.
	Unready time.Time `json:"unready,omitzero"`
	// Finished is when its last container stopped, and Gone when it was first seen finished or removed.
	Finished time.Time `json:"finished,omitzero"`
	Gone     time.Time `json:"gone,omitzero"`
	Removed  bool      `json:"removed,omitempty"`
	// Budget names a PodDisruptionBudget that blocked the pod during the drain, and Blocked is true if
	// one still did when the pod was removed, or does now. Evidence can show the one without the other.
	Budget  string `json:"budget,omitempty"`
	Blocked bool   `json:"blocked,omitempty"`
	// BudgetUntil is when the budget let the pod go, if it did.
	BudgetUntil time.Time `json:"budgetUntil,omitzero"`
	Overlap     Overlap   `json:"overlap,omitzero"`
	Former      Former    `json:"former,omitzero"`
	// Source is the first evidence of the pod's fate.
	Source Source `json:"source,omitzero"`
}

// Overlap is a pod's having several budgets, which no eviction gets past.
type Overlap struct {
	Blocks bool `json:"blocks"`
	// Budget names those beside [Fate.Budget], separated by commas, if the evidence does.
	Budget string `json:"budgets,omitempty"`
}

// Stop is a request that a pod stop.
type Stop struct {
	At time.Time `json:"at"`
	// Granted is the grace period that it got, in seconds, if Known.
	Granted int64 `json:"grantedSeconds,omitempty"`
	Known   bool  `json:"grantKnown,omitempty"`
}

// Key is "namespace/name".
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }

// Left is when the pod finished or was removed; zero if it has not.
func (p *Pod) Left() time.Time { return cmp.Or(p.Finished, p.Gone) }

// Stopped is when the pod was first evicted or deleted; zero if it was not.
func (p *Pod) Stopped() time.Time { return Earliest(p.Evicted, p.Deleted.At) }

// DrainedAt is when a drain evicted or deleted the pod; zero if none did.
func (p *Pod) DrainedAt() time.Time {
	if p.DeletedByDrain {
		return p.Stopped()
	}
	return p.Evicted
}

// DisplacedAt is when a drain, a deadline or the node's shutdown stopped the pod; zero if none did.
func (p *Pod) DisplacedAt() time.Time {
	at := Earliest(p.DrainedAt(), p.Killed.At)
	if !p.ForcedBy.IsZero() {
		return Earliest(at, p.Deleted.At)
	}
	return at
}

// Began is the first sign that the pod was leaving.
func (f *Fate) Began() time.Time {
	return Earliest(f.Evicted, f.Deleted.At, f.Killed.At, f.Finished, f.Gone)
}

// FirstSign is the earliest time at which the pod is shown to exist.
func (p *Pod) FirstSign() time.Time { return cmp.Or(p.Created, p.Began(), p.AliveUntil) }

// Former is what a pod had before a change, and when the change was seen.
type Former struct {
	Finalizers      string    `json:"finalizers,omitempty"`
	FinalizersUntil time.Time `json:"finalizersUntil,omitzero"`
	Labels          string    `json:"-"`
	LabelsUntil     time.Time `json:"-"`
}

// IsZero reports whether there is nothing to store. Labels are never stored.
func (f Former) IsZero() bool { return f.Finalizers == "" }

// DoNotDisruptAt reports whether Karpenter's annotation protected the pod at that time.
func (p *Pod) DoNotDisruptAt(at time.Time) bool {
	if p.DoNotDisruptUntil.IsZero() {
		return p.DoNotDisrupt
	}
	return at.Before(p.DoNotDisruptUntil)
}

// FinalizersAt returns the pod's finalizers at that time.
func (p *Pod) FinalizersAt(at time.Time) string {
	if at.Before(p.Former.FinalizersUntil) {
		return p.Former.Finalizers
	}
	return p.Finalizers
}

// GracePeriod is Grace, cut to what a duration can have added to it.
func (p *Profile) GracePeriod() time.Duration {
	return time.Duration(min(p.Grace, 1<<31)) * time.Second
}
