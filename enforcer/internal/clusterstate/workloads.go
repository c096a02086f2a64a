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

	"github.com/nodeobit/nodeobit/internal/tight"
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
	// unusualOwners has the pods whose names do not show their Deployment, as when a long name was cut.
	unusualOwners map[types.NamespacedName]*deployment
	refusals      map[types.NamespacedName]refusal
	// stamped has the pods that carry a hold and are not being deleted, by node.
	stamped map[string]map[types.NamespacedName]bool
	budgets map[string]map[string]budget // by namespace and name
	// quotaRefused is when a quota last refused a Deployment a pod.
	quotaRefused map[types.NamespacedName]time.Time

	templates tight.Table[template]
	nodes     tight.Table[string]
}

type deployment struct {
	name     types.NamespacedName
	spec     unique.Handle[spec]
	replicas int32
	// pods are in the order of the ends of their names.
	pods []replica
	// seen is in Unix microseconds. It is zero while only its pods are known.
	seen int64
}

// spec is what many Deployments have alike.
type spec struct {
	surge.Traits
	minReady time.Duration
	// claims are separated by spaces.
	claims string
	use    QuotaUse
}

func (d *deployment) specOrNone() spec {
	if d.seen == 0 {
		return spec{}
	}
	return d.spec.Value()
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
		unusualOwners: map[types.NamespacedName]*deployment{}, refusals: map[types.NamespacedName]refusal{},
		stamped: map[string]map[types.NamespacedName]bool{}, budgets: map[string]map[string]budget{},
		quotaRefused: map[types.NamespacedName]time.Time{},
	}
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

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
		w.deployments[name] = &deployment{name: name}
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
	traits := surge.Traits{
		Kind: string(lifecycle.ObjectDeployment), Strategy: kube.StrategyOf(object), NoReadinessProbe: !kube.TellsReadiness(pod),
	}
	minReady := time.Duration(object.Spec.MinReadySeconds) * time.Second
	d.spec = unique.Make(spec{traits, minReady, strings.Join(kube.ClaimsOf(pod), " "), quotaUseOf(pod)})
	d.replicas, d.seen = *object.Spec.Replicas, c.Seen.UnixMicro()
}

func (w *Workloads) dropDeployment(d *deployment) {
	*d = deployment{name: d.name, pods: d.pods}
	delete(w.quotaRefused, d.name)
	if len(d.pods) == 0 {
		delete(w.deployments, d.name)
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
	if w.deployments[name] != nil {
		w.quotaRefused[name] = c.Seen
	}
}

func (w *Workloads) dropUnlisted(list lifecycle.CompleteList) {
	switch list.Of {
	case lifecycle.ObjectPod:
		w.dropPodsUnseenSince(list.Began)
	case lifecycle.ObjectDeployment:
		for _, d := range w.deployments {
			if d.seen < list.Began.UnixMicro() {
				w.dropDeployment(d)
			}
		}
	case lifecycle.ObjectBudget:
		for namespace := range w.budgets {
			w.dropBudgets(namespace, func(_ string, b budget) bool { return b.seen.Before(list.Began) })
		}
	}
}
