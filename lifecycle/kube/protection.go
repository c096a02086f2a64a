package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

func protectionOf(pod *corev1.Pod) lifecycle.Protection {
	hold, _ := HoldOf(pod)
	isShown := showsContainers(&pod.Spec)
	return lifecycle.Protection{
		OptedOut:         IsUnprotected(pod),
		NoReadinessProbe: isShown && !TellsReadiness(&pod.Spec),
		MountsClaim:      len(ClaimsOf(&pod.Spec)) > 0,
		NoPreStop:        isShown && !slices.ContainsFunc(pod.Spec.Containers, HasPreStop),
		GivenPreStop:     pod.Annotations[PreStopAnnotation] != "",
		Surged:           hold.Surged,
		HeldUntil:        hold.Until,
	}
}

// showsContainers tells a missing probe from one that was left out: the recordings of 0.1.0 have only each container's name.
func showsContainers(spec *corev1.PodSpec) bool {
	return len(spec.Containers) > 0 && spec.Containers[0].Image != ""
}

// IsUnprotected reports whether the actions that protect workloads must leave the pod alone: it opts out, or is nodeobit's own.
func IsUnprotected(pod *corev1.Pod) bool {
	return OptsOut(pod) || IsOwn(pod)
}

// IsOwn reports whether it is a replica of nodeobit.
func IsOwn(pod *corev1.Pod) bool { return pod.Labels["app.kubernetes.io/name"] == FieldManager }

// TellsReadiness reports whether Ready means more of such a pod than that its containers were started.
func TellsReadiness(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(spec.Containers, hasReadinessProbe) || slices.ContainsFunc(spec.InitContainers, hasReadinessProbe)
}

// hasReadinessProbe counts a startup probe too, since a container is not Ready before that has passed.
func hasReadinessProbe(c corev1.Container) bool {
	return c.ReadinessProbe != nil || c.StartupProbe != nil
}

// HasPreStop reports whether the container has a preStop hook.
func HasPreStop(c corev1.Container) bool { return c.Lifecycle != nil && c.Lifecycle.PreStop != nil }

// ClaimsOf names the PersistentVolumeClaims that all such pods share. An ephemeral volume is each pod's own.
func ClaimsOf(spec *corev1.PodSpec) (names []string) {
	for i := range spec.Volumes {
		if claim := spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			names = append(names, claim.ClaimName)
		}
	}
	return names
}

// IsShared reports whether pods on two nodes can mount the claim at once.
func IsShared(claim *corev1.PersistentVolumeClaim) bool {
	return slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) || slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany)
}
