package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// Hold is why a pod is still on a node that is being drained.
type Hold string

// The holds.
const (
	HeldByBudget       Hold = "budget"
	HeldByDoNotDisrupt Hold = "do-not-disrupt"
	HeldByFinalizer    Hold = "finalizer"
	HeldPastGrace      Hold = "past-grace-period"
	HeldUnexplained    Hold = "no-eviction-seen"
	HeldStopping       Hold = "stopping"
	HeldInLine         Hold = "evicted-later"
)

// byUrgency puts first the holds that only a person can end.
var byUrgency = []Hold{HeldByBudget, HeldByDoNotDisrupt, HeldByFinalizer, HeldPastGrace, HeldUnexplained, HeldStopping, HeldInLine}

// Blocks is false for a hold that ends by itself.
func (h Hold) Blocks() bool { return h != HeldStopping && h != HeldInLine }

// Blocker is one pod that a drain waits for.
type Blocker struct {
	Pod  Object `json:"pod"`
	Hold Hold   `json:"hold"`
	// By is the PodDisruptionBudget, if its name is known.
	By Object `json:"by,omitzero"`
	// Overlapping are the pod's other budgets. With more than one, no eviction passes.
	Overlapping []Object `json:"overlapping,omitempty"`
	// Why continues a sentence that begins with the pod's name.
	Why string `json:"why"`
	// Next holds one command that changes nothing.
	Next string `json:"next"`
}

// Brief is the hold in a few words, with the budget's name.
func (b Blocker) Brief() string {
	switch b.Hold {
	case HeldByBudget:
		if len(b.Overlapping) > 0 {
			names := []string{b.By.Name}
			for _, other := range b.Overlapping {
				names = append(names, other.Name)
			}
			return "overlapping PodDisruptionBudgets " + phrase.SomeOf(names)
		}
		return strings.TrimSpace("PodDisruptionBudget " + b.By.Name)
	case HeldByDoNotDisrupt:
		return string(b.Hold)
	}
	return strings.ReplaceAll(string(b.Hold), "-", " ")
}

// DrainWait says what a drain is waiting for now.
type DrainWait struct {
	// Blockers has the most urgent first, so its Next is the one to follow.
	Blockers []Blocker `json:"blockers"`
	// Deadline is when the pods go regardless, if that is known. Ending says whether anything will end the wait.
	Deadline time.Time `json:"deadline,omitzero"`
	Ending   string    `json:"ending"`
}

func drainWaitOf(q *inquest) *DrainWait {
	if q.Drain.Start.IsZero() || !q.ongoing(q.Drain.End) {
		return nil
	}
	pods := slices.DeleteFunc(q.Awaited(), func(p lifecycle.Pod) bool {
		// An Event tells of an eviction, and none of the pod's end.
		return !isPresent(&p) || p.Seen.IsZero() && !p.Stopped().IsZero()
	})
	if len(pods) == 0 {
		return nil
	}
	w := &DrainWait{Blockers: q.blockersOf(pods, q.AsOf)}
	w.Deadline, w.Ending = q.endOfWait()
	return w
}

// blockersOf explains the pods that a drain awaited at that time, the most urgent first.
func (q *inquest) blockersOf(pods []lifecycle.Pod, at time.Time) []Blocker {
	// Karpenter evicts DaemonSet pods last, so they only hold a drain that nothing else holds.
	if workloads := slices.DeleteFunc(slices.Clone(pods), func(p lifecycle.Pod) bool { return p.Role == lifecycle.RoleDaemonSet }); len(workloads) > 0 {
		pods = workloads
	}
	ordinaryLeft := slices.ContainsFunc(pods, func(p lifecycle.Pod) bool { return !p.Critical })
	blockers := make([]Blocker, len(pods))
	for i := range pods {
		b := q.holdOf(&pods[i], at)
		if b.Hold == HeldUnexplained && pods[i].Critical && ordinaryLeft && q.DrainedByKarpenter() {
			b.Hold, b.Why = HeldInLine, q.tense("is", "was")+" critical, and so evicted after the others"
		}
		blockers[i] = b
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int {
		return cmp.Compare(slices.Index(byUrgency, a.Hold), slices.Index(byUrgency, b.Hold))
	})
	return blockers
}

// waitsNow reports whether the drain goes on, and the machine is not on its way down.
func (q *inquest) waitsNow() bool {
	return !q.Drain.Start.IsZero() && q.ongoing(q.Drain.End) && !q.Facts.Has(lifecycle.Shutdown)
}

func (q *inquest) tense(present, past string) string {
	if q.waitsNow() {
		return present
	}
	return past
}

