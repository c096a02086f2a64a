package webhook

import (
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Surge refuses the evictions for which whyHold gives a reason. The UID is empty unless the eviction names one.
func Surge(whyHold func(pod types.NamespacedName, uid types.UID, isDryRun bool) string) Route {
	return Route{
		Name: kube.SurgeAction, Resource: "pods/eviction", IsForProtected: true, HasSideEffects: true,
		Admit: func(request *admissionv1.AdmissionRequest) Answer {
			var eviction policyv1.Eviction
			if request.SubResource != "eviction" || codec.Unmarshal(request.Object.Raw, &eviction) != nil {
				return Answer{}
			}
			var uid types.UID
			isDryRun := request.DryRun != nil && *request.DryRun
			if options := eviction.DeleteOptions; options != nil {
				isDryRun = isDryRun || len(options.DryRun) > 0 // as kubectl drain asks for one
				if options.Preconditions != nil && options.Preconditions.UID != nil {
					uid = *options.Preconditions.UID
				}
			}
			if reason := whyHold(types.NamespacedName{Namespace: request.Namespace, Name: request.Name}, uid, isDryRun); reason != "" {
				// Every disruptor asks again after this code. After any other, kubectl drain fails.
				return Refuse(http.StatusTooManyRequests, reason)
			}
			return Answer{}
		},
	}
}
