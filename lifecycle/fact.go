package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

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
	DrainFinished   FactKind = "drain-finished"   // by the disruptor's account
	LeftDrained     FactKind = "left-drained"     // the node was empty under the present cordon before this episode
	VolumesAwaited  FactKind = "volumes-awaited"  // Until as for Draining; Detail names them, separated by commas
	VolumesDetached FactKind = "volumes-detached" // or the disruptor stopped waiting
	TerminateCalled FactKind = "terminate-called" // the cloud accepted the call, or had lost the instance already
	RebootRequested FactKind = "reboot-requested" // Karpenter set out to repair the node in place
	RebootCalled    FactKind = "reboot-called"    // the cloud accepted that call
	RebootSucceeded FactKind = "reboot-succeeded" // Karpenter found the node Ready on a new boot
	Booted          FactKind = "booted"           // the kubelet found that the machine had started anew
	Shutdown        FactKind = "shutdown"         // the kubelet announced it
	NodePresent     FactKind = "node-present"     // an Event shows that the Node still existed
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

// usualOrder breaks ties between facts of the same instant.
var usualOrder = []FactKind{
	ClaimCreated, Created, Replacing, Replaces, Registered, Initialized, Consolidatable, Drifted, Flagged, LeftDrained,
	Warned, InstanceDown, Interrupted, Cordoned, Tainted, Chosen, RebootRequested, ClaimDeleted, NodeDeleted, Deadline,
	Draining, PodEvicted, DrainFinished, VolumesAwaited, VolumesDetached, TerminateCalled, RebootCalled,
	Shutdown, Booted, NotReady, Ready, Unknown, RebootSucceeded, Abandoned,
	NodePresent, NodeGone, ClaimGone, LeaseGone, LeaseOwnerless, Unobserved,
}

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

// level names the level that the fact samples, or is empty for a moment.
func (f *Fact) level() FactKind {
	if f.Source.Kind != FromState {
		return ""
	}
	return levelOf(f.Kind)
}

func levelOf(kind FactKind) FactKind {
	switch kind {
	case Ready, NotReady, Unknown:
		return Ready
	case Consolidatable, Drifted, Flagged, Tainted, Cordoned, LeaseOwnerless:
		return kind
	}
	return ""
}

// saysSame reports whether two facts differ only in when and where they were seen.
func (f *Fact) saysSame(other *Fact) bool {
	return f.Kind == other.Kind && f.Off == other.Off && f.Cause == other.Cause && f.Actor == other.Actor &&
		f.Detail == other.Detail && f.Source.Kind == other.Source.Kind
}

func (f *Fact) isDown() bool { return f.Kind == NotReady || f.Kind == Unknown || f.Kind == Shutdown }

func sortFacts(facts []Fact) {
	slices.SortStableFunc(facts, func(a, b Fact) int {
		if byTime := a.At.Compare(b.At); byTime != 0 {
			return byTime
		}
		return cmp.Or(
			cmp.Compare(slices.Index(usualOrder, a.Kind), slices.Index(usualOrder, b.Kind)),
			cmp.Compare(b.Source.Kind, a.Source.Kind), // state first
			cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Actor, b.Actor), cmp.Compare(a.Detail, b.Detail))
	})
}

// Facts is a timeline, oldest first.
type Facts []Fact

// First returns the earliest fact of one of the kinds that is not [Fact.Off], or the zero Fact.
// An exact time wins over an inferred one, which is only a bound.
func (facts Facts) First(kinds ...FactKind) Fact {
	first := &Fact{}
	for i := range facts {
		f := &facts[i]
		if f.Off || !slices.Contains(kinds, f.Kind) {
			continue
		}
		if precedes(f.At, first.At) || first.Inferred && !f.Inferred && f.At.Sub(first.At) <= Tolerance {
			first = f
		}
	}
	return *first
}

// Has reports whether there is a fact of one of the kinds.
func (facts Facts) Has(kinds ...FactKind) bool { return facts.First(kinds...).Kind != "" }

// All returns the facts of that kind that are not [Fact.Off].
func (facts Facts) All(kind FactKind) Facts {
	var found Facts
	for _, f := range facts {
		if f.Kind == kind && !f.Off {
			found = append(found, f)
		}
	}
	return found
}

// holding returns the fact that began the level's run at that time, if the level holds then.
func (facts Facts) holding(at time.Time, kinds ...FactKind) Fact {
	var last Fact
	for _, f := range facts {
		if !f.At.After(at) && slices.Contains(kinds, f.Kind) {
			last = f
		}
	}
	if last.Off {
		return Fact{}
	}
	return last
}

func (facts Facts) lastUntil(kind FactKind) time.Time {
	var last time.Time
	for _, f := range facts.All(kind) {
		last = Latest(last, f.Until)
	}
	return last
}
