package kube

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

func (t Translator) node(c Change, node *corev1.Node) lifecycle.Observation {
	f := facts{Change: c, list: make([]lifecycle.Fact, 0, usualFacts)}
	f.moment(lifecycle.Fact{Kind: lifecycle.Created}, node.CreationTimestamp)
	f.readiness(node)
	cordoned := cordon(node)
	cordoned.Off = cordoned.Off && !t.Disruptors.Cordons(node)
	f.now(cordoned)

	deleted := orZero(node.DeletionTimestamp)
	f.moment(lifecycle.Fact{Kind: lifecycle.NodeDeleted}, deleted)
	tainted, flagged := t.Disruptors.Sample(node)
	switch {
	case tainted.Off:
	case deleted.IsZero():
		tainted.Stamp = node.ResourceVersion
	case c.Type == watch.Added && tainted.Since.IsZero():
		tainted.Since, tainted.Inferred = deleted.UTC(), true
	}
	f.now(tainted)
	f.now(flagged)
	// Only Karpenter's termination sets this, so it tells "draining" from "merely tainted".
	if node.Labels[corev1.LabelNodeExcludeBalancers] == lifecycle.Karpenter {
		f.moment(lifecycle.Fact{Kind: lifecycle.Draining, Actor: lifecycle.Karpenter}, deleted)
	}
	if c.gone() {
		f.now(lifecycle.Fact{Kind: lifecycle.NodeGone})
	}

	about := lifecycle.Subject{Node: node.Name, NodeUID: string(node.UID), ProviderID: node.Spec.ProviderID}
	for _, owner := range node.OwnerReferences {
		if owner.Kind == "NodeClaim" {
			about.Claim, about.ClaimUID = owner.Name, string(owner.UID)
		}
	}
	traits := traitsOf(node.Labels)
	traits.KubeletVersion = node.Status.NodeInfo.KubeletVersion
	return lifecycle.Observation{
		StateOf: lifecycle.ObjectNode, About: about, Traits: traits, Facts: f.list, Posted: posted(c, node), Joining: joiningNode(c, node),
		Candidacy: candidacyOfNode(c, node, tainted), Announced: ConditionOf(node, AnnounceCondition).LastHeartbeatTime.UTC(),
	}
}

func posted(c Change, node *corev1.Node) *lifecycle.Posted {
	ready := ConditionOf(node, corev1.NodeReady)
	if ready.LastHeartbeatTime.IsZero() || ready.Status == corev1.ConditionUnknown {
		return nil
	}
	return &lifecycle.Posted{At: ready.LastHeartbeatTime.UTC(), IsFirst: c.isCreation(), IsChange: c.Type == watch.Modified}
}

func (f *facts) readiness(node *corev1.Node) {
	for _, c := range node.Status.Conditions {
		if c.Type == disruptor.ShutdownCondition && c.Status == corev1.ConditionTrue {
			f.moment(lifecycle.Fact{Kind: lifecycle.Shutdown}, c.LastTransitionTime)
		}
		if c.Type != corev1.NodeReady {
			continue
		}
		level := lifecycle.Fact{Kind: lifecycle.NotReady, Since: c.LastTransitionTime.UTC()}
		switch {
		case c.Status == corev1.ConditionTrue:
			level.Kind = lifecycle.Ready
		case c.Reason == "NodeStatusNeverUpdated": // a node that never joined has not gone silent
			level.Since = node.CreationTimestamp.UTC()
		case c.Status == corev1.ConditionUnknown:
			level.Kind = lifecycle.Unknown
		case c.Message == disruptor.ShuttingDown:
			f.moment(lifecycle.Fact{Kind: lifecycle.Shutdown}, c.LastTransitionTime)
		case strings.Contains(c.Message, disruptor.ShuttingDown): // it may have been NotReady for another reason first
			f.moment(lifecycle.Fact{Kind: lifecycle.Shutdown, Inferred: true}, c.LastHeartbeatTime)
		}
		f.now(level)
	}
}

func cordon(node *corev1.Node) lifecycle.Fact {
	level := lifecycle.Fact{Kind: lifecycle.Cordoned, Off: !node.Spec.Unschedulable}
	if level.Off {
		return level
	}
	if entries := disruptor.CordonManagers(node); len(entries) > 0 {
		level.Actor, level.Since = entries[0].Manager, orZero(entries[0].Time).UTC()
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnschedulable {
			level.Since = lifecycle.Earliest(level.Since, orZero(taint.TimeAdded).UTC())
		}
	}
	// What we cordon or evict ourselves is no evidence of a drain.
	if level.Actor == FieldManager || node.Annotations[DrainFirstAnnotation] != "" {
		return lifecycle.Fact{Kind: lifecycle.Cordoned, Off: true}
	}
	return level
}

// AnnouncesShutdown reports whether a Ready condition is the kubelet's word that it is shutting down.
func AnnouncesShutdown(ready corev1.NodeCondition) bool {
	return ready.Status == corev1.ConditionFalse && strings.Contains(ready.Message, disruptor.ShuttingDown)
}

// ConditionOf returns the Node's condition of that type, or the zero one.
func ConditionOf(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.NodeCondition{}
}

func traitsOf(labels map[string]string) lifecycle.Traits {
	return lifecycle.Traits{
		Pool: cmp.Or(labels["karpenter.sh/nodepool"], labels["eks.amazonaws.com/nodegroup"],
			labels["cloud.google.com/gke-nodepool"], labels["kubernetes.azure.com/agentpool"]),
		InstanceType: labels[corev1.LabelInstanceTypeStable],
		CapacityType: disruptor.CapacityType(labels),
		Region:       labels[corev1.LabelTopologyRegion],
		Zone:         labels[corev1.LabelTopologyZone],
	}
}
