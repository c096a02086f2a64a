package disruptor

import (
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// This file reads what a cloud records of its instances. Each function returns nil for a record that tells of no end.

const ec2 = "ec2"

var instanceDown = lifecycle.Fact{Kind: lifecycle.InstanceDown}

func notice(actor string, cause lifecycle.Cause) lifecycle.Fact {
	return lifecycle.Fact{Kind: lifecycle.Warned, Actor: actor, Cause: cause}
}

// ReadCloudTrail reads a call that succeeded, or an event of EC2's own.
func ReadCloudTrail(eventName, caller, userAgent string) []lifecycle.Fact {
	switch eventName {
	case "BidEvictedEvent":
		return []lifecycle.Fact{notice(ec2, lifecycle.CauseSpotInterruption), instanceDown}
	case "StopInstances":
		return []lifecycle.Fact{instanceDown}
	case "TerminateInstances", "TerminateInstanceInAutoScalingGroup":
		return []lifecycle.Fact{terminateCall(caller, strings.ToLower(userAgent))}
	}
	return nil
}

func terminateCall(caller, userAgent string) lifecycle.Fact {
	call := lifecycle.Fact{Kind: lifecycle.TerminateCalled, Actor: caller}
	switch {
	case strings.Contains(userAgent, lifecycle.Karpenter):
		call.Actor = lifecycle.Karpenter
	case strings.Contains(userAgent, autoscaler):
		call.Actor, call.Cause = autoscaler, lifecycle.CauseScaleDown
	case strings.Contains(userAgent, "aws-cli"), strings.Contains(userAgent, "console"), strings.HasPrefix(userAgent, "mozilla"):
		call.Cause = lifecycle.CauseManual
	}
	return call
}

// ReadEventBridge reads an event by its detail-type. The state is an instance's, or the category of a Health event.
func ReadEventBridge(detailType, state string) []lifecycle.Fact {
	switch detailType {
	case "EC2 Spot Instance Interruption Warning":
		return []lifecycle.Fact{notice(ec2, lifecycle.CauseSpotInterruption)}
	case "AWS Health Event":
		if state == "scheduledChange" {
			return []lifecycle.Fact{notice(ec2, lifecycle.CauseCloudMaintenance)}
		}
	case "EC2 Instance-terminate Lifecycle Action":
		return []lifecycle.Fact{notice(ec2, lifecycle.CauseScaleDown)}
	case "EC2 Instance State-change Notification":
		if state == "stopping" || state == "stopped" || state == "shutting-down" || state == "terminated" {
			return []lifecycle.Fact{instanceDown}
		}
	}
	return nil
}

// ReadComputeEngine reads a system event of Google's cloud by its method.
func ReadComputeEngine(method string) []lifecycle.Fact {
	switch method {
	case "compute.instances.preempted":
		return []lifecycle.Fact{notice(gkeName, lifecycle.CauseSpotInterruption), instanceDown}
	case "compute.instances.terminateOnHostMaintenance":
		return []lifecycle.Fact{notice(gkeName, lifecycle.CauseCloudMaintenance), instanceDown}
	case "compute.instances.hostError":
		return []lifecycle.Fact{notice(gkeName, lifecycle.CauseInstanceLost), instanceDown}
	}
	return nil
}
