// Package clusterstate keeps the little present state that the actions need and no disruption holds: which
// nodes are in scope, which carry our marks, what is unregistered, ownerless or gated, and which pods serve.
//
// It only says where to look. An action reads the objects again before it writes.
package clusterstate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const (
	// goneMemory is how long the scope of a Node that is gone is remembered, for what it leaves behind.
	goneMemory      = 5 * time.Minute
	registeredLabel = "karpenter.sh/registered"
)

// Node is a Node as it was last seen.
type Node struct {
	Name, ProviderID string
	UID              types.UID
	// Excluded says why actions must leave it alone; empty if they need not.
	Excluded   string
	Registered bool
	// Down is true while its kubelet is silent or says that it is shutting down.
	Down  bool
	Ready bool
	// Marked is since when it has been seen tainted by a disruptor, cordoned or being deleted; zero if it is not.
	Marked       time.Time
	CapacityType string
	// ByKarpenter is true if Karpenter is the one that will terminate it.
	ByKarpenter bool
	// Labelled is when drain-tolerating labelled it as leaving.
	Labelled time.Time
	// Rebooted is when its boot ID was last seen to change.
	Rebooted time.Time
	// Draining is when drain-first marked it, and Announced the message of announce's condition.
	Draining  time.Time
	Announced string

	bootID     string
	seen, gone time.Time
}

// Claim is a NodeClaim that has an instance, is not registered and is not being deleted.
type Claim struct {
	Name    string
	Created time.Time

	seen time.Time
}

// Lease is a node Lease with no owner.
type Lease struct {
	Version            string
	Unchanged, Renewed time.Time
	Duration           time.Duration

	seen time.Time
}

// Pod is a pod that has our scheduling gate.
type Pod struct {
	Namespace, Name, Node, Version string
	UID                            types.UID
	Created, FirstSeen             time.Time

	seen time.Time
}

// Index is safe for concurrent use.
type Index struct {
	Scope Scope
	// Workloads and Owners are nil unless an action needs them.
	Workloads *Workloads
	Owners    *Owners

	mu     sync.RWMutex
	nodes  map[string]Node
	claims map[string]Claim // by provider ID
	leases map[string]Lease
	pods   map[types.UID]Pod
	// keepers are by the action that made them, and then by node.
	keepers map[string]map[string]Keeper
}

// New returns an index that has seen nothing.
func New(scope Scope) *Index {
	return &Index{
		Scope: scope, nodes: map[string]Node{}, claims: map[string]Claim{}, leases: map[string]Lease{}, pods: map[types.UID]Pod{},
		keepers: map[string]map[string]Keeper{},
	}
}

