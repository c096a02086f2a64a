package collect

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// sight is what the evidence could have shown. Finding no disruption proves nothing without it.
type sight struct {
	// ofNodes is true once there is evidence of a kind that tells of nodes.
	ofNodes bool
	// sign is the first place that tells of a disruption without opening one.
	sign lifecycle.Source
}

// Blindness says why finding no disruption does not show that there was none. It is empty if it does show that.
func (e *Evidence) Blindness() string {
	switch {
	case e.sight.sign.File != "":
		return fmt.Sprintf("No disruption could be shown, but line %d of %s is a sign of one. "+
			"Add the node's Events, or its disruptor's log.", e.sight.sign.Line, e.sight.sign.File)
	case !e.sight.ofNodes:
		return "This evidence cannot show whether a node was disrupted, since nothing in it would tell of that. " +
			"Add `kubectl get events -A -o json`, the Nodes, or a disruptor's log."
	}
	return ""
}

func (s *sight) noteObject(object kube.Object) {
	switch o := object.(type) {
	case *corev1.Node, *kube.NodeClaim:
		s.ofNodes = true
	case *corev1.Event:
		about := lifecycle.Object(kube.QualifiedKind(o.InvolvedObject.Kind, o.InvolvedObject.APIVersion))
		s.ofNodes = s.ofNodes || about == lifecycle.ObjectNode || about == lifecycle.ObjectClaim
	}
}

// NoteSign takes a line that tells of a disruption, and too little to show one.
func (f *File) NoteSign(line int) {
	if f.sight.sign.File == "" {
		f.sight.sign = f.Source(line)
	}
}

func (s *sight) noteSign(o *lifecycle.Observation) {
	if s.sign.File != "" || o.Source.Watched {
		return
	}
	isSign := false
	if p := o.Pod; p != nil {
		isSign = p.EvictedFor != "" || p.Rejected || p.Collected || !p.Killed.At.IsZero() || !p.ForcedBy.IsZero()
	}
	for i := range o.Facts {
		f := &o.Facts[i]
		isUncordon := f.Kind == lifecycle.Cordoned && f.Off && f.Actor != "" && o.StateOf == ""
		isSign = isSign || isUncordon || f.Kind == lifecycle.Warned || f.Kind == lifecycle.InstanceDown || f.Kind == lifecycle.NodePresent
	}
	if isSign {
		s.sign = o.Source
	}
}
