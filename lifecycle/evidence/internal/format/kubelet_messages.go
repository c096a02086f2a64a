package format

import (
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// happening is what a kubelet's line tells of.
type happening int

const (
	nothing happening = iota
	knownBefore
	registered
	turnedReady
	turnedNotReady
	shutdownBegan
	shutdownCancelled
	nodeMissing
	podAdded
	podDeleted
	podRemoved
	podRejected
	podKilled // by the shutdown manager
	podEnded
	hookOverran
	containerKilled // for any reason
)

var happenings = map[string]happening{
	"Node was previously registered":                                      knownBefore,
	"Successfully registered node":                                        registered,
	"Recording event message for node":                                    turnedReady,
	"Fast updating node status as it just became ready":                   turnedReady,
	"Node became not ready":                                               turnedNotReady,
	"Shutdown manager detected new shutdown event":                        shutdownBegan,
	"Shutdown manager detected new shutdown event, isNodeShuttingDownNow": shutdownBegan,
	"Shutdown manager processing shutdown event":                          shutdownBegan,
	"Error updating node status, will retry":                              nodeMissing,
	"SyncLoop ADD":                                                        podAdded,
	"SyncLoop DELETE":                                                     podDeleted,
	"SyncLoop REMOVE":                                                     podRemoved,
	"Pod admission denied":                                                podRejected,
	"Shutdown manager killing pod with gracePeriod":                       podKilled,
	"Shutdown manager finished killing pod":                               podEnded,
	"PreStop hook not completed in grace period":                          hookOverran,
	"Killing container with a grace period":                               containerKilled,
}

func isKubeletMessage(message string) bool { return happenings[message] != nothing }

func (l *kubeletLine) happening() happening {
	h := happenings[l.message]
	switch {
	case h == shutdownBegan && (l.event == "false" || l.event == "cancelled"):
		return shutdownCancelled
	case h == turnedReady && l.event != "" && l.event != "NodeReady",
		h == podRejected && l.reason != "NodeShutdown",
		// The kubelet's cache says "node"; only the API server's "nodes" proves it.
		h == nodeMissing && !missingNode.MatchString(l.failed),
		// A kubelet that has just started has not gone down.
		h == turnedNotReady && !l.shuttingDown() && l.starting():
		return nothing
	default:
		return h
	}
}

func (l *kubeletLine) shuttingDown() bool {
	return strings.Contains(l.condition, disruptor.ShuttingDown)
}

func (l *kubeletLine) starting() bool {
	return strings.Contains(l.condition, "not initialized") || strings.Contains(l.condition, " yet")
}
