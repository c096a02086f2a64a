package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// WaitReason is why a pod is still on a node that is being drained.
type WaitReason string

// The reasons.
const (
	BlockedByBudget       WaitReason = "budget"
	BlockedByDoNotDisrupt WaitReason = "do-not-disrupt"
	BlockedByFinalizer    WaitReason = "finalizer"
	PastGracePeriod       WaitReason = "past-grace-period"
	NoEvictionSeen        WaitReason = "no-eviction-seen"
	HeldBySurge           WaitReason = "surge"
	KeepsNode             WaitReason = "keeper"
	Stopping              WaitReason = "stopping"
	EvictedLater          WaitReason = "evicted-later"
)

// byUrgency puts first the reasons that only a person can end.
var byUrgency = []WaitReason{BlockedByBudget, BlockedByDoNotDisrupt, BlockedByFinalizer, PastGracePeriod, NoEvictionSeen,
	HeldBySurge, KeepsNode, Stopping, EvictedLater}

// Blocks is false for a wait that ends by itself.
func (r WaitReason) Blocks() bool {
	return slices.Index(byUrgency, r) <= slices.Index(byUrgency, NoEvictionSeen)
}

// Blocker is one pod that a drain waits for.
type Blocker struct {
	Pod    Object     `json:"pod"`
	Reason WaitReason `json:"hold"`
	// By is the PodDisruptionBudget, if its name is known.
	By Object `json:"by,omitzero"`
	// Overlapping are the pod's other budgets. With more than one, no eviction passes.
	Overlapping []Object `json:"overlapping,omitempty"`
	// Why continues a sentence that begins with the pod's name.
	Why string `json:"why"`
	// Next has one command that changes nothing.
	Next string `json:"next"`

	// isSkipped is true for a pod that tolerates the taint.
	isSkipped bool
}

// shownBy is what a line must show to bear a reason out. It has nothing for the reasons that rest on what was not seen.
var shownBy = map[WaitReason]lifecycle.Says{
	BlockedByBudget: lifecycle.SaysBlocked, BlockedByDoNotDisrupt: lifecycle.SaysDoNotDisrupt, BlockedByFinalizer: lifecycle.SaysFinalizer,
	PastGracePeriod: lifecycle.SaysEvicted | lifecycle.SaysDeleted, Stopping: lifecycle.SaysEvicted | lifecycle.SaysDeleted,
	HeldBySurge: lifecycle.SaysHeld, KeepsNode: lifecycle.SaysCreated,
}

func (b Blocker) cite(p *lifecycle.Pod, at time.Time) Evidence {
	if b.isSkipped {
		return citePod(p, at, lifecycle.SaysTolerates, b.Why)
	}
	return citePod(p, at, shownBy[b.Reason], b.Why)
}

// Brief is the reason in a few words, with the budget's name.
func (b Blocker) Brief() string {
	switch b.Reason {
	case BlockedByBudget:
		if len(b.Overlapping) > 0 {
			names := []string{b.By.Name}
			for _, other := range b.Overlapping {
				names = append(names, other.Name)
			}
			return "overlapping PodDisruptionBudgets " + phrase.SomeOf(names)
		}
		return strings.TrimSpace("PodDisruptionBudget " + b.By.Name)
	case BlockedByDoNotDisrupt:
		return string(b.Reason)
	}
	return strings.ReplaceAll(string(b.Reason), "-", " ")
}

// blockersOf explains the pods that a drain awaited at that time, the most urgent first.
func (e *evaluation) blockersOf(pods []*lifecycle.Pod, at time.Time) []Blocker {
	// Karpenter evicts DaemonSet pods last, so they only block a drain that nothing else blocks.
	workloads := slices.DeleteFunc(slices.Clone(pods), func(p *lifecycle.Pod) bool { return p.Role == lifecycle.RoleDaemonSet })
	if len(workloads) > 0 {
		pods = workloads
	}
	ordinaryLeft := slices.ContainsFunc(pods, func(p *lifecycle.Pod) bool { return !p.Critical })
	blockers := make([]Blocker, len(pods))
	for i := range pods {
		b := e.blockerOf(pods[i], at)
		if b.Reason == NoEvictionSeen && pods[i].Critical && ordinaryLeft && e.byKarpenter {
			b.Reason, b.Why = EvictedLater, e.tense("is", "was")+" critical, and so evicted after the others"
		}
		blockers[i] = b
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int {
		return cmp.Compare(slices.Index(byUrgency, a.Reason), slices.Index(byUrgency, b.Reason))
	})
	return blockers
}

// waitsNow reports whether the drain goes on, and the machine is not on its way down.
func (e *evaluation) waitsNow() bool {
	return !e.Drain.Start.IsZero() && e.ongoing(e.Drain.End) && e.shutdown.Kind == ""
}

