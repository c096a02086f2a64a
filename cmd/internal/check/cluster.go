package check

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Cluster is the latest state of each object that it was given.
type Cluster struct {
	now     time.Time
	listed  map[string]bool // by kind
	nodes   latest[*corev1.Node]
	claims  latest[*kube.NodeClaim]
	pods    latest[*pod]
	budgets latest[*policyv1.PodDisruptionBudget]
	blocked latest[*corev1.Event]
	// deployments have no pod template.
	deployments latest[*appsv1.Deployment]
	setting
}

// NewCluster returns a cluster of which nothing is known.
func NewCluster() *Cluster {
	return &Cluster{listed: map[string]bool{}, setting: newSetting()}
}

// Add takes in an object of a list, a dump or a recording. A bookmark says that its kind was listed.
func (c *Cluster) Add(change kube.Change) {
	c.now = lifecycle.Latest(c.now, change.Seen)
	c.listed[kube.KindOf(change.Object).Kind] = true
	if change.Type == watch.Bookmark {
		c.endList(change)
	}
	if change.Object.GetName() == "" {
		return
	}
	switch o := change.Object.(type) {
	case *corev1.Node:
		c.nodes.put(change, &corev1.Node{ObjectMeta: o.ObjectMeta, Spec: o.Spec})
	case *kube.NodeClaim:
		c.claims.put(change, o)
	case *kube.NodePool:
		c.pools[o.Name] = new(o.Model())
		if change.Type == watch.Deleted {
			delete(c.pools, o.Name)
		}
	case *corev1.Pod:
		c.pods.put(change, podOf(o, change.Seen))
	case *policyv1.PodDisruptionBudget:
		c.budgets.put(change, o)
	case *appsv1.Deployment:
		spec := appsv1.DeploymentSpec{Replicas: o.Spec.Replicas, Strategy: o.Spec.Strategy}
		c.deployments.put(change, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}, Spec: spec})
	case *corev1.Event:
		if o.Reason == kube.BlockedReason {
			c.blocked.put(change, o)
		}
	}
}

// AsOf sets the time of the checks, for files: the latest stamp in them could be a stray one.
func (c *Cluster) AsOf(now time.Time) { c.now = now }

// endList drops what a recording's later list lacked.
func (c *Cluster) endList(bookmark kube.Change) {
	o, _ := kube.Translator{}.Translate(bookmark) // a bookmark has no error
	if o.List == nil {
		return
	}
	switch o.List.Of {
	case lifecycle.ObjectNode:
		c.nodes.dropBefore(o.List.Began)
	case lifecycle.ObjectClaim:
		c.claims.dropBefore(o.List.Began)
	case lifecycle.ObjectPod:
		c.pods.dropBefore(o.List.Began)
	case lifecycle.ObjectBudget:
		c.budgets.dropBefore(o.List.Began)
	}
}

// latest has each object's newest state, whatever the order of arrival.
type latest[T any] struct {
	states map[types.NamespacedName]state[T]
	// listed is when the last complete list began. What was last seen before it is gone.
	listed time.Time
}

type state[T any] struct {
	value T
	seen  time.Time
	gone  bool
}

func (l *latest[T]) put(change kube.Change, value T) {
	if l.states == nil {
		l.states = map[types.NamespacedName]state[T]{}
	}
	key := types.NamespacedName{Namespace: change.Object.GetNamespace(), Name: change.Object.GetName()}
	if !change.Seen.Before(l.states[key].seen) {
		l.states[key] = state[T]{value, change.Seen, change.Type == watch.Deleted}
	}
}

func (l *latest[T]) dropBefore(began time.Time) { l.listed = lifecycle.Latest(l.listed, began) }

// get returns the zero value for an object that does not exist.
func (l *latest[T]) get(namespace, name string) (value T) {
	if s := l.states[types.NamespacedName{Namespace: namespace, Name: name}]; !s.gone && !s.seen.Before(l.listed) {
		return s.value
	}
	return value
}

// present returns the objects that exist, in name order.
func (l *latest[T]) present() []T {
	keys := make([]types.NamespacedName, 0, len(l.states))
	for key, s := range l.states {
		if !s.gone && !s.seen.Before(l.listed) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	values := make([]T, len(keys))
	for i, key := range keys {
		values[i] = l.states[key].value
	}
	return values
}
