package clusterstate

import (
	"maps"
	"strings"
	"sync"
	"time"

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
	// unusualOwners has the pods whose names do not show their Deployment, as when a long name was cut.
	unusualOwners map[types.NamespacedName]*deployment
	refusals      map[types.NamespacedName]refusal
	// stamped has the pods that carry a hold and are not being deleted, by node.
	stamped map[string]map[types.NamespacedName]bool
	budgets map[string]map[string]budget // by namespace and name
}

type deployment struct {
	name types.NamespacedName
	surge.Deployment
	claims []string
	use    QuotaUse
	// pods are in the order of the ends of their names.
	pods []replica
	// seen is zero while only its pods are known.
	seen time.Time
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
	d.Traits = surge.Traits{
		Kind: string(lifecycle.ObjectDeployment), Strategy: kube.StrategyOf(object), NoReadinessProbe: !kube.TellsReadiness(pod),
	}
	d.Replicas, d.MinReady = *object.Spec.Replicas, time.Duration(object.Spec.MinReadySeconds)*time.Second
	d.claims, d.use, d.seen = kube.ClaimsOf(pod), quotaUseOf(pod), c.Seen
}

func (w *Workloads) dropDeployment(d *deployment) {
	*d = deployment{name: d.name, pods: d.pods}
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
	if d := w.deployments[name]; d != nil {
		d.QuotaRefused = c.Seen
	}
}

func (w *Workloads) dropUnlisted(list lifecycle.CompleteList) {
	switch list.Of {
	case lifecycle.ObjectPod:
		w.dropPodsUnseenSince(list.Began)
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
