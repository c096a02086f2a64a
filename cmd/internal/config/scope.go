package config

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeobit/nodeobit/rules"
)

// scope is the narrowest part of a cluster that a setting can differ for.
type scope int

const (
	everywhere scope = iota
	byPool
	byNamespace
)

// checkName refuses a name that nothing can have, whose settings would never apply.
func (s scope) checkName(name string) error {
	const exactly = "write each name in full, as patterns and lists are not read"
	switch {
	case s == byNamespace && len(validation.IsDNS1123Label(name)) > 0:
		return fmt.Errorf("no namespace can be named %.80q: %s. A name has up to 63 lower-case letters, digits and hyphens", name, exactly)
	case s == byPool && (name == "" || len(validation.IsValidLabelValue(name)) > 0):
		return fmt.Errorf("no pool can be named %.80q: %s. A name has up to 63 letters, digits, dots, hyphens and underscores",
			name, exactly)
	}
	return nil
}

// aboutNodes are the rules and checks whose findings name no object of a namespace.
var aboutNodes = []rules.Name{
	rules.VolumeDetachStalled, rules.TerminationStalled, rules.ShortLivedNode, rules.NodeFlapping, rules.BirthStalled,
	rules.RotationStopped,
	"unregistered-node", "node-blocked",
}

// canConcern reports whether a finding of that rule or check can be about the namespace.
func canConcern(name rules.Name, namespace string) bool {
	if name == rules.LeaseLeaked {
		return namespace == corev1.NamespaceNodeLease
	}
	return !slices.Contains(aboutNodes, name)
}
