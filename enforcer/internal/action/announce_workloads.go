package action

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// tellWorkloads posts the Events that the node's disruptions owe.
func (c announce) tellWorkloads(ctx context.Context, node string, unclosed []*rules.Obituary) {
	all := c.notices.take(node)
	for _, o := range unclosed {
		all = withNoticeOf(all, o)
	}
	c.notices.putBack(node, slices.DeleteFunc(all, func(n *notice) bool {
		isClosed := !slices.ContainsFunc(unclosed, func(o *rules.Obituary) bool { return o.TraceID == n.traceID })
		c.post(ctx, n, isClosed)
		return isClosed && len(n.owed) == 0
	}))
}

// post tries again what has failed. What a pause withholds is given up when the disruption has closed.
func (c announce) post(ctx context.Context, n *notice, isClosed bool) {
	n.owed = slices.DeleteFunc(n.owed, func(t target) bool {
		// The first never waits, so that the trace shows the action.
		if n.isTried && c.Ledger.Postpones(n.since) {
			return false
		}
		w := c.tellWorkload(n, t)
		result := c.Path.Do(ctx, w)
		n.isTried, n.isReported = true, n.isReported || result == lifecycle.ActionDone
		if c.Path.Finish(w) || isClosed && result == lifecycle.ActionWithheld {
			return true
		}
		n.notBefore = time.Now().Add(retryEvents)
		return false
	})
	n.owed = tight.Slice(n.owed)
}

func (c announce) tellWorkload(n *notice, t target) write.Write {
	return write.Write{
		Action: rules.Announce, About: n.about, Occasion: n.traceID, Target: t.key(), Once: true, IsSeen: n.isReported,
		What: "give the cause in an Event on each displaced workload",
		Confirm: func(ctx context.Context) (write.Request, error) {
			about, err := c.referenceTo(ctx, t)
			if err != nil {
				return nil, err
			}
			return c.postEvent(about, n.traceID, n.eventType, "NodeDisrupted", n.message), nil
		},
	}
}

// ownerVersions has the kinds of owners that we have permission to read.
var ownerVersions = map[string]string{"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1"}

// referenceTo names the pod itself if its owner cannot be found. kubectl describe shows only the Events that have the object's UID.
func (c announce) referenceTo(ctx context.Context, t target) (corev1.ObjectReference, error) {
	uid := c.Index.Owners.UIDOf(t.Workload)
	if read := c.workloadReader(t.Kind, t.Namespace); uid == "" && read != nil {
		if owner, err := read(ctx, t.Name); err == nil {
			uid = owner.GetUID()
		} else if ignoreNotFound(err) != nil { // other API groups have kinds of these names too
			return corev1.ObjectReference{}, err
		}
	}
	if uid == "" {
		return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: t.Namespace, Name: t.pod, UID: types.UID(t.podUID)}, nil
	}
	return corev1.ObjectReference{APIVersion: ownerVersions[t.Kind], Kind: t.Kind, Namespace: t.Namespace, Name: t.Name, UID: uid}, nil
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
