package disruptor_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestEKS(t *testing.T) {
	updating := func() *story.Story {
		return later(marked(taint("eks.amazonaws.com/nodegroup", "unschedulable")), 30*mnt)
	}
	runSequences(t, map[string]sequence{
		"evictions, then the cordon": {story: shutDown(evicted(updating()).Cordon(true)), cause: "replaced", by: "eks", steps: onlyDrained,
			quiet: true},
		"waiting its turn": {story: updating()},
		"the update is rolled back": {story: evicted(updating()).EditNode(unmark), cause: "replaced", by: "eks", outcome: "cancelled",
			steps: steps("drain")},
		"a forced update": {story: shutDown(evicted(updating().Pod("db").Budget("db", 0))),
			cause: "replaced", by: "eks", steps: onlyDrained, serious: []rules.Name{rules.ShutdownBeforeDrain}},
		"dying while it waits": {story: silent(updating()), cause: "unknown", steps: steps("Unknown"),
			serious: []rules.Name{rules.NodeLost}},
		"the key with another value": {story: evicted(marked(taint("eks.amazonaws.com/nodegroup", "gpu")))},
	})
}

func TestEKSUpdateByCordonAndLabel(t *testing.T) {
	update := func(s *story.Story, manager string) *story.Story {
		s.EditNode(label("eks.amazonaws.com/nodegroup", "general"))
		s.EditNode(label("node.kubernetes.io/exclude-from-external-load-balancers", "true"))
		return later(s.EditNode(cordonBy(manager)), 120*mnt)
	}
	runSequences(t, map[string]sequence{
		"drained": {story: silent(evicted(update(marked(), "eks"))),
			cause: "replaced", by: "eks", steps: steps("drain", "Unknown"), quiet: true},
		"empty": {story: silent(update(story.Unmanaged(), "eks")), cause: "replaced", by: "eks", steps: steps("Unknown"), quiet: true},
		"empty, and only tainted": {story: silent(story.Unmanaged().EditNode(taint("eks.amazonaws.com/nodegroup", "unschedulable"))),
			cause: "replaced", by: "eks", steps: steps("Unknown"), quiet: true},
		"waiting its turn":     {story: update(marked(), "eks")},
		"dying while it waits": {story: dies(update(marked(), "eks")), cause: "unknown", steps: steps("Unknown"), serious: lost},
		"a person's drain": {story: shutDown(evicted(update(marked(), "kubectl-drain"))),
			cause: "manual", by: "kubectl-drain", steps: onlyDrained, quiet: true},
	})
}

func TestFargate(t *testing.T) {
	running := func() *story.Story { return marked(label("eks.amazonaws.com/compute-type", "fargate")) }
	runSequences(t, map[string]sequence{
		"its pod is deleted":              {story: silent(running().DeletePod("web", 30).Finish("web")).NodeGone()},
		"its pod is evicted":              {story: shutDown(evicted(running())).NodeGone()},
		"the Node goes before the pod":    {story: later(running().DeletePod("web", 30), 5*sec).NodeGone()},
		"its pod's end is never reported": {story: dies(running().DeletePod("web", 30))},
		"its pod is deleted once it is dead": {story: later(later(heard(running()), 40*sec).DeletePod("web", 30), 10*sec).Unknown(),
			cause: "unknown", steps: steps("Unknown"), serious: lost},
		"it dies under its pod": {story: dies(running()), cause: "unknown", steps: steps("Unknown"), serious: lost},
		"and the pod is then collected": {story: later(dies(running()), mnt).NodeGone().Finish("web"),
			cause: "instance-lost", outcome: "terminated", steps: steps("Unknown", "lease GC"), serious: lost},
	})
}
