package rules

import (
	"cmp"
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// BirthStalled finds a new node that is not Ready, or not initialized, after its time.
const BirthStalled Name = "birth-stalled"

// birthStalled has no check of disruptions.
var birthStalled = Rule{Name: BirthStalled, Severity: Warning}

func stallOf(b *lifecycle.Birth, s Settings) (f Finding, found bool) {
	end := cmp.Or(b.End, b.AsOf)
	ready := lifecycle.Earliest(b.Ready, end)
	f = Finding{Ongoing: b.End.IsZero(), Evidence: []Evidence{{b.Start, "its birth began", b.Source}}}
	verb := "was"
	if f.Ongoing {
		verb = "is"
	}
	// A node that has joined was Ready, even if the evidence does not say when.
	isTimed := !b.NodeCreated.IsZero() && !b.ReadyUnseen && (!b.Ready.IsZero() || b.Outcome != lifecycle.BirthJoined)
	isLate := isTimed && ready.Sub(b.NodeCreated) >= s.JoinStall
	switch {
	case isLate && b.Ready.IsZero():
		f.At = b.NodeCreated.Add(s.JoinStall)
		f.Message = fmt.Sprintf("The new node %s not Ready after %s.", verb, phrase.Span(ready.Sub(b.NodeCreated)))
	case b.Took() >= s.BirthStall:
		f.At = b.Start.Add(s.BirthStall)
		f.Message = fmt.Sprintf("The new node %s %s after %s.", verb, stageOf(b), phrase.Span(b.Took()))
	case isLate:
		f.At, f.Ongoing = b.NodeCreated.Add(s.JoinStall), false
		f.Message = fmt.Sprintf("The new node took %s to turn Ready.", phrase.Span(ready.Sub(b.NodeCreated)))
	default:
		return f, false
	}
	explainStall(&f, b)
	return f, true
}

func stageOf(b *lifecycle.Birth) string {
	switch step, _ := b.Waiting(); step {
	case lifecycle.StepLaunch:
		return "not launched"
	case lifecycle.StepRegister:
		return "not registered"
	case lifecycle.StepInitialize:
		return "not initialized"
	}
	return "initialized only"
}

// explainStall blames what the birth waits on now or, once that is over, what it waited on the longest.
func explainStall(f *Finding, b *lifecycle.Birth) {
	var longest lifecycle.TimedHoldup
	for _, step := range b.Steps {
		if w := step.LongestWait(); w.Length() >= longest.Length() {
			longest, f.Step = w, step.Name
		}
	}
	holdup, waits := longest.Holdup, "It waited on "
	if f.Ongoing {
		f.Step, holdup = b.Waiting()
		waits = "It waits on "
	}
	if holdup.On != "" {
		f.Message += " " + waits + HoldupText(holdup) + "."
	}
	if !f.Ongoing {
		f.Next = "If this repeats, look at what it waited on in the next new node, or give the pool more time."
		return
	}
	f.Next = adviceOn(holdup, b)
	var broken []string
	f.Objects, broken = BrokenPods(b)
	for _, sentence := range broken {
		f.Evidence = append(f.Evidence, Evidence{At: b.AsOf, Text: sentence})
	}
	if len(broken) > 0 {
		f.Message += " Of its DaemonSet pods, " + phrase.SomeOf(broken) + "."
	}
}

var podFaults = map[lifecycle.ObstacleReason]string{
	lifecycle.ImageNotPulled:  "cannot pull its image",
	lifecycle.CannotStart:     "cannot start",
	lifecycle.CrashLoops:      "has crashed",
	lifecycle.PodFailed:       "has failed",
	lifecycle.NotTurningReady: "does not stay Ready",
}

var holders = map[lifecycle.Holder]string{
	lifecycle.HolderCloud:     "the cloud",
	lifecycle.HolderKubelet:   "the kubelet",
	lifecycle.HolderCNI:       "the CNI",
	lifecycle.HolderTaint:     "the startup taint",
	lifecycle.HolderResource:  "the resource",
	lifecycle.HolderDriver:    "the DRA driver",
	lifecycle.HolderKarpenter: "Karpenter",
}

// HoldupText words what a birth waits on, such as "the startup taint node.cilium.io/agent-not-ready".
func HoldupText(h lifecycle.Holdup) string {
	text := holders[h.On]
	if h.Name != "" {
		text += " " + h.Name
	}
	if h.Detail != "" {
		text += " (" + h.Detail + ")"
	}
	return text
}

func adviceOn(h lifecycle.Holdup, b *lifecycle.Birth) string {
	if b.Node == "" {
		look := kubectl("describe nodeclaim %s", b.Claim)
		if h.On == lifecycle.HolderKubelet {
			return "Read the instance's console output, and check that it may reach and join the cluster: " + look
		}
		return "Read Karpenter's log, and " + look
	}
	if !b.Down.IsZero() || b.Silent {
		return "The node went down. Look at its instance in the cloud, and at " + kubectl("describe node %s", b.Node)
	}
	pods := kubectl("get pods -A --field-selector spec.nodeName=%s", b.Node)
	switch h.On {
	case lifecycle.HolderCNI:
		return "Look at the CNI's pod on the node: " + pods
	case lifecycle.HolderTaint:
		return "Look at the pod or controller that should remove the taint: " + pods
	case lifecycle.HolderResource, lifecycle.HolderDriver:
		return "Look at the device plugin or driver on the node: " + pods
	}
	return "Read the kubelet's log, and " + kubectl("describe node %s", b.Node)
}
