package format

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
)

var (
	errNoSubject = errors.New("a line of Karpenter's that names no node: export whole lines, not only the message")

	// Up to 1.2 a decision is a sentence: method (before 1.0), verb, and name/type/capacity of each node.
	decision = regexp.MustCompile(`^(?:disrupting|deprovisioning) (?:nodeclaim\(s\) )?via (?:([\w-]+) )?(?:delete|replace), ` +
		`terminating \d+ \w+ (?:\(\d+ pods\) )?(.*)`)
)

// karpenterEntry is a line of Karpenter's that is being understood.
type karpenterEntry struct {
	*karpenterLine
	file   *collect.File
	at     time.Time
	source lifecycle.Source
	named  bool
}

type meaning func(*karpenterEntry)

func states(fact lifecycle.Fact) meaning { return func(e *karpenterEntry) { e.states(fact) } }

func deletedAs(cause lifecycle.Cause) meaning {
	return states(lifecycle.Fact{Kind: lifecycle.ClaimDeleted, Cause: cause, Actor: lifecycle.Karpenter})
}

var rebootRequested = lifecycle.Fact{Kind: lifecycle.RebootRequested, Cause: lifecycle.CauseRepair, Actor: lifecycle.Karpenter}

var meanings = map[string]meaning{
	"created nodeclaim":     (*karpenterEntry).created,
	"launched nodeclaim":    states(lifecycle.Fact{Kind: lifecycle.ClaimCreated, Inferred: true}),
	"registered nodeclaim":  states(lifecycle.Fact{Kind: lifecycle.Registered}),
	"initialized nodeclaim": states(lifecycle.Fact{Kind: lifecycle.Initialized}),

	"marking consolidatable":                   states(lifecycle.Fact{Kind: lifecycle.Consolidatable}),
	"marking empty":                            states(lifecycle.Fact{Kind: lifecycle.Consolidatable}),
	"removing consolidatable status condition": states(lifecycle.Fact{Kind: lifecycle.Consolidatable, Off: true}),
	"removing emptiness status condition":      states(lifecycle.Fact{Kind: lifecycle.Consolidatable, Off: true}),
	"marking drifted":                          (*karpenterEntry).drifted,
	"removing drifted status condition":        states(lifecycle.Fact{Kind: lifecycle.Drifted, Off: true}),
	"removing drift status condition":          states(lifecycle.Fact{Kind: lifecycle.Drifted, Off: true}),

	"disrupting node(s)": (*karpenterEntry).decided,
	"command succeeded":  (*karpenterEntry).succeeded,
	"failed terminating nodes while executing a disruption command": (*karpenterEntry).abandoned,
	"failed to disrupt nodes": (*karpenterEntry).abandoned,

	"selected repair policy":          (*karpenterEntry).choseRepair,
	"committed node reboot":           states(rebootRequested),
	"reboot reached terminal outcome": (*karpenterEntry).rebootEnded,
	"reboot failed":                   deletedAs(lifecycle.CauseRepair),

	"deleting expired nodeclaim":          deletedAs(lifecycle.CauseExpired),
	"deleting unhealthy node":             deletedAs(lifecycle.CauseRepair),
	"terminating due to registration ttl": deletedAs(lifecycle.CauseRegistrationTimeout),
	"terminating due to timeout":          (*karpenterEntry).timedOut,
	"deleting nodeclaim":                  (*karpenterEntry).scaledIn,

	"garbage collecting nodeclaim with no cloudprovider representation": deletedAs(lifecycle.CauseInstanceLost),
	"initiating delete from interruption message":                       (*karpenterEntry).interrupted,
	"initiating delete for node from interruption message":              (*karpenterEntry).interrupted,

	"garbage collected node": states(lifecycle.Fact{Kind: lifecycle.NodeDeleted, Actor: lifecycle.Karpenter}),

	"annotated nodeclaim":           (*karpenterEntry).annotated,
	"tainted node":                  (*karpenterEntry).tainted,
	"cordoned node":                 (*karpenterEntry).tainted,
	"deleting pod":                  (*karpenterEntry).deletedPod,
	"deleted node":                  states(lifecycle.Fact{Kind: lifecycle.NodeGone}),
	"deleted nodeclaim":             states(lifecycle.Fact{Kind: lifecycle.ClaimGone}),
	"found and delete leaked lease": (*karpenterEntry).leakedLease,
}

