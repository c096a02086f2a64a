package kube

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// New returns an empty object of that kind, or nil if the model does not read that kind.
func New(kind string) Object {
	switch kind {
	case "Node":
		return &corev1.Node{}
	case "NodeClaim":
		return &NodeClaim{}
	case "NodePool":
		return &NodePool{}
	case "Pod":
		return &corev1.Pod{}
	case "Lease":
		return &coordinationv1.Lease{}
	case "Event":
		return &corev1.Event{}
	case "PodDisruptionBudget":
		return &policyv1.PodDisruptionBudget{}
	case "VolumeAttachment":
		return &storagev1.VolumeAttachment{}
	case "Deployment":
		return &appsv1.Deployment{}
	case "StatefulSet":
		return &appsv1.StatefulSet{}
	}
	return nil
}

// KindOf names an object's kind, which a typed client leaves out.
func KindOf(object Object) schema.GroupVersionKind {
	switch object.(type) {
	case *corev1.Node:
		return corev1.SchemeGroupVersion.WithKind("Node")
	case *NodeClaim:
		return schema.GroupVersionKind{Group: "karpenter.sh", Version: "v1", Kind: "NodeClaim"}
	case *NodePool:
		return schema.GroupVersionKind{Group: "karpenter.sh", Version: "v1", Kind: "NodePool"}
	case *corev1.Pod:
		return corev1.SchemeGroupVersion.WithKind("Pod")
	case *coordinationv1.Lease:
		return coordinationv1.SchemeGroupVersion.WithKind("Lease")
	case *corev1.Event:
		return corev1.SchemeGroupVersion.WithKind("Event")
	case *policyv1.PodDisruptionBudget:
		return policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")
	case *storagev1.VolumeAttachment:
		return storagev1.SchemeGroupVersion.WithKind("VolumeAttachment")
	case *appsv1.Deployment:
		return appsv1.SchemeGroupVersion.WithKind("Deployment")
	case *appsv1.StatefulSet:
		return appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	}
	return object.GetObjectKind().GroupVersionKind()
}

// IsForeign reports whether that API group's kind only shares its name with one that is read, as Longhorn's Node does.
// A group that is not known is empty.
func IsForeign(kind, group string) bool {
	if group == "" || group == "core" || kind == "Event" && group == eventsv1.GroupName {
		return false
	}
	ours := New(kind)
	return ours != nil && KindOf(ours).Group != group
}

// QualifiedKind adds its group to a kind that is foreign, and returns any other as it is.
func QualifiedKind(kind, apiVersion string) string {
	if group, _, grouped := strings.Cut(apiVersion, "/"); grouped && IsForeign(kind, group) {
		return kind + "." + group
	}
	return kind
}
