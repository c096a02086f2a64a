package lifecycle

import "time"

// Options are the model's waiting times.
type Options struct {
	// Settle is how long a disruption stays open after its outcome is known and its NodeClaim is gone:
	// the shutdown, the Lease and pod garbage collection can all follow the Node's deletion.
	Settle time.Duration
	// DrainedAfter is how long an emptied, cordoned node must be left alone to count as drained.
	DrainedAfter time.Duration
	// Follow is how long a workload is awaited after it lost a pod to the node. The disruption stays open meanwhile.
	Follow time.Duration
}

// DefaultOptions returns the documented defaults.
func DefaultOptions() Options {
	return Options{Settle: time.Minute, DrainedAfter: 10 * time.Minute, Follow: 10 * time.Minute}
}

// RegistrationTimeout is how long Karpenter waits for a NodeClaim to register.
const RegistrationTimeout = 15 * time.Minute
