package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// countTime is how long the Job controller takes to count a pod that has ended, and to fail its Job.
const countTime = 30 * time.Second

// addFailedJobs finds the Jobs that failed for good on losing a pod to the node.
func addFailedJobs(d *draft) {
	for i := range d.Pods {
		p := &d.Pods[i]
		if p.OwnerKind != "Job" {
			continue
		}
		taken, job := d.TakenAt(p), d.life.in.Cluster.FailureOf(p.Workload())
		if taken.IsZero() || job.At.Before(taken.Add(-lifecycle.Tolerance)) || job.At.After(cmp.Or(p.Left(), d.AsOf).Add(countTime)) {
			continue
		}
		d.FailedJobs = append(d.FailedJobs, job)
	}
	slices.SortFunc(d.FailedJobs, func(a, b lifecycle.FailedJob) int { return a.Compare(b.Workload) })
	d.FailedJobs = slices.Compact(d.FailedJobs)
}
