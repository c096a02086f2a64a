package check

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/rules"
)

var balancerNotAwaited = Check{"balancer-not-awaited", func(s *survey) {
	// Every node serves a node port, so one stands for each pool.
	var ofEachPool []*node
	for _, n := range s.nodes {
		if n.karpenter && !slices.ContainsFunc(ofEachPool, func(other *node) bool { return other.pool == n.pool }) {
			ofEachPool = append(ofEachPool, n)
		}
	}
	byName := func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(s.cluster.selectors), byName) {
		if !slices.ContainsFunc(s.cluster.selectors[name].Spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort != 0 }) {
			continue
		}
		object := rules.Object{Kind: "Service", Namespace: name.Namespace, Name: name.Name}
		or := "Or, unless it is on, "
		if s.cluster.Installation.isHidden {
			or = "Or "
		}
		s.report(Finding{
			Severity: rules.Info, Object: object,
			Message: describe(object) + " has a port on every node. Karpenter can terminate a node 5 seconds after it takes it out of " +
				"its load balancers, which may still send to it.",
			Fix: "Have the load balancer send to pods and not to nodes. " + or + s.howToProtect(name.Namespace, rules.AwaitBalancers) + ".",
		}, ofEachPool)
	}
}}
