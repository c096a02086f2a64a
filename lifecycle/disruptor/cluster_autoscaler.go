package disruptor

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const autoscaler = lifecycle.ClusterAutoscaler

// Its status ConfigMap gets "Scale-down: removing [empty] node N" and "Scale-down: [empty] node N removed".
var scaleDownStatus = regexp.MustCompile(`^Scale-down: (removing )?(?:empty )?node "?([^\s",]+)"?( removed)?`)

// clusterAutoscaler leaves out the DeletionCandidate taint: it marks a node that may never be taken.
func clusterAutoscaler() Disruptor {
	return Disruptor{
		Name:      autoscaler,
		Markers:   []Marker{{Taint: "ToBeDeletedByClusterAutoscaler", Cause: lifecycle.CauseScaleDown, Since: unixSeconds}},
		ReadEvent: readAutoscalerEvent,
	}
}

func unixSeconds(_ *corev1.Node, value string) time.Time {
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err != nil || seconds == 0 {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0)
}

func readAutoscalerEvent(e Event) (lifecycle.Observation, bool) {
	chosen := lifecycle.Fact{Kind: lifecycle.Chosen, Actor: autoscaler, Cause: lifecycle.CauseScaleDown, Inferred: true}
	removed := lifecycle.Fact{Kind: lifecycle.TerminateCalled, Actor: autoscaler, Cause: lifecycle.CauseScaleDown}
	switch {
	case e.Reason == "ScaleDownFailed" && e.Kind == lifecycle.ObjectNode:
		return e.states(lifecycle.Fact{Kind: lifecycle.Abandoned, Actor: autoscaler})
	case e.Reason != "ScaleDown" && e.Reason != "ScaleDownEmpty":
		return nothing()
	case e.Kind == lifecycle.ObjectPod: // sent before the eviction, which a budget may refuse
		return e.tellsOfPodAndNode(lifecycle.Pod{AliveUntil: e.First}, chosen)
	case strings.Contains(e.Message, "marked the node as toBeDeleted"):
		return e.states(chosen)
	case strings.Contains(e.Message, "removed by cluster autoscaler"):
		return e.states(removed)
	}
	m := scaleDownStatus.FindStringSubmatch(e.Message)
	if m == nil || m[1] == "" && m[3] == "" {
		return nothing()
	}
	// Merged Events keep only the last one's message.
	node := Event{Kind: lifecycle.ObjectNode, Name: m[2], First: e.Last, Last: e.Last}
	if m[3] != "" {
		return node.states(removed)
	}
	return node.states(chosen)
}

// Older releases call the taint ToBeDeletedTaint, and newer ones can name several taints at once.
var autoscalerSentences = []sentence{
	says(`Successfully added \S*ToBeDeleted\S* on node (\S+)`,
		lifecycle.Fact{Kind: lifecycle.Tainted, Actor: autoscaler, Cause: lifecycle.CauseScaleDown}),
	says(`Scale-down: removing (?:empty )?node "?([^\s",]+)`,
		lifecycle.Fact{Kind: lifecycle.Chosen, Actor: autoscaler, Cause: lifecycle.CauseScaleDown}),
	says(`All pods removed from (\S+)`, lifecycle.Fact{Kind: lifecycle.DrainFinished, Actor: autoscaler}),
	says(`Successfully released \S*ToBeDeleted\S* on node (\S+)`, lifecycle.Fact{Kind: lifecycle.Abandoned, Actor: autoscaler}),
	says(`Scale-down: couldn't delete node "([^"]+)"`, lifecycle.Fact{Kind: lifecycle.Abandoned, Actor: autoscaler}),
}

// ReadAutoscalerLine reads Cluster Autoscaler's log. Only the Events that it logs tell of its terminate call.
func ReadAutoscalerLine(line LogLine) (Statement, bool) {
	return readSentences(autoscalerSentences, line)
}
