package webhook

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// PreStop gives each container that has no preStop hook the sleep that sleepFor picks for its pod, unless that is 0.
func PreStop(sleepFor func(*corev1.Pod) time.Duration) Route {
	return Route{
		Name: "pre-stop", Resource: "pods", IsForProtected: true,
		MatchConditions: []registrationv1.MatchCondition{{
			Name: "no-pre-stop", Expression: "object.spec.containers.exists(c, !has(c.lifecycle) || !has(c.lifecycle.preStop))",
		}},
		Admit: func(request *admissionv1.AdmissionRequest) Answer {
			pod, isPod := newPod(request)
			if !isPod {
				return Answer{}
			}
			return addSleep(pod, int64(math.Ceil(sleepFor(pod).Seconds())))
		},
	}
}

func addSleep(pod *corev1.Pod, seconds int64) Answer {
	grace := pod.Spec.TerminationGracePeriodSeconds
	lacksHook := func(c corev1.Container) bool { return !kube.HasPreStop(c) }
	// A pod with no grace period runs no hook.
	if seconds <= 0 || grace == nil || *grace <= 0 || *grace > math.MaxInt32 || !slices.ContainsFunc(pod.Spec.Containers, lacksHook) {
		return Answer{}
	}
	annotations := map[string]string{kube.PreStopAnnotation: fmt.Sprint(seconds, "s")}
	maps.Copy(annotations, pod.Annotations)
	// The sleep is part of the grace period, and the pod must keep all of its own.
	answer := Add("/spec/terminationGracePeriodSeconds", *grace+seconds).And("/metadata/annotations", annotations)
	hook := &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}
	for i, c := range pod.Spec.Containers {
		switch path := fmt.Sprintf("/spec/containers/%d/lifecycle", i); {
		case c.Lifecycle == nil:
			answer = answer.And(path, corev1.Lifecycle{PreStop: hook})
		case c.Lifecycle.PreStop == nil:
			answer = answer.And(path+"/preStop", hook)
		}
	}
	return answer
}
