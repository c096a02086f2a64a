package action

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

func (c announce) tellWorkloads(ctx context.Context, o *rules.Obituary) {
	displaced := o.Displaced()
	if told, _ := c.told.Get(o.TraceID); told == len(displaced) {
		return
	}
	areTold, message := true, o.Announcement()
	for _, pod := range displaced {
		w := c.tellWorkload(o, pod, message)
		c.Path.Do(ctx, w)
		areTold = areTold && c.Path.IsFinal(w)
	}
	if areTold {
		c.told.Set(o.TraceID, len(displaced), toldFor)
	} else {
		c.Ledger.Remind(o.Machine(), time.Now())
	}
}

func (c announce) tellWorkload(o *rules.Obituary, pod *lifecycle.Pod, message string) write.Write {
	target := pod.Key()
	if ownerVersions[pod.OwnerKind] != "" {
		target = pod.OwnerKind + "/" + pod.Namespace + "/" + pod.Owner
	}
	return write.Write{
		Action: rules.Announce, About: lifecycle.Subject{Node: o.Node, NodeUID: o.NodeUID}, Occasion: o.TraceID, Target: target, Once: true,
		What: "give the cause in an Event on each displaced workload",
		Confirm: func(ctx context.Context) (write.Request, error) {
			about, err := c.workloadOf(ctx, pod)
			if err != nil {
				return nil, err
			}
			kind := corev1.EventTypeWarning
			if o.Planned {
				kind = corev1.EventTypeNormal
			}
			return c.postEvent(about, o.TraceID, kind, "NodeDisrupted", message), nil
		},
	}
}

// ownerVersions has the kinds of owners that we have permission to read.
var ownerVersions = map[string]string{"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1"}

// workloadOf is the pod itself if its owner cannot be found. kubectl describe shows only the Events that have the object's UID.
func (c announce) workloadOf(ctx context.Context, pod *lifecycle.Pod) (corev1.ObjectReference, error) {
	uid := c.Index.Owners.UIDOf(pod.Workload())
	if read := c.workloadReader(pod.OwnerKind, pod.Namespace); uid == "" && read != nil {
		if owner, err := read(ctx, pod.Owner); err == nil {
			uid = owner.GetUID()
		} else if ignoreNotFound(err) != nil { // other API groups have kinds of these names too
			return corev1.ObjectReference{}, err
		}
	}
	if uid == "" {
		return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: types.UID(pod.UID)}, nil
	}
	return corev1.ObjectReference{
		APIVersion: ownerVersions[pod.OwnerKind], Kind: pod.OwnerKind, Namespace: pod.Namespace, Name: pod.Owner, UID: uid,
	}, nil
}

type objectReader func(ctx context.Context, name string) (metav1.Object, error)

// workloadReader is nil for a kind that is not in ownerVersions.
func (c announce) workloadReader(kind, namespace string) objectReader {
	switch kind {
	case "Deployment":
		return readerOf(c.Client.AppsV1().Deployments(namespace).Get)
	case "ReplicaSet":
		return readerOf(c.Client.AppsV1().ReplicaSets(namespace).Get)
	case "StatefulSet":
		return readerOf(c.Client.AppsV1().StatefulSets(namespace).Get)
	case "Job":
		return readerOf(c.Client.BatchV1().Jobs(namespace).Get)
	}
	return nil
}

func readerOf[T metav1.Object](get func(context.Context, string, metav1.GetOptions) (T, error)) objectReader {
	return func(ctx context.Context, name string) (metav1.Object, error) {
		return get(ctx, name, metav1.GetOptions{})
	}
}
