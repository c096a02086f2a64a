package clusterstate

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Keeper is a keeper pod that is not being deleted.
type Keeper struct {
	Namespace, Name, Node string
	UID                   types.UID
	// Ended is why it no longer makes Karpenter wait; empty while it does.
	Ended string

	seen time.Time
}

// KeeperOf describes a keeper pod.
func KeeperOf(pod *corev1.Pod) Keeper {
	k := Keeper{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, UID: pod.UID}
	if kube.HasEnded(pod) {
		k.Ended = "its container exited"
	}
	if k.Ended != "" && pod.Status.Reason != "" {
		k.Ended = "the kubelet ended it: " + pod.Status.Reason
	}
	return k
}

func (x *Index) seeKeeper(c kube.Change, pod *corev1.Pod) {
	if !kube.IsKeeper(pod) {
		return
	}
	k, action := KeeperOf(pod), pod.Labels[kube.KeeperLabel]
	k.seen = c.Seen
	if x.keepers[action] == nil {
		x.keepers[action] = map[string]Keeper{}
	}
	x.keepers[action][k.Node] = k
	if c.Type == watch.Deleted || pod.DeletionTimestamp != nil {
		delete(x.keepers[action], k.Node)
	}
}

func (x *Index) dropKeepers(before time.Time) {
	for _, byNode := range x.keepers {
		maps.DeleteFunc(byNode, func(_ string, k Keeper) bool { return k.seen.Before(before) })
	}
}

// Keepers returns the action's keeper pods by their nodes.
func (x *Index) Keepers(action string) map[string]Keeper {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return maps.Clone(x.keepers[action])
}

// Keeper returns the action's keeper pod on that node.
func (x *Index) Keeper(action, node string) (Keeper, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	k, found := x.keepers[action][node]
	return k, found
}
