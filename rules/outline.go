package rules

import (
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// NamedPod is what an outline keeps of a pod that has left the node.
type NamedPod struct {
	lifecycle.Workload
	Pod string
	// WasDisplaced is true if it is one of [lifecycle.Disruption.Displaced].
	WasDisplaced bool
}

func nameOf(p *lifecycle.Pod, wasDisplaced bool) NamedPod {
	return NamedPod{p.Workload(), p.Name, wasDisplaced}
}

// Outline returns a copy that gives the same metrics, silences and costs in a tenth of the memory. It must not be stored or
// shown: it has no impact without an outage, no eviction that is over, few facts, and of most pods that are gone only their names.
func (o *Obituary) Outline() *Obituary {
	if o.IsOutline {
		return o
	}
	outline, displaced := *o, o.Displaced()
	outline.IsOutline, outline.Pods, outline.GonePods = true, nil, make([]NamedPod, 0, len(o.Pods))
	if o.hasLostEveryDaemon() {
		outline.GoneDaemons = withOwnNames(o.DaemonSetPods())
	}
	for i := range o.Pods {
		p := &o.Pods[i]
		wasDisplaced := len(displaced) > 0 && displaced[0] == p
		if wasDisplaced {
			displaced = displaced[1:]
		}
		switch {
		case p.Role == lifecycle.RoleWorkload && p.Owner != "" && o.isGone(p):
			outline.GonePods = append(outline.GonePods, nameOf(p, wasDisplaced))
		case p.Role != lifecycle.RoleDaemonSet || outline.GoneDaemons == nil:
			outline.Pods = append(outline.Pods, *p)
		}
	}
	outline.Pods, outline.GonePods = slices.Clone(outline.Pods), withOwnNames(slices.Clone(outline.GonePods))
	outline.Impact = only(o.Impact, func(i *lifecycle.Impact) bool { return len(i.Outages) > 0 })
	outline.Steps = only(o.Steps, func(s *lifecycle.Step) bool { return s.Name != lifecycle.StepEvict || s.Open })
	outline.Facts = only(o.Facts, func(f *lifecycle.Fact) bool { return !slices.Contains(onlyDated, f.Kind) })
	outline.Links = nil
	return &outline
}

// onlyDated are the facts that nothing reads once the steps and the findings are known.
var onlyDated = []lifecycle.FactKind{
	lifecycle.ClaimCreated, lifecycle.Created, lifecycle.Registered, lifecycle.Initialized, lifecycle.Ready, lifecycle.Consolidatable,
	lifecycle.VolumesDetached, lifecycle.LeaseGone,
}

func (o *Obituary) isGone(p *lifecycle.Pod) bool {
	return !p.Rejected && !p.Left().IsZero() && o.DrainWait == nil
}

// hasLostEveryDaemon reports whether no DaemonSet can count the node any more.
func (o *Obituary) hasLostEveryDaemon() bool {
	for i := range o.Pods {
		if p := &o.Pods[i]; p.Role == lifecycle.RoleDaemonSet && (!p.Removed || !o.isGone(p)) {
			return false
		}
	}
	return o.Facts.Has(lifecycle.NodeGone)
}

// DaemonSetPods returns the newest first. It includes those that are gone, since an alert on a pod outlives it.
func (o *Obituary) DaemonSetPods() []NamedPod {
	if o.GoneDaemons != nil {
		return o.GoneDaemons
	}
	var pods []*lifecycle.Pod
	for i := range o.Pods {
		if o.Pods[i].Role == lifecycle.RoleDaemonSet {
			pods = append(pods, &o.Pods[i])
		}
	}
	slices.SortStableFunc(pods, func(a, b *lifecycle.Pod) int { return b.Created.Compare(a.Created) })
	named := make([]NamedPod, len(pods))
	for i, p := range pods {
		named[i] = nameOf(p, false)
	}
	return named
}

// CountDisplaced also counts the pods of which an outline has only the names.
func (o *Obituary) CountDisplaced() int {
	count := len(o.Displaced())
	for _, p := range o.GonePods {
		if p.WasDisplaced {
			count++
		}
	}
	return count
}

// withOwnNames copies the names, each of which shares its memory with a UID.
func withOwnNames(pods []NamedPod) []NamedPod {
	for i := range pods {
		pods[i].Pod = strings.Clone(pods[i].Pod)
	}
	return pods
}

// only returns a list of its own, so that the whole one can be freed.
func only[T any](all []T, isKept func(*T) bool) []T {
	count := 0
	for i := range all {
		if isKept(&all[i]) {
			count++
		}
	}
	kept := slices.Grow([]T(nil), count)
	for i := range all {
		if isKept(&all[i]) {
			kept = append(kept, all[i])
		}
	}
	return kept
}
