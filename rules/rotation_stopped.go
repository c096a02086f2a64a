package rules

import (
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// RotationStopped finds a pool that has drifted nodes, of which none has gone for a long time.
const RotationStopped Name = "rotation-stopped"

// rotationStopped has no check of disruptions.
var rotationStopped = Rule{Name: RotationStopped, Severity: Warning}

// judge counts only a node's end as progress: Karpenter begins anew, for ever, with a replacement that never joins.
func (r *rotating) judge(s Settings) {
	since := lifecycle.Latest(r.Start, r.LastDone, r.CountedFrom)
	severity := s.SeverityOf(RotationStopped, rotationStopped.Severity, nil)
	if r.IsFinished() || severity == Off || r.AsOf.Sub(since) < s.RotationStall || wasScheduledOff(r.pool.Budgets, r.AsOf, s.RotationStall) {
		return
	}
	f := Finding{
		Rule: RotationStopped, Severity: severity, At: since.Add(s.RotationStall), Ongoing: true,
		Message: fmt.Sprintf("No drifted node has gone for %s, with %d left.", phrase.Span(r.AsOf.Sub(since)), r.UnderWay+r.ToGo),
		Objects: []Object{{Kind: string(lifecycle.ObjectPool), Name: r.Pool}}, Next: askKarpenter,
		Evidence: []Evidence{{At: r.Start, Text: "its first node drifted"}},
	}
	if r.Done > 0 {
		f.Evidence = append(f.Evidence, Evidence{At: r.LastDone, Text: "the latest node had gone"})
	}
	if len(r.Waits) > 0 {
		f.Next = r.Waits[0].Next
	}
	r.Findings = append(r.Findings, f)
}
