package lifecycle

// Cause is why a node was disrupted.
type Cause string

// The causes. [Cause.Planned] says which are planned.
const (
	CauseUnderutilized       Cause = "underutilized"
	CauseEmpty               Cause = "empty"
	CauseDrifted             Cause = "drifted"
	CauseExpired             Cause = "expired"
	CauseScaleDown           Cause = "scale-down"
	CauseReboot              Cause = "reboot"
	CauseReplaced            Cause = "replaced"
	CauseSpotInterruption    Cause = "spot-interruption"
	CauseCloudMaintenance    Cause = "cloud-maintenance"
	CauseOther               Cause = "other"
	CauseManual              Cause = "manual"
	CauseRegistrationTimeout Cause = "registration-timeout"
	CauseRepair              Cause = "repair"
	CauseInstanceLost        Cause = "instance-lost"
	CauseUnknown             Cause = "unknown"
)

// Causes lists every cause.
func Causes() []Cause {
	return []Cause{
		CauseUnderutilized, CauseEmpty, CauseDrifted, CauseExpired, CauseScaleDown, CauseReboot, CauseReplaced,
		CauseSpotInterruption, CauseCloudMaintenance, CauseOther, CauseManual,
		CauseRegistrationTimeout, CauseRepair, CauseInstanceLost, CauseUnknown,
	}
}

// Planned reports whether the cause alone makes a disruption planned.
func (c Cause) Planned() bool {
	switch c {
	case "", CauseRegistrationTimeout, CauseRepair, CauseInstanceLost, CauseUnknown:
		return false
	}
	return true
}

// Outcome is how a disruption ended.
type Outcome string

// The outcomes.
const (
	OutcomeInProgress Outcome = "in-progress"
	OutcomeTerminated Outcome = "terminated"
	OutcomeCancelled  Outcome = "cancelled" // withdrawn before the machine went down
	OutcomeRecovered  Outcome = "recovered" // it went down and came back
	OutcomeDrained    Outcome = "drained"   // emptied, then left cordoned and running
)

// Karpenter is that disruptor's name as a [Fact.Actor]. The model knows it because, unlike the
// others, it drains only after the deletion, skips pods that tolerate its taint and waits for volumes.
const Karpenter = "karpenter"

// ClusterAutoscaler is that disruptor's name. The model knows it because its drain leaves expendable pods.
const ClusterAutoscaler = "cluster-autoscaler"
