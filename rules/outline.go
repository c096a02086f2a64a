package rules

import (
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// GonePod is what an outline keeps of a workload's pod that has left the node.
type GonePod struct {
	lifecycle.Workload
	Pod string
	// WasDisplaced is true if it is one of [lifecycle.Disruption.Displaced].
	WasDisplaced bool
}

// Outline returns a copy that gives the same metrics, silences and costs in a quarter of the memory. It must not be stored or
// shown: it has no impact without an outage, no eviction that is over, and of the workloads' pods that are gone only their names.
func (o *Obituary) Outline() *Obituary {
	if o.IsOutline {
		return o
	}
	outline, displaced := *o, o.Displaced()
	outline.IsOutline, outline.Pods, outline.GonePods = true, nil, make([]GonePod, 0, len(o.Pods))
	for i := range o.Pods {
		p := &o.Pods[i]
		wasDisplaced := len(displaced) > 0 && displaced[0] == p
		if wasDisplaced {
			displaced = displaced[1:]
		}
		if p.Role == lifecycle.RoleWorkload && p.Owner != "" && !p.Rejected && !p.Left().IsZero() && o.DrainWait == nil {
			name := strings.Clone(p.Name) // the original shares its memory with the UID
			outline.GonePods = append(outline.GonePods, GonePod{p.Workload(), name, wasDisplaced})
		} else {
			outline.Pods = append(outline.Pods, *p)
		}
	}
	outline.Pods = slices.Clone(outline.Pods)
	outline.Impact = only(o.Impact, func(i *lifecycle.Impact) bool { return len(i.Outages) > 0 })
	outline.Steps = only(o.Steps, func(s *lifecycle.Step) bool { return s.Name != lifecycle.StepEvict || s.Open })
	outline.Facts, outline.Links = slices.Clone(o.Facts), nil
	return &outline
}

// only returns a list of its own, so that the whole one can be freed.
func only[T any](all []T, isKept func(*T) bool) (kept []T) {
	for i := range all {
		if isKept(&all[i]) {
			kept = append(kept, all[i])
		}
	}
	return kept
}
