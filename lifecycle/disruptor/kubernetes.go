package disruptor

import (
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// ShuttingDown is in the Ready condition of a kubelet that has announced a shutdown.
const ShuttingDown = "node is shutting down"

var deadDaemonPod = regexp.MustCompile(`daemon pod ([^/ ]+)/(\S+) on node ([^, ]+)`)

// readKubernetesEvent reads the kubelet and the control plane's own controllers.
func readKubernetesEvent(e Event) (lifecycle.Observation, bool) {
	if o, ok := readStateEvent(e); ok {
		return o, true
	}
	switch e.Kind {
	case lifecycle.ObjectNode:
		return readNodeEvent(e)
	case lifecycle.ObjectPod:
		return readPodEvent(e)
	}
	if e.Reason != "FailedDaemonPod" && e.Reason != "SucceededDaemonPod" {
		return nothing()
	}
	if m := deadDaemonPod.FindStringSubmatch(e.Message); m != nil {
		profile := lifecycle.Profile{Namespace: m[1], Role: lifecycle.RoleDaemonSet, OwnerKind: "DaemonSet", Owner: e.Name}
		return lifecycle.Observation{Pod: &lifecycle.Pod{Name: m[2], Node: m[3], Profile: profile, Fate: lifecycle.Fate{Gone: e.Last}}},
			true
	}
	return nothing()
}

func readNodeEvent(e Event) (lifecycle.Observation, bool) {
	switch e.Reason {
	case "Shutdown":
		if !strings.Contains(e.Message, "cancel") {
			return e.states(lifecycle.Fact{Kind: lifecycle.Shutdown})
		}
	case "Rebooted":
		return e.states(lifecycle.Fact{Kind: lifecycle.Booted})
	case "NodeReady":
		return e.states(lifecycle.Fact{Kind: lifecycle.Ready})
	case "NodeNotReady":
		// The node controller uses the kubelet's words for Unknown. With no source, only the UID tells them apart.
		if e.Component == "kubelet" || e.Component == "" && e.subject().NodeUID == "" {
			return e.states(lifecycle.Fact{Kind: lifecycle.NotReady, Inferred: e.Component == ""})
		}
		return e.states(lifecycle.Fact{Kind: lifecycle.Unknown})
	case "NodeNotSchedulable", "NodeSchedulable":
		return e.states(lifecycle.Fact{Kind: lifecycle.Cordoned, Off: e.Reason == "NodeSchedulable", Inferred: true})
	case "DeletingNode":
		return e.states(lifecycle.Fact{Kind: lifecycle.NodeDeleted, Actor: e.Component})
	case "RemovingNode":
		return e.states(lifecycle.Fact{Kind: lifecycle.NodeGone, Inferred: true})
	}
	return nothing()
}

func readPodEvent(e Event) (lifecycle.Observation, bool) {
	if e.Reason == "NodeShutdown" {
		return e.tellsOfPod(lifecycle.Pod{Fate: lifecycle.Fate{Rejected: true, Gone: e.First}})
	}
	return nothing()
}

// The node controllers' messages, as sentences and as they are since structured logging.
var controllerSentences = []sentence{
	says(`^Controller observed a Node deletion(?:: (\S+))?`, lifecycle.Fact{Kind: lifecycle.NodeGone, Inferred: true}),
	says(`Removing Node (\S+) from Controller`, lifecycle.Fact{Kind: lifecycle.NodeGone, Inferred: true}),
	says(`Recording status change NodeNotReady event message for node (\S+)`, lifecycle.Fact{Kind: lifecycle.Unknown}),
	says(`^Node (?:(\S+) )?is unresponsive`, lifecycle.Fact{Kind: lifecycle.Unknown, Inferred: true}),
	says(`^Node (?:(\S+) )?is healthy again`, lifecycle.Fact{Kind: lifecycle.Ready, Inferred: true}),
	says(`deleting node since it is no longer present in cloud provider(?:: (\S+))?`,
		lifecycle.Fact{Kind: lifecycle.NodeDeleted, Actor: "cloud-node-lifecycle-controller"}),
}

// ReadControllerLine reads the logs of kube-controller-manager and of a cloud's controller manager.
func ReadControllerLine(line LogLine) (Statement, bool) {
	if line.Message == "Recording status change event message for node" && line.Status == "NodeNotReady" {
		return Statement{Node: line.Node, Facts: []lifecycle.Fact{{Kind: lifecycle.Unknown}}}, true
	}
	return readSentences(controllerSentences, line)
}
