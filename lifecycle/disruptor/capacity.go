package disruptor

import (
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// SpotNotice is how long an ordinary pod has, from the cloud's notice of a reclaim until it is killed.
func SpotNotice(providerID string) time.Duration {
	cloud, _, _ := strings.Cut(providerID, ":")
	switch cloud {
	case "gce": // half of the 30 seconds is kept for the critical pods
		return 15 * time.Second
	case "azure":
		return 30 * time.Second
	}
	return 2 * time.Minute
}

// CapacityType reads from a Node's or a NodeClaim's labels how its machine is bought, in any cloud's spelling.
func CapacityType(labels map[string]string) string {
	switch {
	case labels["eks.amazonaws.com/compute-type"] == lifecycle.Fargate:
		return lifecycle.Fargate
	case labels["eks.amazonaws.com/capacityType"] == "SPOT", labels[azureSpotPriority] == "spot",
		labels[gkeSpot] == "true", labels[gkePreemptible] == "true":
		return "spot"
	}
	return labels["karpenter.sh/capacity-type"]
}
