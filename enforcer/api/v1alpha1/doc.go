// Package v1alpha1 has the NodeDisruption resource, which is the stored record of one disruption and the outbox
// for its trace, and the WorkloadDisruption, which is the part of it that one workload's team may read.
//
// Records outlive releases. A field is never removed, renamed or made required, and no value is
// restricted to a list, so that a later release's causes and states can be stored under this schema.
//
// +groupName=nodeobit.dev
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.1 object crd paths=. output:crd:dir=../../../deploy/crds

// GroupVersion is the API that this package describes.
var GroupVersion = schema.GroupVersion{Group: "nodeobit.dev", Version: "v1alpha1"}

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &NodeDisruption{}, &NodeDisruptionList{}, &WorkloadDisruption{}, &WorkloadDisruptionList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
