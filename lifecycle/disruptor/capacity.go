package disruptor

import (
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// SpotNotice is how long before a reclaim the instance's cloud gives notice.
func SpotNotice(providerID string) time.Duration {
	if strings.HasPrefix(providerID, "azure:") || strings.HasPrefix(providerID, "gce:") {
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
