package clusterstate

import (
	"maps"
	"slices"
	"strings"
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
	IsQuotaFull(namespace string, use QuotaUse) bool
}

// caseOf must not outlive the lock.
func (w *Workloads) caseOf(d *deployment, pod surge.Pod, podLabels string, s Surroundings) *surge.Case {
	c, namespace := s.Case, d.name.Namespace
	pod.Hold = w.holdOf(namespace, &pod, s)
	c.Pod, c.Budgets = &pod, w.budgetsOf(namespace, podLabels)
	spec := d.specOrNone()
	c.Deployment = surge.Deployment{Traits: spec.Traits, Replicas: d.replicas, MinReady: spec.minReady, QuotaRefused: w.quotaRefused[d.name]}
	c.Deployment.ExclusiveClaim = s.Room.HasExclusive(namespace, strings.Fields(spec.claims))
	c.Deployment.IsQuotaFull = s.Room.IsQuotaFull(namespace, spec.use)
	c.Siblings = func(yield func(*surge.Pod) bool) {
		var sibling surge.Pod
		for i := range d.pods {
			sibling = w.unpack(&d.pods[i])
			sibling.Hold = w.holdOf(namespace, &sibling, s)
			if sibling.Name != pod.Name && !yield(&sibling) {
				return
			}
		}
	}
	return &c
}

// holdOf keeps a hold that has been handed back for as long as the same drain goes on, so that the pod is not held twice.
func (w *Workloads) holdOf(namespace string, pod *surge.Pod, s Surroundings) *kube.Hold {
	name := types.NamespacedName{Namespace: namespace, Name: pod.Name}
	r := w.refusals[name]
	if r.hold == nil || r.isStamped {
		return r.hold
	}
	if s.Now.Sub(r.asked) > drainPause || s.Now.Sub(r.hold.Until) > holdAgain || s.NodeOf(pod.Node).Marked.After(r.hold.Since) {
		r.hold = nil
	} else if r.hold.IsSurged() {
		r.hold = &kube.Hold{Since: r.hold.Since, Until: r.hold.Until}
	}
	w.refusals[name] = r
	return r.hold
}

func (w *Workloads) budgetsOf(namespace, podLabels string) surge.Budgets {
	budgets := w.budgets[namespace]
	if len(budgets) == 0 {
		return surge.BudgetsAllow
	}
	kind, selecting := surge.BudgetsAllow, 0
	for _, b := range budgets {
		if !b.selector.Matches(labelindex.Labels(podLabels)) {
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
	d, r := w.find(name)
	if r == nil {
		return surge.Pass, time.Time{}
	}
	_, known := w.nameAndUID(r)
	if uid != "" && uid != known {
		return surge.Pass, time.Time{}
	}
	c := w.caseOf(d, w.unpack(r), w.templates.At(r.template).labels, s)
	answer, until := c.Evict(), c.Limit().At
	refused, wasRefused := w.refusals[name]
	if isDryRun || !wasRefused && answer != surge.Hold && answer != surge.Retry {
		return answer, until
	}
	refused.asked = s.Now
	if answer == surge.Hold && !refused.isStamped {
		if refused.hold == nil {
			// Rounded up, so that it never precedes the node's mark.
			since := s.Now.UTC().Add(time.Millisecond).Truncate(time.Millisecond)
			refused.hold = &kube.Hold{Since: since, Until: until.UTC().Truncate(time.Millisecond)}
		}
		select {
		case w.Unstamped <- HeldPod{name, known, c.Pod.Node, *refused.hold}:
		default:
		}
	}
	w.refusals[name] = refused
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

// DueOn returns the steps for the node's pods. It takes the lock for one at a time, so that no eviction waits for them all.
func (w *Workloads) DueOn(node string, in func(namespace string) Surroundings) (all []Due) {
	w.mu.Lock()
	names := slices.Collect(maps.Keys(w.stamped[node]))
	w.mu.Unlock()
	for _, name := range names {
		if due, isHeld := w.dueFor(node, name, in(name.Namespace)); isHeld && due.Step != surge.Wait {
			all = append(all, due)
		}
	}
	return all
}

func (w *Workloads) dueFor(node string, name types.NamespacedName, s Surroundings) (Due, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stamped[node][name] {
		return Due{}, false
	}
	d, r := w.find(name)
	_, uid := w.nameAndUID(r)
	c := w.caseOf(d, w.unpack(r), w.templates.At(r.template).labels, s)
	step, reason := c.Next()
	return Due{HeldPod{name, uid, node, *c.Pod.Hold}, step, reason, c.Limit().At}, true
}

// WhyUnprotected says why the eviction of such a last pod of the Deployment would not be held; empty if it would.
func (w *Workloads) WhyUnprotected(deployment types.NamespacedName, pod surge.Pod, s Surroundings) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	d := w.deployments[deployment]
	if d == nil || d.seen == 0 {
		return "its Deployment is not known"
	}
	return w.caseOf(d, pod, "", s).WhyUnprotected()
}
