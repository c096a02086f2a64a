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
	Census  *Census
}

// Subject identifies a machine.
type Subject struct {
	Node       string `json:"node"`
	NodeUID    string `json:"nodeUID,omitempty"`
	Claim      string `json:"nodeClaim"`
	ClaimUID   string `json:"nodeClaimUID,omitempty"`
	ProviderID string `json:"providerID,omitempty"`
}

// Name is the Node's name or, if there never was one, the NodeClaim's.
func (s Subject) Name() string { return cmp.Or(s.Node, s.Claim) }

// Machine returns the key that a [Tracker] files the subject under.
func (s Subject) Machine() Machine {
	if s.Node != "" {
		return Machine{Node: s.Node}
	}
	return Machine{Claim: s.Claim}
}

// Of two values the greater is kept, so that the order of arrival cannot matter.
func (s *Subject) merge(o Subject) {
	*s = Subject{max(s.Node, o.Node), max(s.NodeUID, o.NodeUID), max(s.Claim, o.Claim),
		max(s.ClaimUID, o.ClaimUID), max(s.ProviderID, o.ProviderID)}
}

// Machine is a Node's name or, while it has no Node, a NodeClaim's. Node names are reused, so one
// Machine can have many lives.
type Machine struct{ Node, Claim string }

// Traits describe a machine.
type Traits struct {
	Pool           string `json:"pool,omitempty"`
	InstanceType   string `json:"instanceType,omitempty"`
	CapacityType   string `json:"capacityType,omitempty"`
	Region         string `json:"region,omitempty"`
	Zone           string `json:"zone,omitempty"`
	KubeletVersion string `json:"kubeletVersion,omitempty"`
}

func (t *Traits) merge(o Traits) {
	*t = Traits{max(t.Pool, o.Pool), max(t.InstanceType, o.InstanceType), max(t.CapacityType, o.CapacityType),
		max(t.Region, o.Region), max(t.Zone, o.Zone), max(t.KubeletVersion, o.KubeletVersion)}
}

// Budget is the state of a PodDisruptionBudget.
type Budget struct {
	Namespace, Name string
	// Selector is a label selector in its text form; empty selects every pod of the namespace.
	Selector string
	// Blocks is true while the budget exists and allows no eviction.
	Blocks bool
	Gone   bool
}

// Volume is a VolumeAttachment.
type Volume struct {
	Name             string    `json:"name"`
	PersistentVolume string    `json:"persistentVolume,omitempty"`
	Node             string    `json:"-"`
	Seen             time.Time `json:"seen,omitzero"`
	Gone             time.Time `json:"gone,omitzero"`
}

// Census says that a complete list of one kind was observed. Whatever was last seen before it
// began has gone in the meantime, at a time that is not known.
type Census struct {
	Of    Object
	Began time.Time
}

// ActionResult is what became of an [Action].
type ActionResult string

// The results.
const (
	ActionDone     ActionResult = "done"
	ActionWithheld ActionResult = "withheld" // it was due, but is off or paused
	ActionFailed   ActionResult = "failed"
)

// Action is something that nodeobit did to the cluster, or would have done. It is never evidence
// of a cause.
type Action struct {
	Name string `json:"name"`
	// Step names the step that the action is recorded under; empty is the whole disruption.
	Step   StepName     `json:"step,omitempty"`
	At     time.Time    `json:"at"`
	Result ActionResult `json:"result"`
	Detail string       `json:"detail,omitempty"`
}
