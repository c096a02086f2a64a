package disruptor

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Karpenter's keys.
const (
	KarpenterTaint         = "karpenter.sh/disrupted"
	karpenterTaintBeforeV1 = "karpenter.sh/disruption"
	karpenterRebootTaint   = "karpenter.sh/rebooting"
	KarpenterFinalizer     = "karpenter.sh/termination"
	DoNotDisrupt           = "karpenter.sh/do-not-disrupt"
)

var (
	refusedEviction = regexp.MustCompile(`(?:evicting pod |\(Pod=)([^/ ]+)/([^) ]+)`)
	grantedGrace    = regexp.MustCompile(`granted (\d+) seconds of grace-period(?: of its (\d+) )?`)
	terminationTime = regexp.MustCompile(`terminationTime (\S+ \S+ \S+)`)
	attachmentNames = regexp.MustCompile(`\(([^)]*)\)`)
)

func karpenter() Disruptor {
	return Disruptor{
		Name: lifecycle.Karpenter,
		Markers: []Marker{
			{Taint: KarpenterTaint},
			{Taint: karpenterTaintBeforeV1, Detail: lifecycle.OldTaint},
			{Taint: karpenterRebootTaint, Cause: lifecycle.CauseRepair},
		},
		ReadEvent: readKarpenterEvent,
	}
}

// KarpenterCause reads a disruption reason in any of Karpenter's spellings, such as "Drifted",
// "underutilized" or "Emptiness/Delete". It is empty for anything else.
func KarpenterCause(reason string) lifecycle.Cause {
	reason, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(reason)), "/")
	switch reason {
	case "underutilized", "consolidation":
		return lifecycle.CauseUnderutilized
	case "empty", "emptiness":
		return lifecycle.CauseEmpty
	case "drifted", "drift":
		return lifecycle.CauseDrifted
	case "expired", "expiration":
		return lifecycle.CauseExpired
	case "unhealthy":
		return lifecycle.CauseRepair
	}
	return ""
}

// RepairCause is the cause of a repair for that Node condition. On Azure, a spot notice is one of them.
func RepairCause(condition string) lifecycle.Cause {
	if condition == azurePreemption {
		return lifecycle.CauseSpotInterruption
	}
	return lifecycle.CauseRepair
}

// RebootFact reads a NodeClaim's condition that tells of a repair by a reboot, from Karpenter 1.15 on.
func RebootFact(condition, status, reason string) (lifecycle.Fact, bool) {
	f := lifecycle.Fact{Actor: lifecycle.Karpenter}
	switch {
	case condition == "Initialized" && reason == "Rebooting": // the only stamp of the call
		f.Kind, f.Cause = lifecycle.RebootCalled, lifecycle.CauseRepair
	case condition != "Rebooting":
	case status == "True":
		f.Kind, f.Cause = lifecycle.RebootRequested, lifecycle.CauseRepair
	case reason == "RebootSucceeded":
		f.Kind = lifecycle.RebootSucceeded
	case reason == "RebootFailed": // it never began; one that fails later ends in the NodeClaim's deletion
		f.Kind = lifecycle.Abandoned
	}
	return f, f.Kind != ""
}

func readKarpenterEvent(e Event) (lifecycle.Observation, bool) {
	_, afterColon, _ := strings.Cut(e.Message, ": ")
	switch e.Reason {
	case "DisruptionTerminating":
		return e.states(lifecycle.Fact{Kind: lifecycle.Chosen, Actor: lifecycle.Karpenter, Cause: KarpenterCause(afterColon),
			Inferred: true})
	case "DisruptionLaunching":
		return e.states(lifecycle.Fact{Kind: lifecycle.Replacing, Detail: string(KarpenterCause(afterColon))})
	case "RebootObserved", "RebootFailed":
		if !e.Watched { // beside the NodeClaim, a late one would only mislabel the node's next disruption
			return e.states(lifecycle.Fact{Kind: lifecycle.Warned, Actor: lifecycle.Karpenter, Cause: lifecycle.CauseRepair})
		}
	case "FailedDraining":
		return readFailedDraining(e)
	case "AwaitingVolumeDetachment":
		return readAwaitingVolumes(e)
	case "TerminationGracePeriodExpiring":
		return readDeadline(e)
	case "Evicted":
		// The kubelet's Event of this name is about node pressure.
		if strings.HasPrefix(e.Message, "Evicted pod") {
			evicted := lifecycle.Pod{Fate: lifecycle.Fate{Evicted: e.First, EvictedFor: KarpenterCause(afterColon)}}
			return e.tellsOfPodAndNode(evicted, lifecycle.Fact{Kind: lifecycle.Draining, Actor: lifecycle.Karpenter, Inferred: true})
		}
	case "Disrupted":
		return readDisrupted(e)
	}
	return readInterruption(e)
}

