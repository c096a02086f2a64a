package kube

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// scale reads a Deployment or a StatefulSet. A dump does not say since when its number holds.
func scale(c Change, replicas *int32, strategy lifecycle.Strategy) lifecycle.Observation {
	if !c.Source.Watched || replicas == nil {
		return lifecycle.Observation{}
	}
	w := lifecycle.Workload{Namespace: c.Object.GetNamespace(), Kind: KindOf(c.Object).Kind, Name: c.Object.GetName()}
	return lifecycle.Observation{Scale: &lifecycle.Scale{Workload: w, Replicas: *replicas, Known: !c.gone(), Strategy: strategy}}
}

// StrategyOf is empty for a Deployment that may run more pods than its replicas.
func StrategyOf(d *appsv1.Deployment) lifecycle.Strategy {
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return lifecycle.StrategyRecreate
	}
	if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil && rolling.MaxSurge != nil {
		if surge, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, 1, true); err == nil && surge == 0 {
			return lifecycle.StrategyNoSurge
		}
	}
	return ""
}

// workloadEvent reports false for an Event that tells neither of an obstacle nor of a Job's failure.
func workloadEvent(e *corev1.Event, first, last time.Time) (lifecycle.Observation, bool) {
	about := lifecycle.Workload{Namespace: e.InvolvedObject.Namespace, Kind: e.InvolvedObject.Kind, Name: e.InvolvedObject.Name}
	if about.Kind == "Job" && (e.Reason == "BackoffLimitExceeded" || e.Reason == "PodFailurePolicy") {
		return lifecycle.Observation{FailedJob: &lifecycle.FailedJob{Workload: about, At: first, Reason: e.Reason}}, true
	}
	obstacle := obstacleOf(e)
	if obstacle.Reason == "" {
		return lifecycle.Observation{}, false
	}
	return lifecycle.Observation{Complaint: &lifecycle.Complaint{About: about, At: last, Obstacle: obstacle}}, true
}

// obstacleOf keeps only messages that cannot quote a pod's environment or a volume's options. It reads the same
// obstacle when the message is replaced by its Detail, as in a recording.
func obstacleOf(e *corev1.Event) lifecycle.Obstacle {
	quoting := func(reason lifecycle.ObstacleReason, from string) (lifecycle.Obstacle, bool) {
		i := strings.Index(e.Message, from)
		return lifecycle.Obstacle{Reason: reason, Detail: detailOf(e.Message[max(i, 0):])}, i >= 0
	}
	switch e.InvolvedObject.Kind + " " + e.Reason {
	case "ReplicaSet FailedCreate", "StatefulSet FailedCreate":
		if quota, found := quoting(lifecycle.QuotaFull, "exceeded quota: "); found {
			return quota
		}
		return lifecycle.Obstacle{Reason: lifecycle.CreateRefused}
	case "Pod FailedScheduling":
		for _, words := range poolLimits {
			if limit, found := quoting(lifecycle.PoolAtLimit, words); found {
				return limit
			}
		}
	case "Pod FailedAttachVolume":
		if attached, found := quoting(lifecycle.VolumeAttached, "Multi-Attach error"); found {
			return attached
		}
		return lifecycle.Obstacle{Reason: lifecycle.VolumeFails}
	case "Pod FailedMount":
		return lifecycle.Obstacle{Reason: lifecycle.VolumeFails}
	}
	return lifecycle.Obstacle{}
}

// poolLimits are Karpenter's words for a NodePool that may not grow.
var poolLimits = []string{"all available instance types exceed limits", "node limits have been exhausted"}
