package surge

import "github.com/nodeobit/nodeobit/lifecycle"

// Traits are what decides whether a workload can have one more pod for a while. What is not known is left zero.
type Traits struct {
	Kind     string
	Strategy lifecycle.Strategy
	// ExclusiveClaim is true if its pods mount a claim that only one node can have.
	OptedOut, NoReadinessProbe, ExclusiveClaim bool
}

// The reasons that take more than the workload to tell.
const (
	QuotaFull    = "a ResourceQuota has no room for one more pod"
	UnknownClaim = "it mounts a claim, which a second pod can share only if it is ReadWriteMany or ReadOnlyMany"
)

// WhyNot says why surge cannot protect the workload; empty if it can.
func (t Traits) WhyNot() string {
	switch {
	case t.Kind == string(lifecycle.ObjectStatefulSet):
		return "a StatefulSet starts a new pod only when the old one has gone"
	case t.Kind != string(lifecycle.ObjectDeployment):
		return "it is not a Deployment"
	case t.OptedOut:
		return "its pods opt out, or are nodeobit's own"
	case t.Strategy == lifecycle.StrategyRecreate:
		return "its strategy is Recreate, which allows no second pod"
	case t.Strategy == lifecycle.StrategyNoSurge:
		return "its maxSurge is 0, which allows no extra pod"
	case t.ExclusiveClaim:
		return "it mounts a ReadWriteOnce claim, which a pod on another node cannot share"
	case t.NoReadinessProbe:
		return "it has no readiness probe, so nothing tells when a new pod serves"
	}
	return ""
}
