package disruptor

import "github.com/nodeobit/nodeobit/lifecycle"

const (
	gkeName        = "gke"
	gkeSpot        = "cloud.google.com/gke-spot"
	gkePreemptible = "cloud.google.com/gke-preemptible"
)

// gke is host maintenance and announced preemption. Its upgrades leave no marker.
func gke() Disruptor {
	const impending = "cloud.google.com/impending-node-termination"
	return Disruptor{
		Name: gkeName,
		Markers: []Marker{
			{Label: "cloud.google.com/active-node-maintenance", Value: "ONGOING", Cause: lifecycle.CauseCloudMaintenance},
			{Taint: impending, When: labelled(gkeSpot, "true"), Cause: lifecycle.CauseSpotInterruption},
			{Taint: impending, When: labelled(gkePreemptible, "true"), Cause: lifecycle.CauseSpotInterruption},
			{Taint: impending, Cause: lifecycle.CauseCloudMaintenance},
		},
	}
}
