package webhook

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// DrainTolerating keeps the pods that picks picks off the nodes that are labelled as leaving.
func DrainTolerating(picks func(*corev1.Pod) bool) Route {
	return Route{
		Name: "drain-tolerating", Resource: "pods", IsForProtected: true,
		MatchConditions: []registrationv1.MatchCondition{{
			Name:       "may-tolerate",
			Expression: "has(object.spec.tolerations) && object.spec.tolerations.exists(t, !has(t.key) || t.key.startsWith('karpenter.sh/'))",
		}},
		Admit: func(request *admissionv1.AdmissionRequest) Answer {
			if pod, isPod := newPod(request); isPod && picks(pod) {
				return avoidLeaving(pod.Spec.Affinity)
			}
			return Answer{}
		},
	}
}

// avoidLeaving adds only what is missing, so that no field of a later Kubernetes is lost.
func avoidLeaving(affinity *corev1.Affinity) (answer Answer) {
	const required = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution"
	// With NotIn, Karpenter would give each new node the label.
	notLeaving := corev1.NodeSelectorRequirement{Key: kube.LeavingLabel, Operator: corev1.NodeSelectorOpDoesNotExist}
	selector := &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{notLeaving}}},
	}
	whole := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}
	switch {
	case affinity == nil:
		return Add("/spec/affinity", corev1.Affinity{NodeAffinity: whole})
	case affinity.NodeAffinity == nil:
		return Add("/spec/affinity/nodeAffinity", whole)
	case affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil:
		return Add(required, selector)
	}
	for i, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		// An empty term selects no node, and a pod that names its node has nowhere else to go.
		isOwn := slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == notLeaving.Key })
		if len(term.MatchExpressions) > 0 && !isOwn {
			answer = answer.And(fmt.Sprintf("%s/nodeSelectorTerms/%d/matchExpressions/-", required, i), notLeaving)
		}
	}
	return answer
}
