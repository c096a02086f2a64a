package metric

import "github.com/nodeobit/nodeobit/lifecycle"

// Two values of [Step] are not steps.
const (
	Closed lifecycle.StepName = "closed"
	// Between is an open disruption with no open step, as while it settles.
	Between lifecycle.StepName = "between steps"
)

// StepValues names the values of [Step], by index. New ones go at the end.
func StepValues() []lifecycle.StepName {
	return []lifecycle.StepName{Closed, Between, lifecycle.StepTaint, lifecycle.StepDrain, lifecycle.StepDetachVolumes,
		lifecycle.StepTerminate, lifecycle.StepNotReady, lifecycle.StepUnknown, lifecycle.StepLeaseGC}
}
