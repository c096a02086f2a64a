package lifecycle

import (
	"cmp"
	"time"
)

// Object is a kind of API object whose state the model follows.
type Object string

// The kinds of object.
const (
	ObjectNode   Object = "Node"
	ObjectClaim  Object = "NodeClaim"
	ObjectLease  Object = "Lease"
	ObjectPod    Object = "Pod"
	ObjectBudget Object = "PodDisruptionBudget"
	ObjectVolume Object = "VolumeAttachment"
	ObjectPool   Object = "NodePool"

	ObjectDeployment  Object = "Deployment"
	ObjectStatefulSet Object = "StatefulSet"
)

// Observation is what one piece of evidence says: a watch event, an object of a dump, a log line.
type Observation struct {
	// Seen is when the evidence was captured. The latest one is an audit's "now".
	Seen   time.Time
	Source Source
	// StateOf is set when the evidence is the whole state of a Node, NodeClaim or Lease.
	StateOf Object
	// About names the machine, as far as the evidence does. Naming a Node and a NodeClaim joins them.
	About  Subject
	Traits Traits
	Facts  []Fact
	// UID is the object's, if the evidence is one.
	UID string
	// Version is the object's resourceVersion, if that is a number.
	Version uint64
	// Written is when the API server stored this state or an earlier one, by its own clock.
	Written time.Time
	// ByKubelet is true for an Event whose times are a kubelet's.
	ByKubelet bool

	Renewal *Renewal
	Posted  *Posted
	Pod     *Pod
	Budget  *Budget
	Volume  *Volume
	Action  *Action
	List    *CompleteList
	// Announced is when the action announce gave the Node its condition.
	Announced time.Time

	// ServedSince is set for a pod that the node controller has marked as not Ready. It was Ready from then until Pod.Unready.
	ServedSince time.Time

	Joining *Joining
	// PodFault is set for a DaemonSet's pod that is broken.
	PodFault ObstacleReason

	NodePool  *NodePool
	Candidacy *Candidacy
	Objection *Objection

	Startup   *Startup
	Complaint *Complaint
	Scale     *Scale
	FailedJob *FailedJob
}

// Renewal is the latest renewal that a node's Lease shows.
type Renewal struct {
	// At is by the kubelet's clock.
	At time.Time
	// Written is when the API server stored it, if the Lease says so.
	Written time.Time
	// Fresh is true if it was seen as it happened, and not in a list.
	Fresh bool
	// Duration is the Lease's, if that is known.
	Duration time.Duration
}

// Patience is how long renewals must stay out to prove silence. It allows for one that failed.
func (r *Renewal) Patience() time.Duration {
	const usualDuration, least = 40 * time.Second, 15 * time.Second
	return max(cmp.Or(r.Duration, usualDuration)*5/8, least)
}

// Posted is when a kubelet last posted its Node's status, by its own clock.
type Posted struct {
	At time.Time
	// IsFirst is true for a Node that was seen as it was created, and IsChange for any later state but a list's.
	IsFirst, IsChange bool
}

// Budget is the state of a PodDisruptionBudget.
type Budget struct {
	Namespace, Name string
	// Selector is a label selector in its text form; empty selects every pod of the namespace.
	Selector string
	// Blocks is true while the budget exists and allows no eviction.
	Blocks bool
	// LetsUnreadyGo is true for the policy AlwaysAllow.
	LetsUnreadyGo bool
	Gone          bool
}

// Volume is a VolumeAttachment.
type Volume struct {
	Name             string    `json:"name"`
	PersistentVolume string    `json:"persistentVolume,omitempty"`
	Node             string    `json:"-"`
	Seen             time.Time `json:"seen,omitzero"`
	Gone             time.Time `json:"gone,omitzero"`
}

// CompleteList says that a complete list of one kind was observed. Whatever was last seen before it
// began has gone in the meantime, at a time that is not known.
type CompleteList struct {
	Of    Object
	Began time.Time
}
