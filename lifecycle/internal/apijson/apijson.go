// Package apijson decodes the API objects that the model reads, and passes over their bulk.
package apijson

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// unread returns the fields that nothing reads in any kind, and these.
func unread(more ...string) []string {
	return append(more, "ObjectMeta.selfLink", "ObjectMeta.generation", "OwnerReference.blockOwnerDeletion", "Condition.observedGeneration")
}

const managedFields = "ObjectMeta.managedFields"

var decoders = map[string]loosejson.Decoder{
	"Node": loosejson.NewDecoder[corev1.Node](unread("NodeStatus.images", "NodeStatus.addresses", "NodeStatus.runtimeHandlers",
		"NodeStatus.capacity", "NodeStatus.allocatable", "NodeStatus.daemonEndpoints", "NodeStatus.features", "NodeSpec.podCIDR",
		"NodeSpec.podCIDRs")...),
	"Pod": loosejson.NewDecoder[corev1.Pod](unread(managedFields,
		"PodSpec.ephemeralContainers", "PodSpec.securityContext", "Container.command", "Container.args", "Container.env",
		"Container.envFrom", "Container.ports", "Container.resources", "Container.volumeMounts", "Container.livenessProbe",
		"Container.securityContext", "Container.terminationMessagePath", "Container.terminationMessagePolicy",
		"Container.imagePullPolicy", "ProbeHandler.exec", "ProbeHandler.httpGet", "ProbeHandler.tcpSocket", "LifecycleHandler.exec",
		"LifecycleHandler.httpGet", "VolumeSource.projected", "VolumeSource.secret", "VolumeSource.configMap", "VolumeSource.hostPath",
		"PodStatus.hostIPs", "PodStatus.podIPs", "ContainerStatus.volumeMounts", "ContainerStatus.resources", "ContainerStatus.user",
		"ContainerStatus.image", "ContainerStatus.imageID", "ContainerStatus.containerID", "ContainerStatus.lastState",
		"ContainerStatus.allocatedResources", "ContainerStatus.started", "ContainerStateTerminated.containerID",
		"PodCondition.lastProbeTime", "PodCondition.observedGeneration", "PodStatus.observedGeneration", "PodStatus.hostIP",
		"PodStatus.podIP", "PodStatus.qosClass", "PodSpec.dnsPolicy", "PodSpec.serviceAccount", "PodSpec.serviceAccountName",
		"PodSpec.schedulerName", "PodSpec.enableServiceLinks", "PodSpec.preemptionPolicy")...),
	"NodeClaim":           loosejson.NewDecoder[kube.NodeClaim](unread(managedFields)...),
	"NodePool":            loosejson.NewDecoder[kube.NodePool](managedFields),
	"Lease":               loosejson.NewDecoder[coordinationv1.Lease](),
	"PodDisruptionBudget": loosejson.NewDecoder[policyv1.PodDisruptionBudget](managedFields),
	"VolumeAttachment":    loosejson.NewDecoder[storagev1.VolumeAttachment](managedFields, "VolumeAttachmentSource.inlineVolumeSpec"),
	"Deployment":          loosejson.NewDecoder[appsv1.Deployment](managedFields, "DeploymentSpec.template"),
	"StatefulSet": loosejson.NewDecoder[appsv1.StatefulSet](managedFields,
		"StatefulSetSpec.template", "StatefulSetSpec.volumeClaimTemplates"),
}

// eitherEvent has the fields of both Event APIs.
type eitherEvent struct {
	corev1.Event
	Regarding        corev1.ObjectReference `json:"regarding"`
	Note             string                 `json:"note"`
	Controller       string                 `json:"reportingController"`
	DeprecatedSource corev1.EventSource     `json:"deprecatedSource"`
	DeprecatedFirst  metav1.Time            `json:"deprecatedFirstTimestamp"`
	DeprecatedLast   metav1.Time            `json:"deprecatedLastTimestamp"`
}

var eventDecoder = loosejson.NewDecoder[eitherEvent](managedFields, "ObjectReference.resourceVersion")

// Read decodes the cursor's next value. The list's type is for an object that does not state its own.
// An Event of either API comes back as a [corev1.Event].
func Read(c *loosejson.Cursor, list metav1.TypeMeta) (kube.Object, error) {
	return ReadInto(c, list, nil)
}

// ReadInto is like [Read], but the object is only lent: the next of its kind takes its memory.
func ReadInto(c *loosejson.Cursor, list metav1.TypeMeta, scratch *Scratch) (kube.Object, error) {
	own := typeAt(*c)
	kind := kube.QualifiedKind(cmp.Or(own.Kind, list.Kind), cmp.Or(own.APIVersion, list.APIVersion))
	if kind == "Event" {
		return readEvent(c, scratch.newEvent())
	}
	decoder, known := decoders[kind]
	if !known {
		return nil, fmt.Errorf("an object of kind %.60q", kind)
	}
	object := scratch.newObject(kind)
	if err := decoder.Read(c, object); err != nil {
		return nil, err
	}
	// A paste can have lost its apiVersion, but no Node of Kubernetes has a namespace.
	if kind == "Node" && own.APIVersion == "" && object.GetNamespace() != "" {
		return nil, errors.New("a Node that has a namespace, and so is of another API group")
	}
	return object, nil
}

// TypeOf returns an object's type or, if it states none, its list's.
func TypeOf(raw []byte, list metav1.TypeMeta) metav1.TypeMeta {
	own := typeAt(loosejson.At(raw))
	return metav1.TypeMeta{Kind: cmp.Or(own.Kind, list.Kind), APIVersion: cmp.Or(own.APIVersion, list.APIVersion)}
}

func typeAt(c loosejson.Cursor) (t metav1.TypeMeta) {
	for key := range c.Members() {
		switch string(key) {
		case "kind":
			t.Kind = string(loosejson.Text(c.Raw()))
		case "apiVersion":
			t.APIVersion = string(loosejson.Text(c.Raw()))
		}
		if t.Kind != "" && t.APIVersion != "" {
			break
		}
	}
	return t
}

func readEvent(c *loosejson.Cursor, e *eitherEvent) (kube.Object, error) {
	err := eventDecoder.Read(c, e)
	e.InvolvedObject, e.Message = cmp.Or(e.InvolvedObject, e.Regarding), cmp.Or(e.Message, e.Note)
	e.ReportingController, e.Source = cmp.Or(e.ReportingController, e.Controller), cmp.Or(e.Source, e.DeprecatedSource)
	e.FirstTimestamp, e.LastTimestamp = cmp.Or(e.FirstTimestamp, e.DeprecatedFirst), cmp.Or(e.LastTimestamp, e.DeprecatedLast)
	e.InvolvedObject.Kind = SpellKind(e.InvolvedObject.Kind)
	return &e.Event, err
}

// SpellKind gives the kind that an Event is about its own letter case, which kubectl's tables and some exports do not keep.
func SpellKind(written string) string {
	for _, kind := range []string{"Node", "NodeClaim", "Pod", "DaemonSet"} {
		if strings.EqualFold(kind, written) {
			return kind
		}
	}
	return written
}
