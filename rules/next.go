package rules

import (
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// NextWhileOpen says what to look at while a disruption waits, with one command that changes nothing.
func (o *Obituary) NextWhileOpen() string {
	step, isWaiting := o.Waiting()
	ongoing := slices.IndexFunc(o.Findings, func(f Finding) bool { return f.Ongoing && f.Next != "" })
	awaited := slices.IndexFunc(o.Impact, func(i lifecycle.Impact) bool { return i.Followed() })
	switch {
	case step.Name == lifecycle.StepDrain && o.DrainWait != nil && len(o.DrainWait.Blockers) > 0:
		return o.DrainWait.Blockers[0].Next
	case ongoing >= 0:
		return o.Findings[ongoing].Next
	case step.Name == lifecycle.StepTaint && len(o.Replacements) > 0:
		return "See how far its replacement is: " + kubectl("describe nodeclaim %s", o.Replacements[0])
	case step.Name == lifecycle.StepDetachVolumes:
		return "See what is still attached: " + kubectl("get volumeattachments")
	case step.Name == lifecycle.StepLeaseGC:
		return "See its Lease: " + kubectl("get lease -n kube-node-lease %s", o.Node)
	case !isWaiting && awaited >= 0:
		return "See how far the new pods are: " + kubectl("get pods -n %s", o.Impact[awaited].Namespace)
	case o.Claim != "" && (step.Name == lifecycle.StepTerminate || o.Node == ""):
		return "See how far Karpenter is: " + kubectl("describe nodeclaim %s", o.Claim)
	}
	return "See how it stands: " + kubectl("describe node %s", o.Node)
}

// NextWhileOpen does so for a node that has not joined yet.
func (b *Birth) NextWhileOpen() string {
	_, holdup := b.Waiting()
	return adviceOn(holdup, &b.Birth)
}

// HowFarReplacementIs is the advice for a pod that surge holds. Its team may run the command.
func HowFarReplacementIs(namespace string) string {
	return "See how far its replacement is: " + kubectl("get pods -n %s", namespace)
}
