package disruptor

import (
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

var (
	assigned     = regexp.MustCompile(`^Successfully assigned \S+ to (\S+)`)
	createdPod   = regexp.MustCompile(`^(?:Created pod: |[Cc]reate Pod )(\S+)`)
	transition   = regexp.MustCompile(`^Status condition transitioned, Type: (\w+), Status: \w+ -> (\w+), Reason: (\w*)`)
	protectedPod = regexp.MustCompile(`[Pp]od "([^/"]+)/([^"]+)" has "karpenter.sh/do-not|` +
		`do-not-disrupt" annotation \(Pod=([^/ ]+)/([^) ]+)\)`)
)

// readStateEvent reads the Events that only repeat an object's state. They matter when that state was
// not watched, and would otherwise have to be stored for every pod.
func readStateEvent(e Event) (lifecycle.Observation, bool) {
	if e.Watched {
		return nothing()
	}
	if m := transition.FindStringSubmatch(e.Message); m != nil {
		return readTransition(e, m[1], m[2], m[3])
	}
	switch e.Reason {
	case "Scheduled":
		if m := assigned.FindStringSubmatch(e.Message); m != nil {
			return e.tellsOfPod(lifecycle.Pod{Node: m[1], Created: e.First})
		}
	case "Started":
		return e.tellsOfPod(lifecycle.Pod{AliveUntil: e.Last})
	case "NodeNotReady":
		return e.tellsOfPodAndNode(lifecycle.Pod{AliveUntil: e.Last}, lifecycle.Fact{Kind: lifecycle.NotReady, Inferred: true})
	case "Killing":
		if strings.HasPrefix(e.Message, "Stopping container") { // and not a restart after a failed probe
			return e.tellsOfPod(lifecycle.Pod{AliveUntil: e.First, Fate: lifecycle.Fate{Deleted: lifecycle.Stop{At: e.First}}})
		}
	case "SuccessfulCreate":
		return readOwnership(e)
	case "DisruptionBlocked":
		if strings.Contains(e.Message, "marked for deletion") && e.Kind == lifecycle.ObjectNode { // repeated until the Node is gone
			return e.states(lifecycle.Fact{Kind: lifecycle.NodePresent})
		}
		if m := protectedPod.FindStringSubmatch(e.Message); m != nil && e.Kind == lifecycle.ObjectNode {
			profile := lifecycle.Profile{Namespace: m[1] + m[3], DoNotDisrupt: true}
			return lifecycle.Observation{Pod: &lifecycle.Pod{Name: m[2] + m[4], Node: e.Name, Profile: profile, AliveUntil: e.Last}}, true
		}
	}
	return nothing()
}

func readOwnership(e Event) (lifecycle.Observation, bool) {
	m := createdPod.FindStringSubmatch(e.Message)
	if m == nil {
		return nothing()
	}
	profile := lifecycle.Profile{Namespace: e.Namespace, Role: lifecycle.RoleWorkload}
	if e.Kind == "DaemonSet" {
		profile.Role, profile.OwnerKind, profile.Owner = lifecycle.RoleDaemonSet, "DaemonSet", e.Name
	}
	return lifecycle.Observation{Pod: &lifecycle.Pod{Name: m[1], Profile: profile}}, true
}

// readTransition reads what Karpenter reports of each change of a Node's or a NodeClaim's conditions.
func readTransition(e Event, condition, status, reason string) (lifecycle.Observation, bool) {
	if reboot, ok := RebootFact(condition, status, reason); ok && e.Kind == lifecycle.ObjectClaim {
		return e.states(reboot)
	}
	fact := lifecycle.Fact{Actor: lifecycle.Karpenter}
	change := string(e.Kind) + " " + condition + "=" + status
	switch {
	case change == "Node Ready=True":
		fact = lifecycle.Fact{Kind: lifecycle.Ready}
	case change == "Node Ready=False" && strings.Contains(e.Message, ShuttingDown):
		return e.states(lifecycle.Fact{Kind: lifecycle.Shutdown}, lifecycle.Fact{Kind: lifecycle.NotReady})
	case change == "Node Ready=False":
		fact = lifecycle.Fact{Kind: lifecycle.NotReady}
	case change == "Node Ready=Unknown" && reason != "NodeStatusNeverUpdated":
		fact = lifecycle.Fact{Kind: lifecycle.Unknown}
	case change == "NodeClaim Registered=True":
		fact = lifecycle.Fact{Kind: lifecycle.Registered}
	case change == "NodeClaim Initialized=True":
		fact = lifecycle.Fact{Kind: lifecycle.Initialized}
	case change == "NodeClaim Drained=True":
		fact.Kind = lifecycle.DrainFinished
	case change == "NodeClaim VolumesDetached=True", change == "NodeClaim VolumesDetached=False":
		fact.Kind = lifecycle.VolumesDetached
	case change == "NodeClaim InstanceTerminating=True":
		fact.Kind = lifecycle.TerminateCalled
	default:
		return nothing()
	}
	return e.states(fact)
}
