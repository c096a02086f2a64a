package lifecycle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// The steps of a birth. A node with no NodeClaim has only the last.
const (
	StepLaunch     StepName = "launch"
	StepRegister   StepName = "register"
	StepInitialize StepName = "initialize"
)

// BirthOutcome is how a birth stands.
type BirthOutcome string

// The outcomes.
const (
	BirthInProgress BirthOutcome = "in-progress"
	BirthJoined     BirthOutcome = "joined"
	// BirthDeleted means that the Node or its NodeClaim was deleted before it had joined.
	BirthDeleted BirthOutcome = "deleted"
)

// PodStartTime is how long a new node's DaemonSet pods get to start, once the node is Ready.
const PodStartTime = time.Minute

// Birth is a node's way into the cluster. It has joined when Karpenter has initialized it or, with no NodeClaim, when it is Ready.
type Birth struct {
	Subject
	Traits
	Outcome BirthOutcome `json:"outcome"`
	TraceID string       `json:"traceID"`

	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
	// AsOf is the "now" that it was derived for.
	AsOf  time.Time   `json:"asOf"`
	Steps []BirthStep `json:"steps"`

	NodeCreated time.Time `json:"nodeCreated,omitzero"`
	// Ready is when the node was first Ready.
	Ready time.Time `json:"ready,omitzero"`
	// Down is when it was first seen to leave Ready, turn Unknown, shut down or be deleted.
	Down time.Time `json:"down,omitzero"`
	// Silent is true while its kubelet does not renew its Lease.
	Silent bool `json:"silent,omitempty"`
	// ReadyUnseen is true if the node was, or may have been, Ready before it was first seen. Ready is then zero.
	ReadyUnseen bool `json:"readyUnseen,omitempty"`

	// DaemonSetPods are those that were seen before they were Ready.
	DaemonSetPods []StartingPod `json:"daemonSetPods,omitempty"`
	Actions       []Action      `json:"actions,omitempty"`
	Links         []Link        `json:"links,omitempty"`
	Source        Source        `json:"source,omitzero"`
}

// BirthStep is one part of a birth, and what it was seen to wait on, in order.
type BirthStep struct {
	Step
	Waits []TimedHoldup `json:"waits,omitempty"`
}

// Holder is the kind of thing that a birth waits on.
type Holder string

// The holders.
const (
	HolderCloud     Holder = "cloud"
	HolderKubelet   Holder = "kubelet"
	HolderCNI       Holder = "cni"
	HolderTaint     Holder = "startup-taint"
	HolderResource  Holder = "resource"
	HolderDriver    Holder = "driver"
	HolderKarpenter Holder = "karpenter"
)

// Holdup is what a birth waits on.
type Holdup struct {
	On Holder `json:"on"`
	// Name is that of the taint, the resource or the driver.
	Name string `json:"name,omitempty"`
	// Detail is what the cloud, the kubelet or Karpenter said.
	Detail string `json:"detail,omitempty"`
}

// TimedHoldup is a holdup for as long as it was seen.
type TimedHoldup struct {
	Holdup
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Length is how long it lasted.
func (h TimedHoldup) Length() time.Duration { return h.Until.Sub(h.From) }

// LongestWait is zero for a step that was not seen to wait.
func (s BirthStep) LongestWait() (longest TimedHoldup) {
	for _, w := range s.Waits {
		if w.Length() >= longest.Length() {
			longest = w
		}
	}
	return longest
}

// StartingPod is a DaemonSet's pod on a new node.
type StartingPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Owner     string `json:"owner"`
	// Fault is the first sign that it, or an earlier pod of its DaemonSet on the node, is broken.
	Fault ObstacleReason `json:"fault,omitempty"`
	// Waiting is true while it exists and is not Ready.
	Waiting bool `json:"waiting,omitempty"`
}

// Joining is what the state of one Node or NodeClaim says of its birth.
type Joining struct {
	Created, Deleted time.Time
	// Launched, Registered and Initialized are a NodeClaim's.
	Launched, Registered, Initialized time.Time
	// Ready is a Node's status, and Since its stamp, by the kubelet's clock.
	Ready bool
	Since time.Time
	// Unfinished is true for a NodeClaim that is not initialized, and for a Node that has never been Ready.
	Unfinished bool
	// Lost is true for a Node that is Unknown or is shutting down.
	Lost   bool
	Holdup Holdup
}

// Waiting returns the step that is open and what it waits on, which is zero if that is not known.
func (b *Birth) Waiting() (StepName, Holdup) {
	if b.Outcome == BirthJoined || len(b.Steps) == 0 {
		return "", Holdup{}
	}
	last := b.Steps[len(b.Steps)-1]
	if len(last.Waits) == 0 {
		return last.Name, Holdup{}
	}
	return last.Name, last.Waits[len(last.Waits)-1].Holdup
}

// Took is how long the birth lasted, or has so far.
func (b *Birth) Took() time.Duration { return max(cmp.Or(b.End, b.AsOf).Sub(b.Start), 0) }

// BirthTraceID is the same for every observer, also long after the birth. It is empty if no UID is known.
func (s Subject) BirthTraceID() string {
	identity := cmp.Or(s.ClaimUID, s.NodeUID)
	if identity == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(identity + "\x00birth"))
	return hex.EncodeToString(sum[:16])
}
