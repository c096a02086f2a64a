package alerts

import (
	"cmp"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const mostPods = 150

// shownPod is a pod's series.
type shownPod struct {
	namespace, name, owner, state, blocker string
	role                                   lifecycle.Role
	hasLeft                                bool
}

// appendShownPods keeps those that are most worth a look, if there are too many.
func appendShownPods(pods []shownPod, o *rules.Obituary) []shownPod {
	for _, p := range o.GonePods {
		pods = append(pods, shownPod{p.Namespace, p.Pod, p.Name, gone, "", lifecycle.RoleWorkload, true})
	}
	for _, p := range o.GoneDaemons {
		pods = append(pods, shownPod{p.Namespace, p.Pod, p.Name, gone, "", lifecycle.RoleDaemonSet, true})
	}
	for i := range o.Pods {
		p := &o.Pods[i]
		state, blocker := stateOf(o, p)
		pods = append(pods, shownPod{p.Namespace, p.Name, p.Owner, state, blocker, p.Role, !p.Left().IsZero()})
	}
	if len(pods) > mostPods {
		slices.SortStableFunc(pods, func(a, b shownPod) int {
			return cmp.Or(cmp.Compare(a.dullness(), b.dullness()), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		})
	}
	return pods[:min(len(pods), mostPods)]
}

func (p shownPod) dullness() int {
	switch {
	case !p.hasLeft:
		return 0
	case p.role == lifecycle.RoleWorkload:
		return 1
	}
	return 2
}

const gone = "gone"

func stateOf(o *rules.Obituary, p *lifecycle.Pod) (state, blocker string) {
	if o.DrainWait != nil {
		for _, b := range o.DrainWait.Blockers {
			if b.Pod.Name == p.Name && b.Pod.Namespace == p.Namespace && b.Reason.Blocks() && b.Reason != rules.NoEvictionSeen {
				return "blocked", b.Brief()
			}
		}
	}
	switch {
	case p.Rejected:
		return "rejected", ""
	case !p.Left().IsZero():
		return gone, ""
	case !p.Stopped().IsZero():
		return "stopping", ""
	case p.Phase == lifecycle.PhasePending:
		return "pending", ""
	}
	return "running", ""
}
