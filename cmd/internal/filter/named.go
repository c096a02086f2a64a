package filter

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// Unseen has the names of a filter that the evidence has not shown yet. A pool that had no disruption
// is still in the evidence, and a misspelt one is not.
type Unseen struct{ nodes, pods, pools, namespaces []string }

// Unseen starts with all of the filter's names.
func (f *Filter) Unseen() *Unseen {
	return &Unseen{slices.Clone(f.Nodes), slices.Clone(f.Pods), slices.Clone(f.Pools), slices.Clone(f.Namespaces)}
}

// Observe takes off what the observation names.
func (u *Unseen) Observe(o *lifecycle.Observation) {
	u.seeNode(o.About, "")
	u.seePool(o.Traits.Pool)
	if o.Pod != nil {
		u.seeNode(lifecycle.Subject{Node: o.Pod.Node}, "")
		u.seePod(o.Pod)
	}
	if o.Volume != nil {
		u.seeNode(lifecycle.Subject{Node: o.Volume.Node}, "")
	}
}

// Inspect takes off what an object names that says nothing of any disruption.
func (u *Unseen) Inspect(change kube.Change) {
	switch object := change.Object.(type) {
	case *corev1.Pod:
		if len(u.pods)+len(u.namespaces) > 0 {
			u.seePod(&lifecycle.Pod{Name: object.Name, Profile: kube.ProfileOf(object, change.Seen)})
		}
	case *corev1.Event:
		u.seeNode(lifecycle.Subject{Node: object.Source.Host}, "")
		about := object.InvolvedObject
		switch about.Kind {
		case "Node", "NodeClaim":
			u.seeNode(lifecycle.Subject{Node: about.Name}, "")
		case "NodePool":
			u.seePool(about.Name)
		case "Pod", "Deployment", "StatefulSet", "DaemonSet", "Job":
			u.seePod(&lifecycle.Pod{Name: about.Name, Profile: lifecycle.Profile{Namespace: about.Namespace}})
		}
	}
}

// Judged takes off what the obituary names.
func (u *Unseen) Judged(o *rules.Obituary) {
	u.seeNode(o.Subject, o.TraceID)
	u.seePool(o.Pool)
	for i := range o.Pods {
		u.seePod(&o.Pods[i])
	}
}

// Born takes off the birth's trace ID.
func (u *Unseen) Born(b *rules.Birth) { u.seeNode(b.Subject, b.TraceID) }

func (u *Unseen) seeNode(about lifecycle.Subject, traceID string) {
	u.nodes = slices.DeleteFunc(u.nodes, func(pattern string) bool { return isNode(about, traceID, pattern) })
}

func (u *Unseen) seePool(name string) {
	u.pools = slices.DeleteFunc(u.pools, func(pattern string) bool { return matches(pattern, name) })
}

func (u *Unseen) seePod(p *lifecycle.Pod) {
	u.namespaces = slices.DeleteFunc(u.namespaces, func(name string) bool { return name == p.Namespace })
	u.pods = slices.DeleteFunc(u.pods, func(pattern string) bool {
		// A log does not give a pod's owner, but a workload's pods are named after it.
		return isPod(p, pattern) || p.Owner == "" && p.Role == "" && isPod(p, pattern+"-*")
	})
}

// Faults has a sentence for each name that is left.
func (u *Unseen) Faults() []string {
	var faults []string
	add := func(flag, noun string, patterns []string) {
		for _, pattern := range patterns {
			faults = append(faults, fmt.Sprintf("--%s %q names no %s in the evidence", flag, pattern, noun))
		}
	}
	add("node", "node", u.nodes)
	add("pod", "pod or workload", u.pods)
	add("pool", "pool", u.pools)
	add("namespace", "namespace", u.namespaces)
	return faults
}
