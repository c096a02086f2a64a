package rules

import "github.com/nodeobit/nodeobit/lifecycle"

// LeaseLeaked finds a node Lease that had no owner after its Node was gone.
const LeaseLeaked Name = "lease-leaked"

var leaseLeaked = Rule{LeaseLeaked, Info, func(e *evaluation) {
	if e.Outcome != lifecycle.OutcomeTerminated || e.Node == "" {
		return
	}
	var leak lifecycle.Fact
	for _, f := range e.Facts {
		// Every Lease starts without an owner, so one that gained an owner in time is no leak.
		switch {
		case f.Kind != lifecycle.LeaseOwnerless:
		case f.Off && f.At.Before(e.End.Add(lifecycle.Tolerance)) && leak.At.Before(e.End):
			leak = lifecycle.Fact{}
		case !f.Off && leak.Kind == "" && (f.Source.Kind == lifecycle.FromState || f.At.After(e.End.Add(-lifecycle.Tolerance))):
			leak = f
		}
	}
	if leak.Kind == "" {
		if !e.Coverage.Lease {
			e.cannotTell("whether the node's Lease was removed with it", collectLease)
		}
		return
	}
	e.report(Finding{
		Message: "The node's Lease had no owner after the Node was gone.",
		At:      lifecycle.Latest(leak.At, e.End), Step: lifecycle.StepLeaseGC,
		Objects: []Object{{string(lifecycle.ObjectLease), "kube-node-lease", e.Node}},
		Evidence: []Evidence{cite(e.Facts.First(lifecycle.NodeGone, lifecycle.ClaimGone), "the Node was gone"),
			cite(leak, "the Lease had no owner")},
		Next: "Kubelets before 1.29 leave these: upgrade, or enforce collect-leases. If it is still there: " +
			kubectl("delete lease -n kube-node-lease %s", e.Node),
	})
}}
