package disruptor_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func tolerating(key string) story.PodOption {
	return func(p *corev1.Pod) {
		p.Spec.Tolerations = []corev1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}
	}
}

func TestPodsThatADrainUnderACordonLeavesOnPurpose(t *testing.T) {
	for name, options := range map[string][]story.PodOption{
		"system-upgrade-controller": {func(p *corev1.Pod) { p.Labels["upgrade.cattle.io/controller"] = "suc" }},
		"Cluster API":               {func(p *corev1.Pod) { p.Labels["cluster.x-k8s.io/drain"] = "skip" }},
		"a Job made for a cordon":   {story.OwnedBy("Job", "patch"), tolerating(corev1.TaintNodeUnschedulable)},
	} {
		t.Run(name, func(t *testing.T) {
			with := func() *story.Story { return marked().Pod("left", options...) }
			down := steps("drain", "Unknown")
			runSequences(t, map[string]sequence{
				"silent":    {story: dies(drained(with())), cause: "manual", steps: down, quiet: true},
				"announced": {story: shutDown(drained(with())).Kill("left", true), cause: "manual", steps: onlyDrained, quiet: true},
				"the only pod": {story: dies(later(story.Unmanaged().Pod("left", options...).Cordon(true), mnt)),
					cause: "manual", steps: steps("Unknown"), quiet: true},

				"it dies in mid-drain": {story: dies(with().Cordon(true).Evict("web")), cause: "manual", steps: down, serious: lost},
				"it dies uncordoned": {story: dies(story.Unmanaged().Pod("left", options...)),
					cause: "unknown", steps: steps("Unknown"), serious: lost},
				"the drain takes it after all": {story: dies(drained(with()).Evict("left")), cause: "manual", steps: down, serious: lost},
			})
		})
	}
}

func TestPodsThatClusterAutoscalerLeavesOnPurpose(t *testing.T) {
	const name = "cluster-autoscaler"
	chosen := func(option story.PodOption) *story.Story {
		return marked().Pod("left", option).EditNode(taint("ToBeDeletedByClusterAutoscaler", ""))
	}
	likeDaemonSet := func(p *corev1.Pod) { p.Annotations["cluster-autoscaler.kubernetes.io/daemonset-pod"] = "true" }
	down := steps("taint", "drain", "Unknown")
	runSequences(t, map[string]sequence{
		"expendable":       {story: dies(evicted(chosen(story.Priority(-11)))), cause: "scale-down", by: name, steps: down, quiet: true},
		"like a DaemonSet": {story: dies(evicted(chosen(likeDaemonSet))), cause: "scale-down", by: name, steps: down, quiet: true},

		"at the cutoff": {story: dies(evicted(chosen(story.Priority(-10)))), cause: "scale-down", by: name, steps: down,
			serious: lost},
		"it dies in mid-drain": {story: dies(chosen(story.Priority(-11))), cause: "scale-down", by: name, steps: down, serious: lost},
		"it dies unchosen": {story: dies(story.Unmanaged().Pod("left", story.Priority(-11))),
			cause: "unknown", steps: steps("Unknown"), serious: lost},
	})
}

func TestEachKarpenterLeavesThePodsThatTolerateItsOwnTaint(t *testing.T) {
	const current, old = "karpenter.sh/disrupted", "karpenter.sh/disruption"
	drainedBy := func(key, tolerated string) *story.Story {
		s := story.New().Pod("web").Pod("agent", story.OwnedBy("DaemonSet", "agent"), tolerating(tolerated)).At(mnt)
		s.EditNode(taint(key, "")).Condition("DisruptionReason", "True", "Drifted").DeleteClaim()
		return shutDown(evicted(s))
	}
	drifted := func(s *story.Story, quiet bool) sequence {
		return sequence{story: s, cause: "drifted", by: "karpenter", steps: taintedAndDrained, quiet: quiet}
	}
	oldAndDying := story.New().Pod("web", tolerating(old)).At(mnt).EditNode(taint(old, "disrupting")).DeleteClaim()
	runSequences(t, map[string]sequence{
		"0.37":                          drifted(drainedBy(old, old), true),
		"0.37 waits for the other kind": drifted(drainedBy(old, current), false),
		"1.0":                           drifted(drainedBy(current, current), true),
		"1.0 waits for the other kind":  drifted(drainedBy(current, old), false),
		"it dies under a workload": {story: dies(oldAndDying),
			cause: "unknown", by: "karpenter", steps: steps("taint", "Unknown"), serious: lost},
	})
}

func TestKarpenterTakesANodeOfCostlessPodsAsEmpty(t *testing.T) {
	taken := func(option story.PodOption, serious ...rules.Name) sequence {
		s := evicted(story.New().Pod("web", option).At(mnt).Choose("Empty").Delete())
		return sequence{story: s, cause: "empty", by: "karpenter", steps: steps("taint", "drain"), quiet: true, serious: serious}
	}
	runSequences(t, map[string]sequence{
		"by priority":      taken(story.Priority(-1 << 25)),
		"by deletion cost": taken(func(p *corev1.Pod) { p.Annotations[corev1.PodDeletionCost] = "-134217728" }),
		"not low enough":   taken(story.Priority(-1<<25+1), rules.EmptyNodeHadPods),
		"it dies first": {story: dies(story.New().Pod("web", story.Priority(-1<<25))),
			cause: "unknown", steps: steps("Unknown"), serious: lost},
	})
}