func (e *evaluation) tense(present, past string) string {
	if e.waitsNow() {
		return present
	}
	return past
}

// evictionsTake is how long a disruptor may take to ask for every pod's eviction.
const evictionsTake = 15 * time.Second

// blockerOf explains a pod that was still there at that time. Its reason is empty if no drain awaited it.
func (e *evaluation) blockerOf(p *lifecycle.Pod, at time.Time) Blocker {
	describe := kubectl("describe pod -n %s %s", p.Namespace, p.Name)
	is, has := e.tense("is", "was"), e.tense("has", "had")
	because := func(reason WaitReason, why, next string) Blocker {
		return Blocker{Pod: Object{string(lifecycle.ObjectPod), p.Namespace, p.Name}, Reason: reason, Why: why, Next: next}
	}
	stopped := p.Stopped()
	grace := time.Duration(max(p.Deleted.Granted, p.Grace)) * time.Second
	asked := !stopped.IsZero() && !stopped.After(at)
	switch {
	case asked && (grace == 0 || at.Sub(stopped) <= grace+lifecycle.Tolerance):
		return because(Stopping, is+" stopping within its grace period", "Let it finish, or shorten its terminationGracePeriodSeconds: "+describe)
	case asked && p.FinalizersAt(at) != "":
		return because(BlockedByFinalizer, is+" past its grace period, with the finalizer "+p.FinalizersAt(at),
			"Ask what the finalizer waits for: "+describe)
	case asked:
		return because(PastGracePeriod, is+" past its grace period and "+has+" not stopped", "See why the kubelet cannot stop it: "+describe)
	case e.Drain.Start.IsZero() || e.Drain.Start.After(at):
		return because("", "was never asked to leave: no drain had begun", e.nextWithoutDrain())
	case p.Role == lifecycle.RoleKeeper:
		return because(KeepsNode, is+" nodeobit's keeper pod, which makes Karpenter wait and ends by itself",
			"Let it end. Its label nodeobit.dev/keeper names the action: "+describe)
	case at.Before(p.HeldUntil):
		return e.explainHold(because(HeldBySurge, is+" held by surge until another pod is ready, or until "+clockTime(p.HeldUntil),
			HowFarReplacementIs(p.Namespace)), p)
	case p.Tolerates && e.byKarpenter:
		skipped := because("", "tolerates the disruption taint, so the drain skipped it",
			"Narrow its tolerations so that they leave out "+e.karpenterTaint()+": "+describe)
		skipped.isSkipped = true
		return skipped
	}
	b := because(NoEvictionSeen, has+" not been evicted, although nothing seems to block that",
		"Check that the disruptor is running, and read its log; then "+describe)
	if e.waitsNow() && at.Sub(e.Drain.Start) < evictionsTake { // a record of this moment is read for up to a minute
		b.Why, b.Next = "had not been evicted by "+clockTime(at)+", when the drain had just begun", "See how it stands now: "+describe
	}
	annotated := e.byKarpenter && p.DoNotDisruptAt(at)
	hadAnnotation := because(BlockedByDoNotDisrupt, "had karpenter.sh/do-not-disrupt until "+clockTime(p.DoNotDisruptUntil),
		"Ask its owner whether it needs the annotation: "+describe)
	var earlier Blocker
	switch {
	case annotated && p.DoNotDisrupt:
		return because(BlockedByDoNotDisrupt, "has karpenter.sh/do-not-disrupt", "Ask its owner whether it may go: "+describe)
	case annotated:
		return hadAnnotation
	case budgetBlocks(p, at):
		return e.blameShortfall(blockedByBudget(b, p, is), p)
	case e.byKarpenter && p.DoNotDisruptAt(e.Drain.Start):
		earlier = hadAnnotation
	case p.Budget != "":
		earlier = e.blameShortfall(blockedByBudget(b, p, is), p)
	default:
		return b
	}
	// What has let the pod go explains a drain that is over, but not one that still waits.
	if !e.waitsNow() {
		return earlier
	}
	b.Why = earlier.Why + "; no eviction has been seen since"
	return b
}

func (e *evaluation) karpenterTaint() string {
	if e.hasOldTaint {
		return "karpenter.sh/disruption"
	}
	return "karpenter.sh/disrupted"
}

func clockTime(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

func (e *evaluation) nextWithoutDrain() string {
	if e.isRebootRequested {
		return "Karpenter reboots without a drain for some faults. Check that the workload survives a sudden stop."
	}
	switch e.Cause {
	case lifecycle.CauseRegistrationTimeout:
		return "Karpenter does not drain a node that never registered. " +
			"Make new nodes start with the karpenter.sh/unregistered:NoExecute taint, so that they take no pods before that."
	case lifecycle.CauseManual:
		return "Drain a node before deleting it or shutting it down."
	}
	return "Find what shut the machine down in the cloud's audit log; on spot capacity, turn on interruption handling."
}
