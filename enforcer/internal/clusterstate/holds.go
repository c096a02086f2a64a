package clusterstate

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
	"github.com/nodeobit/nodeobit/rules/surge"
)

const (
	// drainPause is longer than any drain waits between two requests for one pod. After it, the next is a new drain's.
	drainPause = time.Minute
	// holdAgain is when a pod that a budget still keeps on its node gets a new hold, and so a new try.
	holdAgain = 30 * time.Minute
)

// HeldPod is a pod whose eviction surge has refused.
type HeldPod struct {
	types.NamespacedName
	UID  types.UID
	Node string
	Hold kube.Hold
}

// HeldPodOf describes the pod if it carries a hold and is not being deleted.
func HeldPodOf(pod *corev1.Pod) (HeldPod, bool) {
	hold, isStamped := kube.HoldOf(pod)
	return HeldPod{nameOf(pod), pod.UID, pod.Spec.NodeName, hold}, isStamped && pod.DeletionTimestamp == nil
}

// Surroundings is what a decision needs from outside the workloads.
type Surroundings struct {
	// Case has its NodeOf, Paused, Length and Now set.
	surge.Case
	Room Room
}

// Room says whether a Deployment can have one more pod.
type Room interface {
	HasExclusive(namespace string, claims []string) bool
	IsQuotaFull(namespace string, use corev1.ResourceList) bool
}

// caseOf must not outlive the lock.
func (w *Workloads) caseOf(r *replica, s Surroundings) *surge.Case {
	c, namespace := s.Case, r.of.name.Namespace
	c.Pod, c.Deployment, c.Budgets = &r.Pod, r.of.Deployment, w.budgetsOf(r)
	c.Deployment.ExclusiveClaim = s.Room.HasExclusive(namespace, r.of.claims)
	c.Deployment.IsQuotaFull = s.Room.IsQuotaFull(namespace, r.of.use)
	c.Siblings = func(yield func(*surge.Pod) bool) {
		for sibling := range r.of.pods {
			if sibling == r {
				continue
			}
			sibling.forgetPastHold(s)
			if !yield(&sibling.Pod) {
				return
			}
		}
	}
	r.forgetPastHold(s)
	return &c
}

// forgetPastHold keeps a hold that has been handed back for as long as the same drain goes on, so that it is not held twice.
func (r *replica) forgetPastHold(s Surroundings) {
	if r.Hold == nil || r.isStamped {
		return
	}
	if s.Now.Sub(r.asked) > drainPause || s.Now.Sub(r.Hold.Until) > holdAgain || s.NodeOf(r.Node).Marked.After(r.Hold.Since) {
		r.Hold = nil
	} else if r.Hold.IsSurged() {
		r.Hold = &kube.Hold{Since: r.Hold.Since, Until: r.Hold.Until}
	}
}

func (w *Workloads) budgetsOf(r *replica) surge.Budgets {
	budgets := w.budgets[r.of.name.Namespace]
	if len(budgets) == 0 {
		return surge.BudgetsAllow
	}
	kind, selecting, podLabels := surge.BudgetsAllow, 0, labelindex.Parse(r.labels)
	for _, b := range budgets {
		if !b.selector.Matches(podLabels.Set) {
			continue
		}
		selecting++
		if b.neverAllows {
			kind = surge.BudgetNeverAllows
		}
	}
	if selecting > 1 {
		return surge.BudgetsOverlap
	}
	return kind
}

// Evict answers a request to evict the pod, and for a hold says when it ends. Unless it is a dry run, that begins the hold.
func (w *Workloads) Evict(name types.NamespacedName, uid types.UID, isDryRun bool, s Surroundings) (surge.Answer, time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.pods[name]
	if r == nil || uid != "" && uid != r.uid {
		return surge.Pass, time.Time{}
	}
	c := w.caseOf(r, s)
	answer, until := c.Evict(), c.Limit().At
	if isDryRun {
		return answer, until
	}
	r.asked = s.Now
	if answer != surge.Hold || r.isStamped {
		return answer, until
	}
	if r.Hold == nil {
		// Rounded up, so that it never precedes the node's mark.
		since := s.Now.UTC().Add(time.Millisecond).Truncate(time.Millisecond)
		r.Hold = &kube.Hold{Since: since, Until: until.UTC().Truncate(time.Millisecond)}
	}
	select {
	case w.Unstamped <- HeldPod{name, r.uid, r.Node, *r.Hold}:
	default:
	}
	return answer, until
}

// WithHolds names the nodes on which a pod carries a hold.
func (w *Workloads) WithHolds() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.stamped))
}

// Due is the next step for a pod that carries a hold.
type Due struct {
	HeldPod
	Step   surge.Step
	Reason string
	// Limit is when the hold ends, as things stand.
	Limit time.Time
}

// DueOn returns the steps for the node's pods.
func (w *Workloads) DueOn(node string, in func(namespace string) Surroundings) (due []Due) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name := range w.stamped[node] {
		r := w.pods[name]
		c := w.caseOf(r, in(name.Namespace))
		step, reason := c.Next()
		due = append(due, Due{HeldPod{name, r.uid, node, *r.Hold}, step, reason, c.Limit().At})
	}
	return due
}

// WhyUnprotected says why the eviction of such a last pod of the Deployment would not be held; empty if it would.
func (w *Workloads) WhyUnprotected(deployment types.NamespacedName, pod surge.Pod, s Surroundings) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	d := w.deployments[deployment]
	if d == nil || d.seen.IsZero() {
		return "its Deployment is not known"
	}
	return w.caseOf(&replica{Pod: pod, of: d}, s).WhyUnprotected()
}
