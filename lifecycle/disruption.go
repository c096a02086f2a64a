package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// Disruption is one time that a node was taken out of service, or failed. One node can have many.
type Disruption struct {
	Subject
	Traits
	Attribution
	Outcome Outcome `json:"outcome"`
	TraceID string  `json:"traceID"`

	Start time.Time `json:"start"`
	// End is when the outcome was reached.
	End time.Time `json:"end,omitzero"`
	// AsOf is the "now" that it was derived for.
	AsOf time.Time `json:"asOf"`
	// RelativeTimes is true if the evidence has only ages. Every time then counts back from [Undated].
	RelativeTimes bool `json:"relativeTimes,omitempty"`
	// Closed means that nothing more is awaited.
	Closed bool `json:"closed"`

	Steps   []Step   `json:"steps"`
	Drain   Wait     `json:"drain,omitzero"`
	Detach  Wait     `json:"detach,omitzero"`
	Outages []Outage `json:"outages,omitempty"`
	// EarlierOutages are the node's last few that ended within [FlapWindow] before this disruption began.
	EarlierOutages []Outage `json:"earlierOutages,omitempty"`
	// Pods are those that were on the node at any time during the disruption.
	Pods []Pod `json:"pods,omitempty"`
	// Impact lists the workloads that lost a ready pod.
	Impact []Impact `json:"impact,omitempty"`
	// Shortfalls are the workloads that keep the drain waiting for a new pod, through a budget or through surge.
	Shortfalls []Shortfall `json:"shortfalls,omitempty"`
	// FailedJobs are those that failed for good as they lost a pod to the node.
	FailedJobs []FailedJob `json:"failedJobs,omitempty"`
	// Volumes are those that were still attached after the drain.
	Volumes []Volume `json:"volumes,omitempty"`
	Actions []Action `json:"actions,omitempty"`
	// Replacements names the NodeClaims that were launched to replace the node.
	Replacements []string `json:"replacements,omitempty"`
	Links        []Link   `json:"links,omitempty"`
	// NotJoined names those of the replacements that had not joined when the disruption was cancelled.
	NotJoined []string `json:"notJoined,omitempty"`
	// BirthLinks lead to the node's own birth, and to those of its replacements.
	BirthLinks []Link `json:"birthLinks,omitempty"`

	// LastHeard is the kubelet's last Lease renewal.
	LastHeard time.Time `json:"lastHeard,omitzero"`
	// SilentBy is when the kubelet had surely stopped, if its renewals have ended while the node still reads as Ready.
	SilentBy time.Time `json:"silentBy,omitzero"`
	// ClockOffsetSeconds is how far the kubelet's clock was ahead, or behind if it is negative. Its stamps
	// are corrected by that. It is zero for an offset of 5 seconds or less.
	ClockOffsetSeconds float64 `json:"clockOffsetSeconds,omitempty"`
	// PresentUntil is the latest time at which the Node or the NodeClaim is shown to exist.
	PresentUntil time.Time `json:"presentUntil,omitzero"`
	// Superseded is when a new node took the name.
	Superseded time.Time `json:"superseded,omitzero"`
	Coverage   Coverage  `json:"coverage"`
	Facts      Facts     `json:"facts"`
}

// Coverage says which evidence there was, and so what silence means.
type Coverage struct {
	// Node and Claim are true if that object's own state was seen, and Watched if all of it was.
	Node    bool `json:"node"`
	Claim   bool `json:"nodeClaim"`
	Watched bool `json:"watched"`
	// Pods is true if every pod of the node is known.
	Pods  bool `json:"pods"`
	Lease bool `json:"lease"`
}

// Attribution says why a node was disrupted.
type Attribution struct {
	Cause   Cause `json:"cause"`
	Planned bool  `json:"planned"`
	// CauseInferred is true if no disruptor stated the cause.
	CauseInferred bool `json:"causeInferred,omitempty"`
	// Reason is the finer reason, such as what drifted.
	Reason string `json:"reason,omitempty"`
	// Disruptor is the program or user that did it.
	Disruptor string `json:"disruptor,omitempty"`
	// FailedFirst is true if the node was down before anything set out to remove it.
	FailedFirst bool `json:"failedFirst,omitempty"`
}

// Relation says how two traces belong together.
type Relation string

// The relations, as seen from the disruption or birth that holds the [Link].
const (
	SameCommand  Relation = "same-command"
	ReplacedNode Relation = "replaces"
	ReplacedBy   Relation = "replaced-by"

	OwnBirth         Relation = "birth"
	ReplacementBirth Relation = "replacement-birth"
	OwnDisruption    Relation = "disruption"
)

// Link points to a related disruption or birth.
type Link struct {
	Relation Relation `json:"relation"`
	TraceID  string   `json:"traceID"`
	Node     string   `json:"node"`
}

// Terminated is the terminate call, or the zero Fact.
func (d *Disruption) Terminated() Fact { return d.Facts.First(TerminateCalled) }

// HasGap reports whether nothing watched for a part of it. That is true of every one that an earlier process may have seen.
func (d *Disruption) HasGap() bool { return d.Facts.Has(Unobserved) }

// Deleted is the first request to delete the NodeClaim or the Node, or the zero Fact.
func (d *Disruption) Deleted() Fact { return d.Facts.First(ClaimDeleted, NodeDeleted) }

// Born is when the Node, or failing that its NodeClaim, was created; zero if that is not known.
func (d *Disruption) Born() time.Time {
	return cmp.Or(d.Facts.First(Created).At, d.Facts.First(ClaimCreated).At, d.Facts.First(Registered).At)
}

// DrainedByKarpenter reports whether the drain follows Karpenter's rules.
func (d *Disruption) DrainedByKarpenter() bool {
	return slices.ContainsFunc(d.Facts, func(f Fact) bool {
		return f.Actor == Karpenter && (f.Kind == Draining || f.Kind == DrainFinished || f.Kind == Tainted || f.Kind == Chosen)
	})
}

// HasOldTaint reports whether a Karpenter before 1.0 tainted the node.
func (d *Disruption) HasOldTaint() bool {
	return slices.ContainsFunc(d.Facts, func(f Fact) bool { return f.Kind == Tainted && f.Detail == OldTaint })
}

// TakenAt is when the disruption ended a pod that had not finished: by an eviction, a deadline, a shutdown or the node's
// end. It is zero for any other pod.
func (d *Disruption) TakenAt(p *Pod) time.Time {
	taken := p.DisplacedAt()
	if outage, wentDown := d.OutageAt(p.Began()); taken.IsZero() && wentDown && !p.Began().Before(outage.Start) {
		taken = p.Deleted.At // by the control plane, for a node that stayed away
	}
	if taken.IsZero() && (p.Collected || d.Outcome == OutcomeTerminated && !Precedes(p.Began(), d.End)) {
		taken = Earliest(p.Began(), d.End)
	}
	if taken.IsZero() || p.Rejected || d.OverBy(taken) || Precedes(p.Left(), taken.Add(-Tolerance)) {
		return time.Time{}
	}
	return taken
}

// OverBy reports whether the node had been left in peace before that time.
func (d *Disruption) OverBy(at time.Time) bool {
	return d.Outcome != OutcomeTerminated && !d.End.IsZero() && at.After(d.End)
}