// meaningOf is nil for a message that says nothing about a disruption. What follows a comma is detail.
func meaningOf(message []byte) meaning {
	message, _, _ = bytes.Cut(bytes.Trim(message, "*"), []byte(","))
	if m := meanings[string(message)]; m != nil {
		return m
	}
	disrupts := bytes.HasPrefix(message, []byte("disrupting ")) || bytes.HasPrefix(message, []byte("deprovisioning "))
	if disrupts && bytes.Contains(message, []byte(" via ")) {
		return (*karpenterEntry).decided
	}
	return nil
}

func (f *karpenterLog) readKarpenter(l *karpenterLine, from frame.Origin) error {
	return f.readAs(meaningOf([]byte(l.Message)), l, from)
}

func (f *karpenterLog) readAs(understand meaning, l *karpenterLine, from frame.Origin) error {
	e := &f.entry
	*e = karpenterEntry{karpenterLine: l, file: f.File, at: f.Instant(from.Stamp), source: f.Source(from.Line)}
	if e.at.IsZero() {
		return skip.ErrNoTime
	}
	if understand != nil {
		understand(e)
		if !e.named {
			return errNoSubject
		}
	}
	f.Saw(e.at)
	return nil
}

// from reports whether that controller wrote the line. Before 0.37 its name is part of the logger's.
func (e *karpenterEntry) from(controller string) bool {
	return e.Controller == controller || strings.TrimPrefix(e.Logger, "controller.") == controller
}

func (e *karpenterEntry) subject() lifecycle.Subject {
	s := lifecycle.Subject{Node: cmp.Or(e.Node.Name, e.OldNode.Name), Claim: cmp.Or(e.Claim.Name, e.OldClaim.Name),
		ProviderID: e.ProviderID}
	switch e.ControllerKind {
	case "Node":
		e.file.Alias(s.Node, e.Name)
		s.Node = cmp.Or(s.Node, e.Name)
	case "NodeClaim":
		s.Claim = cmp.Or(s.Claim, e.Name)
	}
	return s
}

func (e *karpenterEntry) states(facts ...lifecycle.Fact) {
	e.statesOf(e.subject(), e.karpenterNode, facts...)
}

func (e *karpenterEntry) statesOf(about lifecycle.Subject, n karpenterNode, facts ...lifecycle.Fact) {
	if about.Name() == "" {
		return
	}
	for i := range facts {
		facts[i].At = e.at
	}
	traits := lifecycle.Traits{Pool: cmp.Or(e.Pool.Name, e.OldPool.Name), InstanceType: n.InstanceType, CapacityType: n.CapacityType,
		Zone: e.Zone}
	e.file.Emit(lifecycle.Observation{Seen: e.at, Source: e.source, About: about, Traits: traits, Facts: facts})
	e.named = true
}

// statesOfCommand attaches the fact to each node of a command.
func (e *karpenterEntry) statesOfCommand(names string, fact lifecycle.Fact) {
	for _, n := range e.Disrupted {
		e.statesOf(lifecycle.Subject{Node: n.Node.Name, Claim: n.Claim.Name}, n, fact)
	}
	if e.named {
		return
	}
	names, _, _ = strings.Cut(names, " and replacing with")
	for text := range strings.SplitSeq(names, ",") {
		var n karpenterNode
		name, traits, _ := strings.Cut(strings.TrimSpace(text), "/")
		n.InstanceType, n.CapacityType, _ = strings.Cut(traits, "/")
		e.statesOf(lifecycle.Subject{Node: name}, n, fact)
	}
}

func (e *karpenterEntry) created() {
	if e.from("disruption") {
		e.states(lifecycle.Fact{Kind: lifecycle.ClaimCreated}, lifecycle.Fact{Kind: lifecycle.Replacing})
		return
	}
	e.states(lifecycle.Fact{Kind: lifecycle.ClaimCreated})
}

func (e *karpenterEntry) drifted() {
	e.states(lifecycle.Fact{Kind: lifecycle.Drifted, Detail: e.Reason})
}

func (e *karpenterEntry) decided() {
	reason, id, names := e.Reason, e.CommandID, ""
	if m := decision.FindStringSubmatch(e.Message); m != nil {
		reason, names = cmp.Or(reason, m[1]), m[2]
	} else if head, nodes, ok := strings.Cut(e.Command, " ["); ok { // from 1.9: "Reason/id: verb: [nodes] ..."
		head, _, _ = strings.Cut(head, ":")
		reason, id, _ = strings.Cut(head, "/")
		names, _, _ = strings.Cut(nodes, "]")
	}
	e.statesOfCommand(names, lifecycle.Fact{Kind: lifecycle.Chosen, Actor: lifecycle.Karpenter, Cause: disruptor.KarpenterCause(reason),
		Stamp: id})
}

