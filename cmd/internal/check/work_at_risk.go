package check

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var workAtRisk = Check{"work-at-risk", func(s *survey) {
	// Karpenter waits for a pod with do-not-disrupt, which has a check of its own.
	isTaken := func(p *pod) bool {
		return p.Role == lifecycle.RoleWorkload && !p.Placeholder && !p.Exempt && (!p.isProtectedAt(s.now()) || !p.node.karpenter)
	}
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return (p.Owner == "" || p.OwnerKind == "Job") && isTaken(p) }) {
		f := Finding{Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.WorkLost}, follows: rules.WorkLost}
		isFinal, isKnown := s.cluster.isFinal[types.NamespacedName{Namespace: g.Namespace, Name: g.Name}]
		const forJobs = "Give it a podFailurePolicy that ignores the condition DisruptionTarget, or give its pods karpenter.sh/do-not-disrupt."
		switch {
		case g.Kind != "Job":
			f.Message = describe(g.Object) + " has no controller, so nothing will start it again after a drain."
			f.Fix = "Run it under a Deployment or a Job, or give it karpenter.sh/do-not-disrupt."
		case isFinal:
			f.Message, f.Fix = describe(g.Object)+" has no retry left, so an eviction will make it fail for good.", forJobs
		case isKnown:
			continue
		default:
			f.Severity, f.Predicts, f.follows = rules.Info, nil, ""
			f.Message = describe(g.Object) + " will fail for good on an eviction if it has no retry left. The Job itself was not given."
			f.Fix = forJobs
		}
		s.report(f, nodesOf(g.pods))
	}
}}

// isOnLastTry reports whether the eviction of one pod makes the Job fail.
func isOnLastTry(job *batchv1.Job) bool {
	if policy := job.Spec.PodFailurePolicy; policy != nil {
		i := slices.IndexFunc(policy.Rules, func(rule batchv1.PodFailurePolicyRule) bool {
			return slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
				return c.Type == corev1.DisruptionTarget
			})
		})
		if i >= 0 && policy.Rules[i].Action != batchv1.PodFailurePolicyActionCount {
			return policy.Rules[i].Action != batchv1.PodFailurePolicyActionIgnore
		}
	}
	if perIndex := job.Spec.BackoffLimitPerIndex; perIndex != nil {
		return *perIndex == 0
	}
	return job.Spec.BackoffLimit != nil && job.Status.Failed >= *job.Spec.BackoffLimit
}
