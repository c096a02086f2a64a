package kube

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// Strip copies the part of the changed object that may be stored, or returns nil if none should be.
// It lists what stays, so that no field of a later Kubernetes can carry a secret past it.
func (t Translator) Strip(c Change) Object {
	var stripped Object
	switch o := c.Object.(type) {
	case *corev1.Node:
		stripped = t.stripNode(o)
	case *NodeClaim:
		stripped = &NodeClaim{ObjectMeta: t.stripMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	case *NodePool:
		stripped = &NodePool{ObjectMeta: t.stripMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	case *corev1.Pod:
		stripped = &corev1.Pod{ObjectMeta: t.stripMeta(o.ObjectMeta), Spec: stripPodSpec(o), Status: stripPodStatus(o.Status)}
	case *coordinationv1.Lease:
		stripped = t.stripLease(o)
	case *policyv1.PodDisruptionBudget:
		stripped = &policyv1.PodDisruptionBudget{ObjectMeta: t.stripMeta(o.ObjectMeta), Spec: o.Spec, Status: o.Status}
	case *storagev1.VolumeAttachment:
		source := storagev1.VolumeAttachmentSource{PersistentVolumeName: o.Spec.Source.PersistentVolumeName}
		stripped = &storagev1.VolumeAttachment{ObjectMeta: t.stripMeta(o.ObjectMeta),
			Spec: storagev1.VolumeAttachmentSpec{Attacher: o.Spec.Attacher, NodeName: o.Spec.NodeName, Source: source}}
	case *appsv1.Deployment:
		spec := appsv1.DeploymentSpec{Replicas: o.Spec.Replicas, Strategy: o.Spec.Strategy}
		stripped = &appsv1.Deployment{ObjectMeta: t.stripMeta(o.ObjectMeta), Spec: spec}
	case *appsv1.StatefulSet:
		stripped = &appsv1.StatefulSet{ObjectMeta: t.stripMeta(o.ObjectMeta), Spec: appsv1.StatefulSetSpec{Replicas: o.Spec.Replicas}}
	case *corev1.Event:
		stripped = t.stripEvent(c, o)
	}
	if stripped == nil {
		return nil
	}
	stripped.GetObjectKind().SetGroupVersionKind(KindOf(stripped))
	return stripped
}

// stripEvent drops those that are not read: they quote probe output and hook commands.
func (t Translator) stripEvent(c Change, e *corev1.Event) Object {
	o, read := t.event(c, e)
	if !read && c.Type != watch.Bookmark {
		return nil
	}
	stripped := &corev1.Event{
		ObjectMeta: t.stripMeta(e.ObjectMeta), InvolvedObject: e.InvolvedObject, Type: e.Type, Reason: e.Reason, Message: e.Message,
		Source: e.Source, ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
		FirstTimestamp: e.FirstTimestamp, LastTimestamp: e.LastTimestamp, EventTime: e.EventTime, Series: e.Series, Count: e.Count,
	}
	if o.Complaint != nil {
		stripped.Message = o.Complaint.Obstacle.Detail
	}
	if o.Objection != nil {
		stripped.Message = o.Objection.Text
	}
	if o.FailedJob != nil {
		stripped.Message = ""
	}
	return stripped
}

func (t Translator) stripMeta(m metav1.ObjectMeta) metav1.ObjectMeta {
	annotations := maps.Clone(m.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !t.readsAnnotation(key) })
	return metav1.ObjectMeta{
		Name: m.Name, GenerateName: m.GenerateName, Namespace: m.Namespace, UID: m.UID, ResourceVersion: m.ResourceVersion,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
		DeletionGracePeriodSeconds: m.DeletionGracePeriodSeconds,
		Labels:                     m.Labels, Annotations: annotations, OwnerReferences: m.OwnerReferences, Finalizers: m.Finalizers,
	}
}

func (t Translator) readsAnnotation(key string) bool {
	ofClaim := key == deadlineAnnotation || key == rebootDrainAnnotation
	if ofClaim || disruptor.ReadsPodAnnotation(key) || key == corev1.MirrorPodAnnotationKey || strings.HasPrefix(key, "nodeobit.dev/") {
		return true
	}
	return slices.ContainsFunc(t.Disruptors, func(d disruptor.Disruptor) bool {
		return slices.ContainsFunc(d.Markers, func(m disruptor.Marker) bool { return m.Annotation == key })
	})
}

func (t Translator) stripNode(n *corev1.Node) *corev1.Node {
	stripped := &corev1.Node{
		ObjectMeta: t.stripMeta(n.ObjectMeta),
		Spec:       corev1.NodeSpec{ProviderID: n.Spec.ProviderID, Unschedulable: n.Spec.Unschedulable, Taints: n.Spec.Taints},
		Status: corev1.NodeStatus{Conditions: n.Status.Conditions,
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: n.Status.NodeInfo.KubeletVersion, BootID: n.Status.NodeInfo.BootID}},
	}
	for _, entry := range disruptor.CordonManagers(n) {
		entry.FieldsV1 = disruptor.CordonedBy(entry.Manager).ManagedFields[0].FieldsV1
		stripped.ManagedFields = append(stripped.ManagedFields, entry)
	}
	return stripped
}

