package action

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// postEvent names the Event after its object and its occasion, so that a restart or a new leader cannot post it twice.
func (e Env) postEvent(about corev1.ObjectReference, occasion, kind, reason, message string) write.Request {
	sum := sha256.Sum256(fmt.Append(nil, about.Kind, "/", about.Name, "/", reason, "/", occasion))
	now := metav1.Now()
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: fmt.Sprintf("nodeobit.%x", sum[:12]),
		},
		InvolvedObject: about, Type: kind, Reason: reason, Message: message, FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Source: corev1.EventSource{Component: kube.FieldManager}, ReportingController: kube.FieldManager,
	}
	return func(ctx context.Context) error {
		// The typed client would decode each answer, which is a third of its work.
		request := e.Client.CoreV1().RESTClient().Post().Namespace(event.Namespace).Resource("events")
		err := request.Param("fieldManager", kube.FieldManager).Body(event).Do(ctx).Error()
		if isTerminating(err) {
			return write.Refusal("its namespace is being deleted")
		}
		return err
	}
}

func isTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
