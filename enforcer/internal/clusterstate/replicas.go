package clusterstate

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/podkey"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// replica is a Deployment's pod in 56 bytes with no pointer. Its times are in Unix microseconds.
type replica struct {
	tail                      podkey.Tail
	template                  tight.Ref[template]
	node                      tight.Ref[string]
	created, readySince, seen int64
}

// template is what the pods of one ReplicaSet share.
type template struct {
	stem             podkey.Stem
	revision, labels string
	grace            time.Duration
	optedOut         bool
}

// refusal is what is known of a pod whose eviction this replica or another has refused.
type refusal struct {
	// hold is nil if it was only asked to try again, or if the hold is forgotten.
	hold *kube.Hold
	// isStamped is true if the hold is on the pod, and not only in this replica's memory.
	isStamped bool
	// asked is when this replica was last asked to evict it.
	asked time.Time
}

func (w *Workloads) nameAndUID(r *replica) (string, types.UID) {
	name, uid := w.templates.At(r.template).stem.Join(r.tail)
	return name, types.UID(uid)
}

// unpack leaves out the hold.
func (w *Workloads) unpack(r *replica) surge.Pod {
	t := w.templates.At(r.template)
	return surge.Pod{
		Name: t.stem.Name(r.tail), Node: *w.nodes.At(r.node), Revision: t.revision, Grace: t.grace, OptedOut: t.optedOut,
		Created: time.UnixMicro(r.created), ReadySince: time.UnixMicro(r.readySince),
	}
}

// search returns where the Deployment's pod of that name is, or would be.
func (w *Workloads) search(d *deployment, name string) (int, bool) {
	stem, tail := podkey.Split(name, "")
	i, _ := slices.BinarySearchFunc(d.pods, tail, func(r replica, tail podkey.Tail) int { return r.tail.CompareNames(tail) })
	for ; i < len(d.pods) && d.pods[i].tail.CompareNames(tail) == 0; i++ {
		if w.templates.At(d.pods[i].template).stem.SameName(stem) {
			return i, true
		}
	}
	return i, false
}

// usualOwner is the Deployment that the pod's name shows: web for web-7d5bc796c-xr9jz.
func usualOwner(pod types.NamespacedName) types.NamespacedName {
	for range 2 {
		pod.Name = pod.Name[:max(strings.LastIndexByte(pod.Name, '-'), 0)]
	}
	return pod
}

// find returns nil for a pod that is not known. The replica lasts until the next change.
func (w *Workloads) find(pod types.NamespacedName) (*deployment, *replica) {
	d := w.unusualOwners[pod]
	if d == nil {
		d = w.deployments[usualOwner(pod)]
	}
	if d != nil {
		if i, found := w.search(d, pod.Name); found {
			return d, &d.pods[i]
		}
	}
	return nil, nil
}

func (w *Workloads) seePod(c kube.Change, object *corev1.Pod, o lifecycle.Observation) {
	name := nameOf(object)
	var wasReady time.Time
	var refused refusal
	if _, old := w.find(name); old != nil {
		if _, uid := w.nameAndUID(old); uid == object.UID {
			wasReady, refused = time.UnixMicro(old.readySince), w.refusals[name]
		}
		w.dropPod(name)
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
	var ready time.Time
	if !pod.ReadySince.IsZero() && object.DeletionTimestamp == nil {
		ready = readySince(c, wasReady, pod.ReadySince)
	}
	stem, tail := podkey.Split(object.Name, string(object.UID))
	w.addPod(name, owner, replica{
		tail: tail, node: w.nodes.Add(object.Spec.NodeName),
		template: w.templates.Add(template{
			stem, object.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels, pod.GracePeriod(), pod.OptedOut,
		}),
		created: object.CreationTimestamp.UnixMicro(), readySince: ready.UnixMicro(), seen: c.Seen.UnixMicro(),
	})
	if refused.isStamped = isStamped; isStamped {
		refused.hold = new(hold)
	}
	if refused != (refusal{}) {
		w.refusals[name] = refused
	}
	if node := object.Spec.NodeName; isStamped && object.DeletionTimestamp == nil {
		if w.stamped[node] == nil {
			w.stamped[node] = map[types.NamespacedName]bool{}
		}
		w.stamped[node][name] = true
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

func (w *Workloads) addPod(name, owner types.NamespacedName, r replica) {
	d := w.deployment(owner)
	i, _ := w.search(d, name.Name)
	if d.pods = tight.Insert(d.pods, i, r); owner != usualOwner(name) {
		w.unusualOwners[name] = d
	}
}

func (w *Workloads) dropPod(name types.NamespacedName) {
	d, r := w.find(name)
	i, _ := w.search(d, name.Name)
	node := *w.nodes.At(r.node)
	w.nodes.Drop(r.node)
	w.templates.Drop(r.template)
	if d.pods = slices.Delete(d.pods, i, i+1); d.seen == 0 {
		w.dropDeployment(d)
	}
	delete(w.unusualOwners, name)
	delete(w.refusals, name)
	delete(w.stamped[node], name)
	if len(w.stamped[node]) == 0 {
		delete(w.stamped, node)
	}
}

func (w *Workloads) dropPodsUnseenSince(at time.Time) {
	var unseen []types.NamespacedName
	for _, d := range w.deployments {
		for i := range d.pods {
			if d.pods[i].seen < at.UnixMicro() {
				name, _ := w.nameAndUID(&d.pods[i])
				unseen = append(unseen, types.NamespacedName{Namespace: d.name.Namespace, Name: name})
			}
		}
	}
	for _, name := range unseen {
		w.dropPod(name)
	}
}
