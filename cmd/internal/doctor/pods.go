package doctor

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/internal/phrase"
)

// checkPods also covers the watches: a replica is ready only while they are current.
func (e *exam) checkPods(context.Context) Result {
	wanted := int(*e.deployment.Spec.Replicas) // the API server defaults it
	if wanted == 0 {
		return failed("The Deployment is scaled to 0, so nodeobit does not run.").fix("Set the chart's value replicas to 2.")
	}
	pods, err := e.pods()
	if err != nil {
		return cannot("list nodeobit's pods", err)
	}
	pods = slices.DeleteFunc(slices.Clone(pods), func(p corev1.Pod) bool {
		return p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded // replaced, and only not yet removed
	})
	for _, pod := range pods {
		if conditionOf(pod, corev1.PodReady).Status != corev1.ConditionTrue {
			return e.notReady(pod)
		}
	}
	if len(pods) < wanted {
		return failed("The Deployment wants %s, and has %d.", phrase.Count(wanted, "pod"), len(pods)).
			fix("Run `kubectl -n %s describe replicaset -l %s` to see why no more are made.", e.namespace(), ownLabel)
	}
	return passed("Every pod is ready (%d of %d).", len(pods), wanted)
}

func (e *exam) notReady(pod corev1.Pod) Result {
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return failed("The pod %s fits on no node: %s.", pod.Name, clause(scheduled.Message)).
			fix("Add a node, or change the chart's values nodeSelector, tolerations or resources.")
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Waiting == nil {
			continue
		}
		switch reason := container.State.Waiting.Reason; reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return failed("The pod %s cannot pull the image %s.", pod.Name, container.Image).
				fix("Correct the chart's values image.repository, image.tag or image.pullSecrets.")
		case "CrashLoopBackOff":
			return failed("The pod %s starts and then stops, again and again.", pod.Name).
				fix("Run `kubectl -n %s logs %s --previous` to see why.", pod.Namespace, pod.Name)
		default:
			return failed("The pod %s has not started (%s).", pod.Name, reason).
				fix("Run `kubectl -n %s describe pod %s` to see what it waits for, such as a Secret.", pod.Namespace, pod.Name)
		}
	}
	return failed("The pod %s is not ready.", pod.Name).
		fix("If it is new, wait a minute. If not, run `kubectl -n %s logs %s` to see what it cannot watch.", pod.Namespace, pod.Name)
}

func conditionOf(pod corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
