// Package format knows what each program's log and each export means. A format is one file here, and one line in the list below.
package format

import (
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
)

// all is the order in which the formats are offered an entry. The more a format takes on little proof, the later it comes:
// the kubelet's takes every klog line. One without a name is covered by the name before it.
var all = []struct {
	name string
	open func(*collect.File) frame.Format
}{
	{"recordings (nodeobit record)", newWatchEvents},
	{"nodeobit's log and records", newObituaries},
	{"", newOwnLog},
	{"API server audit logs, also GKE's", newAuditLog},
	{"", newGKEAuditLog},
	{"`kubectl get -o json` or `-o yaml` of Events, Nodes, NodeClaims and Pods", newDumps},
	{"`kubectl describe`, and kubectl's tables of Events", newPrinted},
	{"Events from Grafana Alloy", newAlloyEvents},
	{"CloudTrail and EventBridge records", newAWSRecords},
	{"Karpenter's log", newKarpenterLog},
	{"kubelet logs; the logs of Cluster Autoscaler and the controller managers", newKubeletLog},
	{"kured's log", newKuredLog},
	{"aws-node-termination-handler's log", newTerminationHandlerLog},
	{"other tables of Events, such as Azure's KubeEvents", newEventTable},
}

// Names says what is read, in words for a user.
func Names() (names []string) {
	for _, format := range all {
		if format.name != "" {
			names = append(names, format.name)
		}
	}
	return names
}

// For returns every format, ready to read into that file.
func For(file *collect.File) []frame.Format {
	formats := make([]frame.Format, len(all))
	for i, format := range all {
		formats[i] = format.open(file)
	}
	return formats
}
