package lifecycle

import "time"

// FactKind says what a [Fact] states.
type FactKind string

// Moments: things that happened at [Fact.At].
const (
	Created         FactKind = "created"          // the Node, or failing that its NodeClaim's registration
	ClaimCreated    FactKind = "claim-created"    // the NodeClaim
	Registered      FactKind = "registered"       // Karpenter accepted the Node
	Initialized     FactKind = "initialized"      // the Node has been Ready
	Replacing       FactKind = "replacing"        // this NodeClaim was launched for a disruption
	Replaces        FactKind = "replaces"         // Stamp is the trace of the node that this one replaced
	Warned          FactKind = "warned"           // a notice that states a cause and opens nothing
	Interrupted     FactKind = "interrupted"      // a notice from the cloud made the disruptor delete it
	InstanceDown    FactKind = "instance-down"    // the cloud says so, whoever asked for it
	Chosen          FactKind = "chosen"           // a disruptor committed to the node; Stamp names its command
	Abandoned       FactKind = "abandoned"        // the disruptor says that it gave up
	ClaimDeleted    FactKind = "claim-deleted"    // deletion was requested
	NodeDeleted     FactKind = "node-deleted"     // deletion was requested
	Deadline        FactKind = "deadline"         // Until is when the pods will be deleted regardless
	Draining        FactKind = "draining"         // Until is the latest proof that pods were still awaited
	PodEvicted      FactKind = "pod-evicted"      // derived from the pods
	EvictionHeld    FactKind = "eviction-held"    // surge refused an eviction, which shows that a drain asked for it
	DrainFinished   FactKind = "drain-finished"   // the disruptor says so
	LeftDrained     FactKind = "left-drained"     // the node was empty under the present cordon before this disruption
	VolumesAwaited  FactKind = "volumes-awaited"  // Until as for Draining; Detail names them, separated by commas
	VolumesDetached FactKind = "volumes-detached" // or the disruptor stopped waiting
	TerminateCalled FactKind = "terminate-called" // the cloud accepted the call, or had lost the instance already
	RebootRequested FactKind = "reboot-requested" // Karpenter set out to repair the node in place
	RebootCalled    FactKind = "reboot-called"    // the cloud accepted that call
	RebootSucceeded FactKind = "reboot-succeeded" // Karpenter found the node Ready on a new boot
	Booted          FactKind = "booted"           // the kubelet found that the machine had started anew
	Shutdown        FactKind = "shutdown"         // the kubelet announced it
	NodePresent     FactKind = "node-present"     // an Event shows that the Node still existed
	NodeUnnamed     FactKind = "node-unnamed"     // the NodeClaim had a Node, which no evidence names
	NodeGone        FactKind = "node-gone"
	ClaimGone       FactKind = "claim-gone"
	LeaseGone       FactKind = "lease-gone"
	Unobserved      FactKind = "unobserved" // nothing was watching from At to Until
)

// Levels: states that hold from one sample to the next. See [Fact.Off] and [Fact.Since].
// Ready, NotReady and Unknown are the three values of one level. In an Event or a log line any
// level is a moment: the time at which it began.
const (
	Ready          FactKind = "ready"
	NotReady       FactKind = "not-ready"
	Unknown        FactKind = "unknown"
	Consolidatable FactKind = "consolidatable"
	Drifted        FactKind = "drifted"
	Flagged        FactKind = "flagged" // a marker that gives the cause should the node be drained or deleted
	Tainted        FactKind = "tainted" // by a disruptor; Stamp is set only while the Node is not being deleted
	Cordoned       FactKind = "cordoned"
	LeaseOwnerless FactKind = "lease-ownerless"
)

// Fact is one statement about a Node or NodeClaim.
type Fact struct {
	Kind FactKind `json:"kind"`
	// Off marks a sample in which the level does not hold.
	Off bool `json:"off,omitempty"`
	// At is when it happened. For a level's sample in an [Observation] it is when the state was seen.
	At time.Time `json:"at"`
	// Since is when a level began, if the object says so.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Inferred means that it happened at or before At.
	Inferred bool   `json:"inferred,omitempty"`
	Cause    Cause  `json:"cause,omitempty"`
	Actor    string `json:"actor,omitempty"`
	Detail   string `json:"detail,omitempty"`
	// Stamp is an identifier that is the same for every observer, such as a resourceVersion.
	Stamp  string `json:"stamp,omitempty"`
	Source Source `json:"source,omitzero"`
}

// SourceKind is a kind of evidence.
type SourceKind string

// The kinds of evidence.
const (
	FromState SourceKind = "state" // an object as the API server held it
	FromEvent SourceKind = "event"
	FromLog   SourceKind = "log"
)

// Source says where evidence came from.
type Source struct {
	Kind SourceKind `json:"kind,omitempty"`
	// Watched means that every change of Nodes, NodeClaims and Pods arrives beside it. Such state
	// holds until the next, and such an Event only adds to it.
	Watched bool   `json:"watched,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// WatchedState is the source of what a live watch shows.
var WatchedState = Source{Kind: FromState, Watched: true}

// Level names the level that the fact samples, or is empty for a moment.
func (f *Fact) Level() FactKind {
	if f.Source.Kind != FromState {
		return ""
	}
	return LevelOf(f.Kind)
}

// LevelOf names the level that facts of that kind sample, or is empty for a moment.
func LevelOf(kind FactKind) FactKind {
	switch kind {
	case Ready, NotReady, Unknown:
		return Ready
	case Consolidatable, Drifted, Flagged, Tainted, Cordoned, LeaseOwnerless:
		return kind
	}
	return ""
}

// SaysSame reports whether two facts differ only in when and where they were seen.
func (f *Fact) SaysSame(other *Fact) bool {
	return f.Kind == other.Kind && f.Off == other.Off && f.Cause == other.Cause && f.Actor == other.Actor &&
		f.Detail == other.Detail && f.Source.Kind == other.Source.Kind
}

// IsDown reports whether the fact says that the node is down.
func (f *Fact) IsDown() bool { return f.Kind == NotReady || f.Kind == Unknown || f.Kind == Shutdown }

// WithoutDrain is the [Fact.Detail] of a reboot that evicts no pod first.
const WithoutDrain = "WithoutDrain"

// OldTaint is the [Fact.Detail] of the taint that Karpenter set before 1.0, which has another key.
const OldTaint = "OldTaint"
