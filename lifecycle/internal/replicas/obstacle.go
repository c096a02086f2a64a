package replicas

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// complaints has the last of each reason about each pod or controller. An Event names a pod and not its workload.
type complaints map[complaintKey]datedObstacle

type complaintKey struct {
	about  lifecycle.Workload
	reason lifecycle.ObstacleReason
}

// ObserveComplaint adds an Event.
func (s Store) ObserveComplaint(c *lifecycle.Complaint) {
	subjects := []lifecycle.Workload{c.About}
	if cut := strings.LastIndexByte(c.About.Name, '-'); c.About.Kind == "ReplicaSet" && cut > 0 {
		subjects = append(subjects, lifecycle.Workload{Namespace: c.About.Namespace, Kind: "Deployment", Name: c.About.Name[:cut]})
	}
	for _, about := range subjects {
		key := complaintKey{about, c.Obstacle.Reason}
		known := s.complaints[key]
		s.complaints[key] = *known.updated(c.Obstacle, period.ToMillis(c.At))
	}
}

// ForgetComplaints drops those that were last made before that time.
func (s Store) ForgetComplaints(before time.Time) {
	maps.DeleteFunc(s.complaints, func(_ complaintKey, d datedObstacle) bool { return d.at < period.ToMillis(before) })
}

// since returns the first of the reasons that was given since then.
func (all complaints) since(from period.Millis, about lifecycle.Workload, reasons ...lifecycle.ObstacleReason) lifecycle.Obstacle {
	for _, reason := range reasons {
		// An Event's stamp is cut to the second.
		if known := all[complaintKey{about, reason}]; known.Reason != "" && known.at+1000 >= from {
			return known.Obstacle
		}
	}
	return lifecycle.Obstacle{}
}

// explain says why a workload is not back, or why it was late.
func (s Store) explain(i *lifecycle.Impact, all *readiness, now time.Time) {
	if i.Placeholder || i.Recovered && i.LateSince.IsZero() {
		i.Obstacle = lifecycle.Obstacle{}
		return
	}
	at := cmp.Or(i.End, now)
	if i.Recovered {
		at = i.LateSince
	}
	found := s.obstacleAt(i.Workload, all, period.Of(i.Start, at))
	// What an earlier process found is better than a guess.
	if i.Obstacle.Reason == "" || found.Reason != lifecycle.NoNewPod && !i.Recovered {
		i.Obstacle = found
	}
}

// ObstacleOf says what a new pod of the workload waited for at the period's end. Its reason is empty if none was due.
func (s Store) ObstacleOf(w lifecycle.Workload, during period.Period) lifecycle.Obstacle {
	all, done := s.readinessOf(w)
	defer done(all)
	if found := s.obstacleAt(w, all, during); found.Reason != lifecycle.NoNewPod {
		return found
	}
	return lifecycle.Obstacle{}
}

func (s Store) obstacleAt(w lifecycle.Workload, all *readiness, during period.Period) lifecycle.Obstacle {
	at := period.ToMillis(during.Until)
	pod := all.waitingAt(at)
	if pod == nil {
		refusal := s.complaints.since(period.ToMillis(during.From), w, lifecycle.QuotaFull, lifecycle.CreateRefused)
		return cmp.Or(refusal, lifecycle.Obstacle{Reason: lifecycle.NoNewPod})
	}
	said := func(reasons ...lifecycle.ObstacleReason) lifecycle.Obstacle {
		return s.complaints.since(pod.created, lifecycle.Workload{Namespace: w.Namespace, Kind: "Pod", Name: pod.name}, reasons...)
	}
	scheduling, starting := pod.scheduling.orNone(), pod.starting.orNone()
	var found lifecycle.Obstacle
	switch {
	case cmp.Or(pod.bound, never) > at:
		found = cmp.Or(said(lifecycle.PoolAtLimit), scheduling.Obstacle, lifecycle.Obstacle{Reason: lifecycle.Unschedulable})
	case cmp.Or(pod.running, never) > at:
		volume := said(lifecycle.VolumeAttached, lifecycle.VolumeFails)
		found = cmp.Or(starting.Obstacle, volume, lifecycle.Obstacle{Reason: lifecycle.StillStarting})
	case starting.at >= pod.running:
		found = starting.Obstacle
	default:
		found = lifecycle.Obstacle{Reason: lifecycle.NotTurningReady}
	}
	found.Pod = pod.name
	return found
}
