package check_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestPinnedToNode(t *testing.T) {
	selecting := func(key string) story.PodOption {
		return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{key: story.Node} }
	}
	in := func(key string, values ...string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: "In", Values: values}}}
	}
	requiring := func(terms ...corev1.NodeSelectorTerm) *story.Story {
		return plainPool().Pod("a", ofWeb, func(p *corev1.Pod) {
			required := &corev1.NodeSelector{NodeSelectorTerms: terms}
			p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
		})
	}
	const host, zone = corev1.LabelHostname, corev1.LabelTopologyZone
	outage := predicts(rules.WorkloadOutage)
	runForecasts(t, "pinned-to-node", map[string]forecast{
		"a node selector": {plainPool().Pod("a", ofWeb, selecting(host)), rules.Warning, "can run on only one node", outage},
		"an affinity":     {requiring(in(host, story.Node)), rules.Warning, "ReplicaSet shop/web", outage},
		"a pod that waits for it": {plainPool().Pod("a", ofWeb, selecting(host), func(p *corev1.Pod) { p.Spec.NodeName = "" }),
			rules.Warning, "can run on only one node", outage},

		"another label":        {story: plainPool().Pod("a", ofWeb, selecting(zone))},
		"two nodes":            {story: requiring(in(host, story.Node), in(host, "other"))},
		"a node or a zone":     {story: requiring(in(host, story.Node), in(zone, "a"))},
		"a DaemonSet":          {story: plainPool().Pod("a", ofAgent, selecting(host))},
		"not Karpenter's node": {story: story.Unmanaged().Pod("a", ofWeb, selecting(host))},
	})
}
