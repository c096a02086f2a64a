package action

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// Each of surge's writes is one patch of one pod. So a kill at any moment leaves a pod whose annotation tells its whole state.

// podChange is a patch in the making.
type podChange struct {
	pod  *corev1.Pod
	hold kube.Hold
	// annotations and owners are what to change, beside the hold.
	annotations fields
	owners      []any
	// isOver removes the hold.
	isOver bool
}

// changePod returns a write that lets edit change the pod as it is now, if it still has that hold. Edit reports whether to go on.
func (e Env) changePod(held clusterstate.HeldPod, what string, edit func(context.Context, *podChange) (bool, error)) write.Write {
	return write.Write{
		Action: rules.Surge, About: lifecycle.Subject{Node: held.Node}, What: what, Occasion: held.Hold.Since.String(),
		Confirm: func(ctx context.Context) (write.Request, error) {
			pod, err := e.pod(ctx, held.Namespace, held.Name, held.UID)
			if pod == nil {
				return nil, err
			}
			hold, isStamped := kube.HoldOf(pod)
			if !isStamped || !hold.Since.Equal(held.Hold.Since) {
				return nil, nil
			}
			change := &podChange{pod: pod, hold: hold, annotations: fields{}}
			if isDue, err := edit(ctx, change); !isDue {
				return nil, err
			}
			return e.send(change), nil
		},
	}
}

func (e Env) send(c *podChange) write.Request {
	c.annotations[kube.HoldAnnotation] = c.hold.String()
	if c.isOver {
		c.annotations[kube.HoldAnnotation] = nil
	}
	metadata := unchanged(c.pod)
	metadata["annotations"] = c.annotations
	if c.owners != nil {
		metadata["ownerReferences"] = c.owners
	}
	return patch(e.Client.CoreV1().Pods(c.pod.Namespace).Patch, c.pod.Name, fields{"metadata": metadata})
}

// replaceOwner removes the pod's controller reference, and adds the others.
func (c *podChange) replaceOwner(old *metav1.OwnerReference, others ...any) {
	c.owners = append([]any{fields{"uid": old.UID, "$patch": "delete"}}, others...)
}

// restoreDoNotDisrupt gives the pod the annotation that it had.
func (c *podChange) restoreDoNotDisrupt() {
	if !c.hold.SetsDoNotDisrupt {
		return
	}
	// Ours is never "true", so that value is someone's wish of since then.
	switch {
	case c.pod.Annotations[disruptor.DoNotDisrupt] == "true":
	case c.hold.FormerDoNotDisrupt != "":
		c.annotations[disruptor.DoNotDisrupt] = c.hold.FormerDoNotDisrupt
	default:
		c.annotations[disruptor.DoNotDisrupt] = nil
	}
	c.hold.SetsDoNotDisrupt, c.hold.FormerDoNotDisrupt = false, ""
}

func (e Env) stamp(held clusterstate.HeldPod) write.Write {
	return write.Write{
		Action: rules.Surge, About: lifecycle.Subject{Node: held.Node}, IsSeen: true,
		What: "mark " + held.String() + " as held", Occasion: held.Hold.Since.String(),
		Confirm: func(ctx context.Context) (write.Request, error) {
			pod, err := e.pod(ctx, held.Namespace, held.Name, held.UID)
			if pod == nil || metav1.HasAnnotation(pod.ObjectMeta, kube.HoldAnnotation) {
				return nil, err
			}
			return e.send(&podChange{pod: pod, hold: held.Hold, annotations: fields{}}), nil
		},
	}
}

