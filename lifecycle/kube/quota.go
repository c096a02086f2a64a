package kube

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// QuotaUse is what one such pod counts against a ResourceQuota, under each name that a quota can give it.
func QuotaUse(spec *corev1.PodSpec) corev1.ResourceList {
	one, pod := *resource.NewQuantity(1, resource.DecimalSI), &corev1.Pod{Spec: *spec}
	use := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		use[name], use["requests."+name] = amount, amount
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		use["limits."+name] = amount
	}
	return use
}

// IsFull reports whether the quota is sure to refuse one more such pod. One with scopes may not count the pod at all.
func IsFull(quota *corev1.ResourceQuota, use corev1.ResourceList) bool {
	if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
		return false
	}
	for name, hard := range quota.Status.Hard {
		needed := use[name].DeepCopy()
		if needed.IsZero() {
			continue
		}
		needed.Add(quota.Status.Used[name])
		if needed.Cmp(hard) > 0 {
			return true
		}
	}
	return false
}
