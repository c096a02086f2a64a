package kube

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	cloudTaint        = "node.cloudprovider.kubernetes.io/uninitialized"
	unregisteredTaint = "karpenter.sh/unregistered"
	// notReconciled is the reason of a condition that Karpenter has not looked at yet.
	notReconciled = "AwaitingReconciliation"
)

func joiningNode(c Change, node *corev1.Node) *lifecycle.Joining {
	ready, created := ConditionOf(node, corev1.NodeReady), node.CreationTimestamp
	j := &lifecycle.Joining{
		Created: c.at(created), Deleted: c.deleted(), Holdup: holdupOfNode(node, ready),
		Ready: ready.Status == corev1.ConditionTrue, Since: ready.LastTransitionTime.UTC(),
		Lost: ready.Status == corev1.ConditionUnknown || AnnouncesShutdown(ready),
	}
	isFirstStatus := c.isCreation() || ready.Reason == "NodeStatusNeverUpdated" || j.Since.Sub(created.Time) <= lifecycle.Tolerance
	j.Unfinished = !j.Ready && (ready.LastTransitionTime.IsZero() || isFirstStatus)
	return j
}

func holdupOfNode(node *corev1.Node, ready corev1.NodeCondition) lifecycle.Holdup {
	hasTaint := func(key string) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	}
	switch {
	case ready.Status == corev1.ConditionFalse && strings.Contains(ready.Message, "network not ready"):
		return lifecycle.Holdup{On: lifecycle.HolderCNI}
	case ready.Status != corev1.ConditionTrue:
		return lifecycle.Holdup{On: lifecycle.HolderKubelet, Detail: detailOf(ready.Message)}
	case hasTaint(cloudTaint):
		return lifecycle.Holdup{On: lifecycle.HolderTaint, Name: cloudTaint}
	case hasTaint(unregisteredTaint):
		return lifecycle.Holdup{On: lifecycle.HolderTaint, Name: unregisteredTaint}
	}
	return lifecycle.Holdup{}
}

func joiningClaim(c Change, n *NodeClaim) *lifecycle.Joining {
	j := &lifecycle.Joining{Created: c.at(n.CreationTimestamp), Deleted: c.deleted()}
	for _, step := range []struct {
		condition string
		done      *time.Time
	}{{"Initialized", &j.Initialized}, {"Registered", &j.Registered}, {"Launched", &j.Launched}} {
		switch condition := meta.FindStatusCondition(n.Status.Conditions, step.condition); {
		case condition == nil:
		case condition.Status == metav1.ConditionTrue:
			*step.done = c.at(condition.LastTransitionTime)
		case j.Initialized.IsZero():
			j.Unfinished, j.Holdup = true, holdupOfClaim(condition)
		}
	}
	if len(n.Status.Conditions) == 0 && c.isCreation() {
		j.Unfinished, j.Holdup = true, lifecycle.Holdup{On: lifecycle.HolderCloud}
	}
	return j
}

// quotedName finds the taint's key, the resource or the driver in Karpenter's message. A taint is "key=value:effect".
var quotedName = regexp.MustCompile(`"([^"=:]+)`)

// longestName is that of a taint's key.
const longestName = 317

// holdersByReason are the reasons of the Registered and Initialized conditions that are not Karpenter's own doing.
var holdersByReason = map[string]lifecycle.Holder{
	"NodeNotFound":               lifecycle.HolderKubelet,
	"NodeNotReady":               lifecycle.HolderKubelet,
	"StartupTaintsExist":         lifecycle.HolderTaint,
	"KnownEphemeralTaintsExist":  lifecycle.HolderTaint,
	"ResourceNotRegistered":      lifecycle.HolderResource,
	"DRADriverPoolsNotPublished": lifecycle.HolderDriver,
}

func holdupOfClaim(c *metav1.Condition) lifecycle.Holdup {
	h := lifecycle.Holdup{On: holdersByReason[c.Reason]}
	switch {
	case c.Type == "Launched":
		h.On = lifecycle.HolderCloud
	// That taint only trails the Ready condition.
	case c.Type == "Registered" && c.Reason == notReconciled, h.On == lifecycle.HolderKubelet,
		strings.Contains(c.Message, corev1.TaintNodeNotReady):
		return lifecycle.Holdup{On: lifecycle.HolderKubelet}
	case h.On == "":
		h.On = lifecycle.HolderKarpenter
	default:
		if match := quotedName.FindStringSubmatch(c.Message); match != nil {
			h.Name = strings.ToValidUTF8(match[1][:min(len(match[1]), longestName)], "")
			return h
		}
	}
	if c.Reason != notReconciled {
		h.Detail = detailOf(c.Message)
	}
	return h
}

// deleted is when the object's deletion was requested, or else seen.
func (c Change) deleted() time.Time {
	if stamp := c.Object.GetDeletionTimestamp(); stamp != nil {
		return c.at(*stamp)
	}
	if c.gone() {
		return c.Seen
	}
	return time.Time{}
}

// faultOf tells a DaemonSet's pod that is broken from one that is only starting.
func faultOf(pod *corev1.Pod) lifecycle.ObstacleReason {
	if pod.Status.Phase == corev1.PodFailed {
		return lifecycle.PodFailed
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			state := statuses[i].State
			switch {
			case state.Waiting != nil && containerObstacles[state.Waiting.Reason] != "":
				return containerObstacles[state.Waiting.Reason]
			// A crash loop reads as CrashLoopBackOff only a part of the time.
			case statuses[i].RestartCount > 0, state.Terminated != nil && state.Terminated.ExitCode != 0:
				return lifecycle.CrashLoops
			}
		}
	}
	return ""
}
