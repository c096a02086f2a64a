package kubelet

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// nodeEvent gives the node's name as its UID, as real kubelets do.
func (m *Machine) nodeEvent(kind, reason, message string) {
	m.event(corev1.ObjectReference{Kind: "Node", Name: m.config.Name, UID: types.UID(m.config.Name)}, kind, reason, message)
}

func podReference(pod *corev1.Pod) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
	}
}

func (m *Machine) killingEvents(pod *corev1.Pod) {
	for _, container := range pod.Spec.Containers {
		about := podReference(pod)
		about.FieldPath = "spec.containers{" + container.Name + "}"
		m.event(about, corev1.EventTypeNormal, "Killing", "Stopping container "+container.Name)
	}
}

// event is sent in the background and may be lost, as real ones may.
func (m *Machine) event(about corev1.ObjectReference, kind, reason, message string) {
	now := m.now()
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault),
			Name: fmt.Sprintf("%s.%x", about.Name, now.UnixNano())},
		InvolvedObject: about, Type: kind, Reason: reason, Message: message,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Source:              corev1.EventSource{Component: "kubelet", Host: m.config.Name},
		ReportingController: "kubelet", ReportingInstance: m.config.Name,
	}
	go func() {
		ctx, cancel := context.WithTimeout(m.fleet.ctx, requestTimeout)
		defer cancel()
		_, _ = m.fleet.client.CoreV1().Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
	}()
}