func stripPodSpec(p *corev1.Pod) corev1.PodSpec {
	spec := corev1.PodSpec{
		NodeName: p.Spec.NodeName, Tolerations: p.Spec.Tolerations, TerminationGracePeriodSeconds: p.Spec.TerminationGracePeriodSeconds,
		PriorityClassName: p.Spec.PriorityClassName, SchedulingGates: p.Spec.SchedulingGates, RestartPolicy: p.Spec.RestartPolicy,
		Priority: p.Spec.Priority,
	}
	for _, c := range p.Spec.Containers {
		spec.Containers = append(spec.Containers, stripContainer(c))
	}
	for _, c := range p.Spec.InitContainers {
		if hasReadinessProbe(c) {
			spec.InitContainers = append(spec.InitContainers, stripContainer(c))
		}
	}
	for _, claim := range ClaimsOf(&p.Spec) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{VolumeSource: source})
	}
	if terms := requiredTerms(p); terms != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}}
	}
	return spec
}

// stripContainer keeps only that there is a probe or a hook, since their commands and headers can have secrets.
func stripContainer(c corev1.Container) corev1.Container {
	stripped := corev1.Container{Name: c.Name}
	if c.Image != "" {
		stripped.Image = "omitted" // see showsContainers
	}
	if hasReadinessProbe(c) {
		stripped.ReadinessProbe = &corev1.Probe{}
	}
	if HasPreStop(c) {
		stripped.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{}}
	}
	return stripped
}

// stripPodStatus drops messages: a container's is the tail of its log.
func stripPodStatus(s corev1.PodStatus) corev1.PodStatus {
	status := corev1.PodStatus{Phase: s.Phase, Reason: s.Reason, StartTime: s.StartTime}
	for _, c := range s.Conditions {
		if c.Type != corev1.DisruptionTarget && !isUnschedulable(c) {
			c.Message = ""
		}
		status.Conditions = append(status.Conditions, c)
	}
	status.ContainerStatuses, status.InitContainerStatuses = stripContainers(s.ContainerStatuses), stripContainers(s.InitContainerStatuses)
	return status
}

func stripContainers(containers []corev1.ContainerStatus) (stripped []corev1.ContainerStatus) {
	for _, c := range containers {
		state := corev1.ContainerState{Running: c.State.Running}
		if waiting := c.State.Waiting; waiting != nil {
			state.Waiting = &corev1.ContainerStateWaiting{Reason: waiting.Reason}
		}
		if end := c.State.Terminated; end != nil {
			state.Terminated = &corev1.ContainerStateTerminated{
				ExitCode: end.ExitCode, Reason: end.Reason, StartedAt: end.StartedAt, FinishedAt: end.FinishedAt}
		}
		stripped = append(stripped, corev1.ContainerStatus{Name: c.Name, Ready: c.Ready, RestartCount: c.RestartCount, State: state})
	}
	return stripped
}