func (e Env) takeFromReplicaSet(held clusterstate.HeldPod, until time.Time) write.Write {
	what := "move " + held.String() + " from its ReplicaSet to its Deployment, so that a replacement starts"
	return e.changePod(held, what, func(ctx context.Context, c *podChange) (bool, error) {
		owner := metav1.GetControllerOf(c.pod)
		if c.hold.IsSurged() || !isApps(owner, "ReplicaSet") {
			return false, nil
		}
		replicaSet, err := e.Client.AppsV1().ReplicaSets(c.pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
		if err != nil || replicaSet.UID != owner.UID || replicaSet.DeletionTimestamp != nil {
			return false, ignoreNotFound(err)
		}
		deployment := metav1.GetControllerOf(replicaSet)
		if !isApps(deployment, "Deployment") {
			return false, write.Refusal("its ReplicaSet belongs to no Deployment")
		}
		deployment.BlockOwnerDeletion = nil
		c.replaceOwner(owner, deployment)
		c.hold.Surged, c.hold.ReplicaSet, c.hold.ReplicaSetUID = time.Now().UTC().Truncate(time.Millisecond), owner.Name, owner.UID
		if node, _ := e.Index.Node(held.Node); node.ByKarpenter {
			c.setDoNotDisrupt(until)
		}
		return true, nil
	})
}

// setDoNotDisrupt keeps Karpenter from finding room for this pod as well as for its replacement. It is a duration, counted
// from the pod's start, so that it ends without us.
func (c *podChange) setDoNotDisrupt(until time.Time) {
	started := c.pod.Status.StartTime
	if started == nil || !until.After(started.Time) || kube.ProfileOf(c.pod, time.Now()).DoNotDisrupt {
		return
	}
	c.hold.SetsDoNotDisrupt, c.hold.FormerDoNotDisrupt = true, c.pod.Annotations[disruptor.DoNotDisrupt]
	c.annotations[disruptor.DoNotDisrupt] = max(until.Sub(started.Time).Truncate(time.Second), time.Second).String()
}

func isApps(owner *metav1.OwnerReference, kind string) bool {
	return owner != nil && owner.Kind == kind && owner.APIVersion == appsv1.SchemeGroupVersion.String()
}

func undo(w write.Write) write.Write {
	w.Undo = true
	return w
}

func (e Env) unblock(held clusterstate.HeldPod) write.Write {
	what := "remove karpenter.sh/do-not-disrupt from " + held.String() + ", whose replacement is ready"
	return undo(e.changePod(held, what, func(_ context.Context, c *podChange) (bool, error) {
		isDue := c.hold.SetsDoNotDisrupt
		c.restoreDoNotDisrupt()
		return isDue, nil
	}))
}

func (e Env) letGo(held clusterstate.HeldPod, reason string) write.Write {
	return undo(e.changePod(held, "stop holding "+held.String()+": "+reason, func(_ context.Context, c *podChange) (bool, error) {
		now := time.Now().UTC().Truncate(time.Millisecond)
		isDue := now.Before(c.hold.Until)
		c.hold.Until = now
		c.restoreDoNotDisrupt()
		return isDue, nil
	}))
}

// handBack needs no ReplicaSet to exist: the garbage collector deletes a pod whose owner is gone, as it would have anyway.
func (e Env) handBack(held clusterstate.HeldPod, reason string) write.Write {
	what := "leave " + held.String() + " to its ReplicaSet again: " + reason
	return undo(e.changePod(held, what, func(ctx context.Context, c *podChange) (bool, error) {
		c.isOver = true
		c.restoreDoNotDisrupt()
		switch owner := metav1.GetControllerOf(c.pod); {
		case !isApps(owner, "Deployment"):
		case c.hold.ReplicaSet == "" || c.hold.ReplicaSetUID == "": // a ReplicaSet adopts an orphan
			c.replaceOwner(owner)
		default:
			c.replaceOwner(owner, metav1.OwnerReference{
				APIVersion: owner.APIVersion, Kind: "ReplicaSet", Name: c.hold.ReplicaSet, UID: c.hold.ReplicaSetUID,
				Controller: new(true), BlockOwnerDeletion: new(true),
			})
			if e.isSpare(ctx, c) { // or the ReplicaSet would keep this older pod, and delete the one on the node that stays
				c.annotations[corev1.PodDeletionCost] = strconv.Itoa(math.MinInt32)
			}
		}
		return true, nil
	}))
}

// isSpare reports whether the pod is on a leaving node, and its ReplicaSet has all its pods ready without it.
// A read that fails must not keep the pod from being handed back.
func (e Env) isSpare(ctx context.Context, c *podChange) bool {
	if node, _ := e.node(ctx, c.pod.Spec.NodeName); node == nil || !clusterstate.IsMarked(node) {
		return false
	}
	replicaSet, err := e.Client.AppsV1().ReplicaSets(c.pod.Namespace).Get(ctx, c.hold.ReplicaSet, metav1.GetOptions{})
	return err == nil && replicaSet.Status.ReadyReplicas >= *cmp.Or(replicaSet.Spec.Replicas, new(int32(1)))
}
