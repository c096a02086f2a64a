package kube

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// SurgeAction is the name of the action that holds evictions.
	SurgeAction = "surge"
	// HoldAnnotation on a pod has its [Hold] as JSON.
	HoldAnnotation = "nodeobit.dev/surge"
)

// Hold is all the state that surge has. It is kept on the pod, so that any replica, or cleanup, can go on from it.
type Hold struct {
	// Since is when the pod's eviction was first refused, and Until when it passes whatever has happened.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Surged is when the pod was taken from its ReplicaSet, which the next two name.
	Surged        time.Time `json:"surged,omitzero"`
	ReplicaSet    string    `json:"replicaSet,omitempty"`
	ReplicaSetUID types.UID `json:"replicaSetUID,omitempty"`
	// SetsDoNotDisrupt is true while the pod's karpenter.sh/do-not-disrupt is ours. FormerDoNotDisrupt is what it had.
	SetsDoNotDisrupt   bool   `json:"setsDoNotDisrupt,omitempty"`
	FormerDoNotDisrupt string `json:"formerDoNotDisrupt,omitempty"`
}

// IsSurged reports whether the pod was taken from its ReplicaSet.
func (h Hold) IsSurged() bool { return !h.Surged.IsZero() }

// String is the annotation's value.
func (h Hold) String() string {
	text, _ := json.Marshal(h) // only a time past the year 9999 fails
	return string(text)
}

// HoldOf reads the pod's annotation. One that is mangled gives a hold that ended long ago, so that it is removed.
func HoldOf(pod *corev1.Pod) (Hold, bool) {
	text, annotated := pod.Annotations[HoldAnnotation]
	if !annotated {
		return Hold{}, false
	}
	var hold Hold
	if json.Unmarshal([]byte(text), &hold) != nil {
		return Hold{}, true
	}
	hold.Since, hold.Until, hold.Surged = hold.Since.UTC(), hold.Until.UTC(), hold.Surged.UTC()
	return hold, true
}

// addHold adds what a pod's hold tells of its node. The replica that refused the eviction need not be the leader.
func addHold(o *lifecycle.Observation, pod *corev1.Pod) {
	hold, _ := HoldOf(pod)
	if o.Pod == nil || hold.Since.IsZero() {
		return
	}
	o.About.Node = o.Pod.Node
	o.Facts = []lifecycle.Fact{{Kind: lifecycle.EvictionHeld, At: hold.Since}}
	o.Action = &lifecycle.Action{
		Name: SurgeAction, Step: lifecycle.StepDrain, At: hold.Since, Result: lifecycle.ActionDone,
		Detail: "hold the eviction of " + o.Pod.Key() + " until another pod is ready",
	}
}