// choseRepair is the only line that says what was wrong with the node.
func (e *karpenterEntry) choseRepair() {
	cause := disruptor.RepairCause(e.Condition)
	e.states(lifecycle.Fact{Kind: lifecycle.Warned, Cause: cause, Actor: lifecycle.Karpenter, Detail: e.Condition})
}

func (e *karpenterEntry) rebootEnded() {
	outcome, known := disruptor.RebootFact("Rebooting", "False", e.Reason)
	switch {
	case !known:
		e.states()
	case outcome.Kind == lifecycle.RebootSucceeded:
		e.states(lifecycle.Fact{Kind: lifecycle.Ready}, outcome)
	default:
		e.states(outcome)
	}
}

// succeeded means that the NodeClaims were deleted. It names them from 1.3.
func (e *karpenterEntry) succeeded() {
	e.statesOfCommand("", lifecycle.Fact{Kind: lifecycle.ClaimDeleted, Actor: lifecycle.Karpenter})
	e.named = true
}

func (e *karpenterEntry) abandoned() {
	e.statesOfCommand(e.Nodes, lifecycle.Fact{Kind: lifecycle.Abandoned, Actor: lifecycle.Karpenter})
}

func (e *karpenterEntry) timedOut() {
	e.states(lifecycle.Fact{Kind: lifecycle.ClaimDeleted, Cause: lifecycle.CauseRegistrationTimeout, Actor: lifecycle.Karpenter,
		Detail: e.Reason})
}

func (e *karpenterEntry) scaledIn() {
	e.named = true
	if e.from("static.deprovisioning") {
		deletedAs(lifecycle.CauseScaleDown)(e)
	}
}

func (e *karpenterEntry) interrupted() {
	e.states(lifecycle.Fact{Kind: lifecycle.Interrupted},
		lifecycle.Fact{Kind: lifecycle.ClaimDeleted, Cause: disruptor.InterruptionCause(e.MessageKind), Actor: lifecycle.Karpenter,
			Detail: e.MessageKind})
}

// annotated is all that repair logs at info level before 1.7.
func (e *karpenterEntry) annotated() {
	facts := []lifecycle.Fact{{Kind: lifecycle.ClaimDeleted, Inferred: true}}
	if e.from("node.health") {
		facts[0].Cause, facts[0].Actor = lifecycle.CauseRepair, lifecycle.Karpenter
	}
	if deadline := stamp.Parse([]byte(e.Deadline)); deadline.Zoned {
		facts = append(facts, lifecycle.Fact{Kind: lifecycle.Deadline, Until: deadline.UTC()})
	}
	e.states(facts...)
}

// tainted is the termination controller's: the Node is being deleted, and the drain begins. The
// taint that a decision sets is not logged.
func (e *karpenterEntry) tainted() {
	e.states(lifecycle.Fact{Kind: lifecycle.NodeDeleted, Inferred: true},
		lifecycle.Fact{Kind: lifecycle.Tainted, Actor: lifecycle.Karpenter},
		lifecycle.Fact{Kind: lifecycle.Draining, Actor: lifecycle.Karpenter})
}

func (e *karpenterEntry) deletedPod() {
	pod, node := cmp.Or(e.Pod, reference{e.Namespace, e.Name}), cmp.Or(e.Node.Name, e.OldNode.Name)
	e.named = pod.Namespace != ""
	if !e.named {
		return
	}
	p := &lifecycle.Pod{Name: pod.Name, Node: node, Profile: lifecycle.Profile{Namespace: pod.Namespace, Grace: e.PodGrace},
		AliveUntil: e.at}
	p.Deleted.At, p.ForcedBy = e.at, stamp.Parse([]byte(e.PodDeadline)).UTC()
	if e.GrantedGrace != nil {
		p.Deleted.Granted, p.Deleted.Known = *e.GrantedGrace, true
	}
	e.file.Emit(lifecycle.Observation{Seen: e.at, Source: e.source, Pod: p})
}

func (e *karpenterEntry) leakedLease() {
	e.statesOf(lifecycle.Subject{Node: cmp.Or(e.Lease.Name, e.OldLease.Name, e.Name)}, karpenterNode{},
		lifecycle.Fact{Kind: lifecycle.LeaseOwnerless}, lifecycle.Fact{Kind: lifecycle.LeaseGone})
}
