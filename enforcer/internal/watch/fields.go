package watch

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
)

// masks say what is decoded of the large kinds: all that the model and the actions read, and that a recording keeps.
func masks() map[string]codec.Mask {
	type fields = codec.Fields
	meta := fields{
		"Name": nil, "GenerateName": nil, "Namespace": nil, "UID": nil, "ResourceVersion": nil, "CreationTimestamp": nil,
		"DeletionTimestamp": nil, "DeletionGracePeriodSeconds": nil, "Labels": nil, "Annotations": nil,
		"OwnerReferences": nil, "Finalizers": nil,
	}
	claims := fields{"VolumeSource": {"PersistentVolumeClaim": nil}}
	container := fields{"Name": nil, "Image": nil, "ReadinessProbe": {}, "StartupProbe": {}, "Lifecycle": {"PreStop": {}}}
	containerStatus := fields{"Name": nil, "Ready": nil, "RestartCount": nil, "State": nil}
	pod := fields{
		"ObjectMeta": meta,
		"Spec": {
			"NodeName": nil, "Tolerations": nil, "TerminationGracePeriodSeconds": nil, "PriorityClassName": nil, "Priority": nil,
			"SchedulingGates": nil, "RestartPolicy": nil, "Containers": container, "InitContainers": container, "Volumes": claims,
			"Affinity": {"NodeAffinity": {"RequiredDuringSchedulingIgnoredDuringExecution": nil}},
		},
		"Status": {
			"Phase": nil, "Reason": nil, "StartTime": nil, "Conditions": nil,
			"ContainerStatuses": containerStatus, "InitContainerStatuses": containerStatus,
		},
	}
	// A Node's managed fields say who cordoned it.
	node := fields{"ObjectMeta": nil, "Spec": nil, "Status": {"Conditions": nil, "NodeInfo": {"KubeletVersion": nil, "BootID": nil}}}
	sized := fields{"Resources": nil, "RestartPolicy": nil, "ReadinessProbe": {}, "StartupProbe": {}}
	deployment := fields{"ObjectMeta": meta, "Spec": {
		"Replicas": nil, "Strategy": nil, "MinReadySeconds": nil,
		"Template": {"Spec": {"Containers": sized, "InitContainers": sized, "Volumes": claims, "Overhead": nil, "Resources": nil}},
	}}
	statefulSet := fields{"ObjectMeta": meta, "Spec": {"Replicas": nil}}
	listOf := func(item fields) fields { return fields{"ListMeta": nil, "Items": item} }
	return map[string]codec.Mask{
		"Pod":  codec.MaskOf[corev1.Pod](pod),
		"Node": codec.MaskOf[corev1.Node](node), "NodeList": codec.MaskOf[corev1.NodeList](listOf(node)),
		"Deployment": codec.MaskOf[appsv1.Deployment](deployment), "DeploymentList": codec.MaskOf[appsv1.DeploymentList](listOf(deployment)),
		"StatefulSet":     codec.MaskOf[appsv1.StatefulSet](statefulSet),
		"StatefulSetList": codec.MaskOf[appsv1.StatefulSetList](listOf(statefulSet)),
	}
}
