package webhook

import (
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// HoldDaemonSets gates the DaemonSet pods of the nodes that holds picks.
func HoldDaemonSets(holds func(node string) bool) Route {
	return Route{
		Name: "hold-daemonsets", Resource: "pods",
		MatchConditions: []registrationv1.MatchCondition{{
			Name:       "daemonset-pod",
			Expression: "has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.kind == 'DaemonSet')",
		}},
		Admit: func(request *admissionv1.AdmissionRequest) Answer { return gate(request, holds) },
	}
}

func gate(request *admissionv1.AdmissionRequest, holds func(string) bool) Answer {
	pod, isPod := newPod(request)
	if !isPod {
		return Answer{}
	}
	// A pod with both a gate and a node is invalid. Of the others, only a DaemonSet's names a node.
	node := kube.NodeOf(pod)
	if _, held := clusterstate.Held(pod); held || pod.Spec.NodeName != "" || node == "" || !holds(node) {
		return Answer{}
	}
	return Add("/spec/schedulingGates", append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: kube.HoldGate}))
}