func readAwaitingVolumes(e Event) (lifecycle.Observation, bool) {
	f := lifecycle.Fact{Kind: lifecycle.VolumesAwaited, Until: e.Last}
	if m := attachmentNames.FindStringSubmatch(e.Message); m != nil {
		f.Detail = m[1]
	}
	o, ok := e.states(f)
	if !e.Watched {
		o.Facts = append(o.Facts, lifecycle.Fact{Kind: lifecycle.DrainFinished, At: e.First, Inferred: true, Actor: lifecycle.Karpenter})
	}
	return o, ok
}

func readDeadline(e Event) (lifecycle.Observation, bool) {
	deadline, err := time.Parse(time.RFC3339, strings.TrimPrefix(e.Message, "All pods will be deleted by "))
	if err != nil {
		return nothing()
	}
	f := lifecycle.Fact{Kind: lifecycle.Deadline, Until: deadline.UTC()}
	// The Event is sent as termination starts, and only repair leaves no time at all.
	if !e.Watched && !deadline.After(e.First) && e.First.Sub(deadline) <= 5*time.Second {
		f.Cause, f.Actor = lifecycle.CauseRepair, lifecycle.Karpenter
	}
	return e.states(f)
}

// readFailedDraining finds no failure: Karpenter sends it on every drain that has pods.
func readFailedDraining(e Event) (lifecycle.Observation, bool) {
	o, ok := e.states(lifecycle.Fact{Kind: lifecycle.Draining, Actor: lifecycle.Karpenter, Until: e.Last})
	if m := refusedEviction.FindStringSubmatch(e.Message); m != nil && e.Kind == lifecycle.ObjectNode {
		// Budgets do not cover DaemonSet or static pods in practice.
		o.Pod = &lifecycle.Pod{Name: m[2], Node: e.Name, AliveUntil: e.Last, Fate: lifecycle.Fate{Blocked: true},
			Profile: lifecycle.Profile{Namespace: m[1], Role: lifecycle.RoleWorkload}}
		o.Pod.Overlap.Blocks = strings.Contains(e.Message, "multiple PDBs")
	}
	return o, ok
}

// readDisrupted ignores the Event's claim that a budget was bypassed: it says so of every pod.
func readDisrupted(e Event) (lifecycle.Observation, bool) {
	grace, deadline := grantedGrace.FindStringSubmatch(e.Message), terminationTime.FindStringSubmatch(e.Message)
	if deadline == nil {
		return nothing()
	}
	p := lifecycle.Pod{Fate: lifecycle.Fate{Deleted: lifecycle.Stop{At: e.First}}, AliveUntil: e.First}
	if at, err := time.Parse("2006-01-02 15:04:05 -0700", deadline[1]); err == nil {
		p.ForcedBy = at.UTC()
	}
	if grace != nil {
		granted, err := strconv.ParseInt(grace[1], 10, 64)
		p.Deleted.Granted, p.Deleted.Known = granted, err == nil
		p.Grace, _ = strconv.ParseInt(grace[2], 10, 32) // absent in 1.2, which prints an address
	}
	return e.tellsOfPodAndNode(p, lifecycle.Fact{Kind: lifecycle.Draining, Actor: lifecycle.Karpenter, Inferred: true})
}