// holdOf explains a pod that was still there at that time. Hold is empty if no drain awaited it.
func (q *inquest) holdOf(p *lifecycle.Pod, at time.Time) Blocker {
	describe := kubectl("describe pod -n %s %s", p.Namespace, p.Name)
	is, has := q.tense("is", "was"), q.tense("has", "had")
	because := func(hold Hold, why, next string) Blocker {
		return Blocker{Pod: Object{string(lifecycle.ObjectPod), p.Namespace, p.Name}, Hold: hold, Why: why, Next: next}
	}
	stopped := p.Stopped()
	grace := time.Duration(max(p.Deleted.Granted, p.Grace)) * time.Second
	switch asked := !stopped.IsZero() && !stopped.After(at); {
	case asked && (grace == 0 || at.Sub(stopped) <= grace+lifecycle.Tolerance):
		return because(HeldStopping, is+" stopping within its grace period", "Let it finish, or shorten its terminationGracePeriodSeconds: "+describe)
	case asked && p.FinalizersAt(at) != "":
		return because(HeldByFinalizer, is+" past its grace period, with the finalizer "+p.FinalizersAt(at),
			"Ask what the finalizer waits for: "+describe)
	case asked:
		return because(HeldPastGrace, is+" past its grace period and "+has+" not stopped", "See why the kubelet cannot stop it: "+describe)
	case q.Drain.Start.IsZero() || q.Drain.Start.After(at):
		return because("", "was never asked to leave: no drain had begun", q.nextWithoutDrain())
	case p.Tolerates && q.DrainedByKarpenter():
		return because("", "tolerates the disruption taint, so the drain skipped it",
			"Narrow its tolerations so that they leave out "+q.karpenterTaint()+": "+describe)
	}
	b := because(HeldUnexplained, has+" no eviction that was seen, and nothing that is known to block one",
		"Check that the disruptor is running, and read its log; then "+describe)
	annotated := q.DrainedByKarpenter() && p.DoNotDisruptAt(at)
	hadAnnotation := because(HeldByDoNotDisrupt, "had karpenter.sh/do-not-disrupt until "+clockTime(p.DoNotDisruptUntil),
		"Ask its owner whether it needs the annotation: "+describe)
	var earlier Blocker
	switch {
	case annotated && p.DoNotDisrupt:
		return because(HeldByDoNotDisrupt, "has karpenter.sh/do-not-disrupt", "Ask its owner whether it may go: "+describe)
	case annotated:
		return hadAnnotation
	case budgetHolds(p, at):
		return heldByBudget(b, p, is)
	case q.DrainedByKarpenter() && p.DoNotDisruptAt(q.Drain.Start):
		earlier = hadAnnotation
	case p.Budget != "":
		earlier = heldByBudget(b, p, is)
	default:
		return b
	}
	// What has let the pod go explains a drain that is over, but not one that still waits.
	if !q.waitsNow() {
		return earlier
	}
	b.Why = earlier.Why + "; no eviction has been seen since"
	return b
}

func (q *inquest) karpenterTaint() string {
	if q.HasOldTaint() {
		return "karpenter.sh/disruption"
	}
	return "karpenter.sh/disrupted"
}

func clockTime(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

// endOfWait says whether a deadline will end a drain that goes on.
func (q *inquest) endOfWait() (deadline time.Time, sentence string) {
	if all := q.Facts.All(lifecycle.Deadline); len(all) > 0 {
		deadline = all[len(all)-1].Until
	}
	switch {
	case q.Cause == lifecycle.CauseSpotInterruption:
		return deadline, "The cloud will take the instance when its notice ends, whatever still runs on it."
	case deadline.After(q.AsOf):
		return deadline, fmt.Sprintf("The node's deadline will end it: Karpenter deletes the pods by %s, in %s.",
			clockTime(deadline), phrase.Span(deadline.Sub(q.AsOf)))
	case !deadline.IsZero():
		return deadline, fmt.Sprintf("The node's deadline passed %s ago, and should have ended it.", phrase.Span(q.AsOf.Sub(deadline)))
	case q.DrainedByKarpenter() && q.Coverage.Claim:
		return deadline, "No deadline will end it: the NodeClaim has no terminationGracePeriod."
	}
	return deadline, "No deadline that would end it is shown."
}

func (q *inquest) nextWithoutDrain() string {
	if q.Facts.Has(lifecycle.RebootRequested) {
		return "Karpenter reboots without a drain for some faults. Check that the workload survives a sudden stop."
	}
	switch q.Cause {
	case lifecycle.CauseRegistrationTimeout:
		return "Karpenter does not drain a node that never registered. Make new nodes start with the karpenter.sh/unregistered:NoExecute taint, so that they take no pods before that."
	case lifecycle.CauseManual:
		return "Drain a node before deleting it or shutting it down."
	}
	return "Find what shut the machine down in the cloud's audit log; on spot capacity, turn on interruption handling."
}
