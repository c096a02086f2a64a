package rules

import (
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// describeObstacle says in one clause why a workload lacks a ready pod, or lacked one.
func describeObstacle(w lifecycle.Workload, o lifecycle.Obstacle, isNow bool) string {
	tense := func(present, past string) string {
		if isNow {
			return present
		}
		return past
	}
	pod := "its new pod " + w.Namespace + "/" + o.Pod
	is, can, has := tense(" is", " was"), tense(" cannot", " could not"), tense(" has", " had")
	switch o.Reason {
	case lifecycle.QuotaFull:
		return "a ResourceQuota" + is + " full (" + o.Detail + ")"
	case lifecycle.CreateRefused:
		return "the API server " + tense("refuses", "refused") + " its new pod"
	case lifecycle.PoolAtLimit:
		return pod + has + " no node, because the NodePool" + is + " at its limit (" + o.Detail + ")"
	case lifecycle.Unschedulable:
		return pod + has + " no node" + inBrackets(o.Detail)
	case lifecycle.VolumeAttached:
		return "a volume of " + pod + is + " still attached to another node"
	case lifecycle.VolumeFails:
		return "a volume of " + pod + can + " be attached or mounted"
	case lifecycle.ImageNotPulled:
		return "the image of " + pod + can + " be pulled" + inBrackets(o.Detail)
	case lifecycle.CannotStart:
		return pod + can + " start" + inBrackets(o.Detail)
	case lifecycle.StillStarting:
		return pod + is + " still starting"
	case lifecycle.CrashLoops:
		return pod + is + " crashing again and again" + inBrackets(o.Detail)
	case lifecycle.NotTurningReady:
		return pod + is + " running, but not Ready"
	}
	return "no new pod" + has + " been created"
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// nextForObstacle has one command that changes nothing.
func nextForObstacle(w lifecycle.Workload, o lifecycle.Obstacle) string {
	describe := kubectl("describe pod -n %s %s", w.Namespace, o.Pod)
	switch o.Reason {
	case lifecycle.NoNewPod:
		return whenNewPodComes(w) + " Look for the old pod: " + kubectl("get pods -n %s -o wide", w.Namespace)
	case lifecycle.QuotaFull:
		return "Raise the quota, so that a new pod fits while the old one stops: " + kubectl("describe quota -n %s", w.Namespace)
	case lifecycle.CreateRefused:
		return "Read why: " + kubectl("get events -n %s --field-selector reason=FailedCreate", w.Namespace)
	case lifecycle.PoolAtLimit:
		return "Raise the NodePool's limits, so that it can add a node: " + kubectl("get nodepools -o wide")
	case lifecycle.Unschedulable:
		return "See whether a node is on its way, and what the pod needs of one: " + describe
	case lifecycle.VolumeAttached:
		return "The volume must detach from the old node first: " + kubectl("get volumeattachments")
	case lifecycle.CrashLoops:
		return "Read why it stops: " + kubectl("logs -n %s %s --all-containers --previous", w.Namespace, o.Pod)
	case lifecycle.NotTurningReady:
		return "See what its readiness probe says: " + describe
	}
	return "Read the new pod's Events: " + describe
}

func whenNewPodComes(w lifecycle.Workload) string {
	if w.Kind == string(lifecycle.ObjectStatefulSet) {
		return "A StatefulSet starts a new pod only when the old one is gone. If its machine is off for certain, delete the Node."
	}
	return "A new pod comes only after the old one is deleted. On a silent node, that takes 5 minutes unless its tolerations say less."
}

// shortfallOf is what the new pod of that pod's workload waits for, if the drain waits for that.
func (e *evaluation) shortfallOf(p *lifecycle.Pod) (obstacle lifecycle.Obstacle, found bool) {
	i, found := slices.BinarySearchFunc(e.Shortfalls, p.Workload(), func(s lifecycle.Shortfall, w lifecycle.Workload) int {
		return s.Compare(w)
	})
	if found {
		obstacle = e.Shortfalls[i].Obstacle
	}
	return obstacle, found
}

// blameShortfall turns the blame from a budget to the new pod that it waits for.
func (e *evaluation) blameShortfall(b Blocker, p *lifecycle.Pod) Blocker {
	obstacle, found := e.shortfallOf(p)
	if !found || p.Overlap.Blocks {
		return b
	}
	b.Why += ", which protects the workload while " + describeObstacle(p.Workload(), obstacle, p.Blocked && e.waitsNow())
	b.Next = "Keep the budget. " + nextForObstacle(p.Workload(), obstacle)
	return b
}

// explainHold adds what the replacement of a pod that surge holds is waiting for.
func (e *evaluation) explainHold(b Blocker, p *lifecycle.Pod) Blocker {
	if obstacle, found := e.shortfallOf(p); found {
		b.Why += "; " + describeObstacle(p.Workload(), obstacle, e.waitsNow())
		b.Next = nextForObstacle(p.Workload(), obstacle)
	}
	return b
}
