package disruptor

import (
	"cmp"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Event is a Kubernetes Event of either API.
type Event struct {
	// Kind, Namespace, Name and UID are those of the object that it is about.
	Kind                 lifecycle.Object
	Namespace, Name, UID string
	Reason, Message      string
	// Component reported it, from Host if it is a kubelet.
	Component, Host string
	// Node is where its pod ran, if the evidence says so.
	Node string
	// First and Last are the times of its first and latest occurrence.
	First, Last time.Time
	// Watched is true if the state of every Node, NodeClaim and Pod arrives beside it.
	Watched bool
}

func (e Event) subject() lifecycle.Subject {
	switch {
	case e.Kind == lifecycle.ObjectClaim:
		return lifecycle.Subject{Claim: e.Name, ClaimUID: e.UID}
	case e.Kind != lifecycle.ObjectNode:
		return lifecycle.Subject{}
	case e.UID == e.Name: // as kubelets write it
		return lifecycle.Subject{Node: e.Name}
	}
	return lifecycle.Subject{Node: e.Name, NodeUID: e.UID}
}

// states dates the facts, once for the first and once for the latest occurrence, and attaches them
// to the Event's Node or NodeClaim.
func (e Event) states(facts ...lifecycle.Fact) (lifecycle.Observation, bool) {
	o := lifecycle.Observation{About: e.subject()}
	for _, f := range facts {
		f.At = e.First
		o.Facts = append(o.Facts, f)
		if f.Until.IsZero() && e.Last.Sub(e.First) > lifecycle.Tolerance {
			f.At = e.Last
			o.Facts = append(o.Facts, f)
		}
	}
	return o, o.About.Name() != ""
}

// tellsOfPod attaches what is known to the Event's pod.
func (e Event) tellsOfPod(p lifecycle.Pod) (lifecycle.Observation, bool) {
	p.Namespace, p.Name, p.UID = e.Namespace, e.Name, e.UID
	if p.Node == "" && e.Component == "kubelet" {
		p.Node = e.Host
	}
	p.Node = cmp.Or(p.Node, e.Node)
	return lifecycle.Observation{Pod: &p}, e.Kind == lifecycle.ObjectPod
}

// tellsOfPodAndNode also states a fact of the pod's node, if that is known.
func (e Event) tellsOfPodAndNode(p lifecycle.Pod, f lifecycle.Fact) (lifecycle.Observation, bool) {
	o, ok := e.tellsOfPod(p)
	if ok && e.Node != "" {
		f.At = e.First
		o.About, o.Facts = lifecycle.Subject{Node: e.Node}, []lifecycle.Fact{f}
	}
	return o, ok
}

func nothing() (lifecycle.Observation, bool) { return lifecycle.Observation{}, false }
