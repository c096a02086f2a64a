package disruptor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const terminationHandlerName = "aws-node-termination-handler"

// terminationHandler is aws-node-termination-handler. Its taints and Events are both opt-in; without
// them only its cordon shows, which gives no cause.
func terminationHandler() Disruptor {
	const prefix = terminationHandlerName + "/"
	return Disruptor{
		Name: terminationHandlerName,
		Markers: []Marker{
			{Taint: prefix + "spot-itn", Cause: lifecycle.CauseSpotInterruption},
			{Taint: prefix + "scheduled-maintenance", Cause: lifecycle.CauseCloudMaintenance},
			{Taint: prefix + "asg-lifecycle-termination", Cause: lifecycle.CauseScaleDown},
			// By default it only cordons on a recommendation, and the node can run on for days.
			{Taint: prefix + "rebalance-recommendation", Cause: lifecycle.CauseSpotInterruption, Standing: true},
		},
		ReadEvent: readTerminationHandlerEvent,
	}
}

// readTerminationHandlerEvent reads only the notices. The handler announces each pod's eviction before
// it tries, and the drain's end while pods still stop.
func readTerminationHandlerEvent(e Event) (lifecycle.Observation, bool) {
	var cause lifecycle.Cause
	switch {
	case e.Component == terminationHandlerName:
		cause = noticeCause(e.Reason, e.Message)
	case e.Component == "" && slices.Contains(noticeReasons, e.Reason): // a table with no source
		cause = noticeCause("", e.Message)
	}
	if cause == "" {
		return nothing()
	}
	return e.states(notice(terminationHandlerName, cause))
}

var noticeReasons = []string{"SpotInterruption", "ScheduledEvent", "ASGLifecycle", "SQSTermination"}

// noticeCause reads a notice by an Event's reason or a log line's kind. In queue mode all have one of those, unless
// the log format is version 2, so the description decides. A recommendation is no notice, and a state change follows the act.
func noticeCause(kind, description string) lifecycle.Cause {
	begins := func(words string) bool { return strings.HasPrefix(description, words) }
	switch {
	case begins("ASG Lifecycle Launch"):
		return ""
	case kind == "SpotInterruption", kind == "SPOT_ITN", begins("Spot Interruption"), begins("Spot ITN"):
		return lifecycle.CauseSpotInterruption
	case kind == "ScheduledEvent", kind == "SCHEDULED_EVENT", begins("AWS Health"), strings.Contains(description, " will occur between "):
		return lifecycle.CauseCloudMaintenance
	case kind == "ASGLifecycle", kind == "ASG_LIFECYCLE", begins("ASG Lifecycle"), strings.Contains(description, "target lifecycle state"):
		return lifecycle.CauseScaleDown
	}
	return ""
}

// oldDrainEnd is from before the handler's log had keys.
var oldDrainEnd = regexp.MustCompile(`^Node "([^"]+)" successfully (?:cordoned and )?drained`)

// ReadTerminationHandlerLine reads the handler's log. A line that tells of no disruption gives no facts.
func ReadTerminationHandlerLine(line LogLine) (Statement, bool) {
	if m := oldDrainEnd.FindStringSubmatch(line.Message); m != nil {
		line.Message, line.Node = "Node successfully cordoned and drained", m[1]
	}
	s, cause := Statement{Node: line.Node}, noticeCause(line.Notice, line.Description)
	if cause == "" && strings.HasPrefix(line.Description, "Rebalance recommendation") && strings.HasSuffix(line.Message, "drained") {
		cause = lifecycle.CauseSpotInterruption // it was told to act on one
	}
	switch line.Message {
	case "Adding new event to the event store", "Requesting instance drain":
		if cause != "" {
			s.Facts = []lifecycle.Fact{notice(terminationHandlerName, cause)}
		}
	case "Draining the node":
		s.Facts = drainBegun(terminationHandlerName, "")
	case "Node successfully cordoned":
		s.Facts = []lifecycle.Fact{{Kind: lifecycle.Cordoned, Actor: terminationHandlerName}}
	case "Node successfully cordoned and drained": // the line of the drain's start can be missing
		s.Facts = []lifecycle.Fact{
			{Kind: lifecycle.Draining, Actor: terminationHandlerName, Cause: cause, Inferred: true},
			{Kind: lifecycle.DrainFinished, Actor: terminationHandlerName, Inferred: true},
		}
	default:
		return s, false
	}
	return s, true
}