// See takes a change, and what the model made of it.
func (x *Index) See(c kube.Change, o lifecycle.Observation) {
	if x.Workloads != nil {
		x.Workloads.see(c, o)
	}
	if x.Owners != nil {
		x.Owners.see(c, o)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if o.List != nil {
		x.dropUnlisted(*o.List, c.Seen)
		return
	}
	switch object := c.Object.(type) {
	case *corev1.Node:
		x.seeNode(c, object, o)
	case *kube.NodeClaim:
		x.seeClaim(c, object)
	case *coordinationv1.Lease:
		x.seeLease(c, object)
	case *corev1.Pod:
		x.seePod(c, object)
		x.seeKeeper(c, object)
	}
}

func (x *Index) seeNode(c kube.Change, object *corev1.Node, o lifecycle.Observation) {
	ready := kube.ConditionOf(object, corev1.NodeReady)
	n := Node{
		Name: object.Name, ProviderID: object.Spec.ProviderID, UID: object.UID, Excluded: x.Scope.Excludes(object),
		Registered: object.Labels[registeredLabel] == "true", Down: ready.Status == corev1.ConditionUnknown || kube.AnnouncesShutdown(ready),
		Announced: kube.ConditionOf(object, kube.AnnounceCondition).Message, bootID: object.Status.NodeInfo.BootID, seen: c.Seen,
		Ready: ready.Status == corev1.ConditionTrue, CapacityType: o.Traits.CapacityType, Labelled: LabelledAt(object),
		ByKarpenter: slices.Contains(object.Finalizers, disruptor.KarpenterFinalizer),
	}
	if isMarked(object, o) {
		n.Marked = c.Seen
	}
	if mark, marked := object.Annotations[kube.DrainFirstAnnotation]; marked {
		n.Draining, _ = time.Parse(time.RFC3339, mark)
		n.Draining = lifecycle.Latest(n.Draining, time.Unix(0, 0)) // a mangled mark is still a mark
	}
	if old := x.nodes[n.Name]; old.UID == n.UID {
		if n.Rebooted = old.Rebooted; old.bootID != n.bootID {
			n.Rebooted = c.Seen
		}
		if !n.Marked.IsZero() {
			n.Marked = cmp.Or(old.Marked, n.Marked)
		}
	}
	if c.Type == watch.Deleted {
		n.gone = c.Seen
	}
	x.nodes[n.Name] = n
}

// IsMarked reports whether the Node is tainted by a built-in disruptor, cordoned or being deleted.
func IsMarked(node *corev1.Node) bool {
	o, _ := kube.Translator{Disruptors: disruptor.BuiltIn()}.Translate(kube.Change{Type: watch.Modified, Object: node, Seen: time.Now()})
	return isMarked(node, o)
}

func isMarked(node *corev1.Node, o lifecycle.Observation) bool {
	return node.Spec.Unschedulable || slices.ContainsFunc(o.Facts, func(f lifecycle.Fact) bool {
		return !f.Off && (f.Kind == lifecycle.Tainted || f.Kind == lifecycle.Cordoned || f.Kind == lifecycle.NodeDeleted)
	})
}

// LabelledAt is when drain-tolerating labelled the Node; zero if it has not. A mangled label is still a label.
func LabelledAt(node *corev1.Node) time.Time {
	value, labelled := node.Labels[kube.LeavingLabel]
	if !labelled {
		return time.Time{}
	}
	seconds, _ := strconv.ParseUint(value, 10, 32)
	return time.Unix(int64(seconds), 0)
}

// Unregistered reports whether Karpenter's registration timeout is running for the NodeClaim's instance.
func Unregistered(claim *kube.NodeClaim) bool {
	return claim.Status.ProviderID != "" && claim.DeletionTimestamp == nil &&
		!meta.IsStatusConditionTrue(claim.Status.Conditions, "Registered")
}

func (x *Index) seeClaim(c kube.Change, object *kube.NodeClaim) {
	id := object.Status.ProviderID
	if c.Type != watch.Deleted && Unregistered(object) {
		x.claims[id] = Claim{object.Name, object.CreationTimestamp.Time, c.Seen}
	} else if x.claims[id].Name == object.Name {
		delete(x.claims, id)
	}
}

func (x *Index) seeLease(c kube.Change, object *coordinationv1.Lease) {
	if c.Type == watch.Deleted || len(object.OwnerReferences) > 0 {
		delete(x.leases, object.Name)
		return
	}
	l := x.leases[object.Name]
	if l.Version != object.ResourceVersion {
		l = Lease{Version: object.ResourceVersion, Unchanged: c.Seen, Renewed: object.CreationTimestamp.Time}
	}
	if renewed := object.Spec.RenewTime; renewed != nil {
		l.Renewed = renewed.Time
	}
	if seconds := object.Spec.LeaseDurationSeconds; seconds != nil {
		l.Duration = time.Duration(*seconds) * time.Second
	}
	l.seen = c.Seen
	x.leases[object.Name] = l
}

// Held describes the pod if it has our gate.
func Held(pod *corev1.Pod) (Pod, bool) {
	if !slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: kube.HoldGate}) {
		return Pod{}, false
	}
	return Pod{
		Namespace: pod.Namespace, Name: pod.Name, Node: kube.NodeOf(pod), Version: pod.ResourceVersion, UID: pod.UID, Created: pod.CreationTimestamp.UTC(),
	}, true
}

func (x *Index) seePod(c kube.Change, object *corev1.Pod) {
	p, held := Held(object)
	if !held || c.Type == watch.Deleted {
		delete(x.pods, object.UID)
		return
	}
	p.FirstSeen, p.seen = lifecycle.Earliest(x.pods[p.UID].FirstSeen, c.Seen), c.Seen
	x.pods[p.UID] = p
}

// dropUnlisted drops whatever a complete list lacked.
func (x *Index) dropUnlisted(c lifecycle.CompleteList, at time.Time) {
	switch c.Of {
	case lifecycle.ObjectNode:
		for name, n := range x.nodes {
			if n.gone.IsZero() && n.seen.Before(c.Began) {
				n.gone = at
				x.nodes[name] = n
			}
		}
	case lifecycle.ObjectClaim:
		maps.DeleteFunc(x.claims, func(_ string, claim Claim) bool { return claim.seen.Before(c.Began) })
	case lifecycle.ObjectLease:
		maps.DeleteFunc(x.leases, func(_ string, l Lease) bool { return l.seen.Before(c.Began) })
	case lifecycle.ObjectPod:
		maps.DeleteFunc(x.pods, func(_ types.UID, p Pod) bool { return p.seen.Before(c.Began) })
		x.dropKeepers(c.Began)
	}
}

// Prune forgets the Nodes that are long gone and left no Lease.
func (x *Index) Prune(now time.Time) {
	x.mu.Lock()
	defer x.mu.Unlock()
	maps.DeleteFunc(x.nodes, func(name string, n Node) bool {
		_, leaked := x.leases[name]
		return !n.gone.IsZero() && now.Sub(n.gone) > goneMemory && !leaked
	})
	x.nodes, x.claims, x.leases = tight.Map(x.nodes), tight.Map(x.claims), tight.Map(x.leases)
}
