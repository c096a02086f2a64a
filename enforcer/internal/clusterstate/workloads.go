package clusterstate

import (
	"maps"
	"strings"
	"sync"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// waitingStamps is a few seconds of the largest rotation's refusals. One that finds no room comes again with the next eviction.
const waitingStamps = 1024

// Workloads has every Deployment with its pods, and every budget: what surge answers from. It is safe for concurrent use.
type Workloads struct {
	// Unstamped has the pods whose evictions this replica has refused, and that do not show it yet.
	Unstamped chan HeldPod

	mu          sync.Mutex
	deployments map[types.NamespacedName]*deployment
	pods        map[types.NamespacedName]*replica
	// stamped has the pods that carry a hold and are not being deleted, by node.
	stamped map[string]map[types.NamespacedName]bool
	budgets map[string]map[string]budget // by namespace and name
}

type deployment struct {
	name types.NamespacedName
	surge.Deployment
	claims []string
	use    corev1.ResourceList
	pods   map[*replica]struct{}
	// seen is zero while only its pods are known.
	seen time.Time
}

type replica struct {
	surge.Pod
	uid    types.UID
	labels string
	of     *deployment
	// isStamped is true if its Hold is on the pod, and not only in this replica's memory.
	isStamped bool
	// asked is when this replica was last asked to evict it.
	asked, seen time.Time
}

type budget struct {
	selector    labels.Selector
	neverAllows bool
	seen        time.Time
}

// NewWorkloads returns one that has seen nothing.
func NewWorkloads() *Workloads {
	return &Workloads{
		Unstamped: make(chan HeldPod, waitingStamps), deployments: map[types.NamespacedName]*deployment{},
		pods: map[types.NamespacedName]*replica{}, stamped: map[string]map[types.NamespacedName]bool{},
		budgets: map[string]map[string]budget{},
	}
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// shared lets the many pods that have the same text keep one copy of it.
func shared(text string) string { return unique.Make(text).Value() }

func (w *Workloads) see(c kube.Change, o lifecycle.Observation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if o.List != nil {
		w.dropUnlisted(*o.List)
		return
	}
	switch object := c.Object.(type) {
	case *corev1.Pod:
		w.seePod(c, object, o)
	case *appsv1.Deployment:
		w.seeDeployment(c, object)
	case *policyv1.PodDisruptionBudget:
		w.seeBudget(c, object)
	case *corev1.Event:
		w.seeComplaint(c, o.Complaint)
	}
}

func (w *Workloads) deployment(name types.NamespacedName) *deployment {
	if w.deployments[name] == nil {
		w.deployments[name] = &deployment{name: name, pods: map[*replica]struct{}{}}
	}
	return w.deployments[name]
}

func (w *Workloads) seeDeployment(c kube.Change, object *appsv1.Deployment) {
	d := w.deployment(nameOf(object))
	if c.Type == watch.Deleted || object.DeletionTimestamp != nil || object.Spec.Replicas == nil {
		w.dropDeployment(d)
		return
	}
	pod := &object.Spec.Template.Spec
	d.Traits = surge.Traits{
		Kind: string(lifecycle.ObjectDeployment), Strategy: kube.StrategyOf(object), NoReadinessProbe: !kube.TellsReadiness(pod),
	}
	d.Replicas, d.MinReady = *object.Spec.Replicas, time.Duration(object.Spec.MinReadySeconds)*time.Second
	d.claims, d.use, d.seen = kube.ClaimsOf(pod), kube.QuotaUse(pod), c.Seen
}

func (w *Workloads) dropDeployment(d *deployment) {
	*d = deployment{name: d.name, pods: d.pods}
	if len(d.pods) == 0 {
		delete(w.deployments, d.name)
	}
}

func (w *Workloads) seePod(c kube.Change, object *corev1.Pod, o lifecycle.Observation) {
	name := nameOf(object)
	old := w.pods[name]
	w.dropPod(name)
	if old == nil || old.uid != object.UID {
		old = &replica{}
	}
	pod := o.Pod
	if pod == nil { // it has no node yet
		pod = &lifecycle.Pod{Profile: kube.ProfileOf(object, c.Seen)}
	}
	hold, isStamped := kube.HoldOf(object)
	owner := types.NamespacedName{Namespace: object.Namespace}
	if pod.OwnerKind == string(lifecycle.ObjectDeployment) {
		owner.Name = pod.Owner
	}
	if c.Type == watch.Deleted || !isStamped && (owner.Name == "" || kube.HasEnded(object)) {
		return
	}
	r := &replica{
		Pod: surge.Pod{
			Name: object.Name, Node: shared(object.Spec.NodeName), Revision: shared(object.Labels[appsv1.DefaultDeploymentUniqueLabelKey]),
			Created: object.CreationTimestamp.Time, Grace: pod.GracePeriod(), OptedOut: pod.OptedOut, Hold: old.Hold,
		},
		uid: object.UID, labels: shared(pod.Labels), of: w.deployment(owner), isStamped: isStamped, asked: old.asked, seen: c.Seen,
	}
	if isStamped {
		r.Hold = &hold
	}
	if !pod.ReadySince.IsZero() && object.DeletionTimestamp == nil {
		r.ReadySince = readySince(c, old.ReadySince, pod.ReadySince)
	}
	w.pods[name], r.of.pods[r] = r, struct{}{}
	if isStamped && object.DeletionTimestamp == nil {
		if w.stamped[r.Node] == nil {
			w.stamped[r.Node] = map[types.NamespacedName]bool{}
		}
		w.stamped[r.Node][name] = true
	}
}

// readySince goes by our own clock, unless only a list has shown the pod Ready.
func readySince(c kube.Change, known, stamp time.Time) time.Time {
	switch {
	case !known.IsZero():
		return known
	case c.Type == watch.Added && stamp.Before(c.Seen):
		return stamp
	}
	return c.Seen
}

func (w *Workloads) dropPod(name types.NamespacedName) {
	r := w.pods[name]
	if r == nil {
		return
	}
	delete(w.pods, name)
	delete(r.of.pods, r)
	if r.of.seen.IsZero() {
		w.dropDeployment(r.of)
	}
	delete(w.stamped[r.Node], name)
	if len(w.stamped[r.Node]) == 0 {
		delete(w.stamped, r.Node)
	}
}

func (w *Workloads) seeBudget(c kube.Change, object *policyv1.PodDisruptionBudget) {
	selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
	if c.Type == watch.Deleted || err != nil {
		w.dropBudgets(object.Namespace, func(name string, _ budget) bool { return name == object.Name })
		return
	}
	if w.budgets[object.Namespace] == nil {
		w.budgets[object.Namespace] = map[string]budget{}
	}
	w.budgets[object.Namespace][object.Name] = budget{selector, kube.NeverAllows(object), c.Seen}
}

func (w *Workloads) dropBudgets(namespace string, match func(string, budget) bool) {
	maps.DeleteFunc(w.budgets[namespace], match)
	if len(w.budgets[namespace]) == 0 {
		delete(w.budgets, namespace)
	}
}

// seeComplaint learns of the quotas that only the API server can work out, such as those with scopes.
func (w *Workloads) seeComplaint(c kube.Change, complaint *lifecycle.Complaint) {
	isNew := complaint != nil && c.Type != watch.Deleted && c.Seen.Sub(complaint.At) < time.Minute
	if !isNew || complaint.Obstacle.Reason != lifecycle.QuotaFull || complaint.About.Kind != "ReplicaSet" {
		return
	}
	replicaSet := complaint.About.Name
	name := types.NamespacedName{Namespace: complaint.About.Namespace, Name: replicaSet[:max(strings.LastIndex(replicaSet, "-"), 0)]}
	if d := w.deployments[name]; d != nil {
		d.QuotaRefused = c.Seen
	}
}

func (w *Workloads) dropUnlisted(list lifecycle.CompleteList) {
	switch list.Of {
	case lifecycle.ObjectPod:
		for name, r := range w.pods {
			if r.seen.Before(list.Began) {
				w.dropPod(name)
			}
		}
	case lifecycle.ObjectDeployment:
		for _, d := range w.deployments {
			if d.seen.Before(list.Began) {
				w.dropDeployment(d)
			}
		}
	case lifecycle.ObjectBudget:
		for namespace := range w.budgets {
			w.dropBudgets(namespace, func(_ string, b budget) bool { return b.seen.Before(list.Began) })
		}
	}
}
