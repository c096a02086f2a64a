package redact

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/rules"
)

// noun is the first half of an alias.
type noun string

const (
	nounAddress    noun = "address"
	nounActor      noun = "actor"
	nounAttachment noun = "attachment"
	nounBudget     noun = "budget"
	nounClaim      noun = "nodeclaim"
	nounFile       noun = "file"
	nounID         noun = "id"
	nounFinalizer  noun = "finalizer"
	nounKind       noun = "kind"
	nounMessage    noun = "message"
	nounNamespace  noun = "namespace"
	nounNode       noun = "node"
	nounPod        noun = "pod"
	nounTrace      noun = "trace"
	nounVolume     noun = "volume"
	nounWorkload   noun = "workload"
)

func (n noun) isVague() bool { return n == "" || n == nounID }

// isKeyed is true for what our sentences only name as namespace/name.
func (n noun) isKeyed() bool { return n == nounNamespace || n == nounPod || n == nounWorkload }

type treatment int

const (
	named   treatment = iota // names, parted by slashes or commas
	coded                    // as named, unless it is a constant such as AMIDrift
	prose                    // one of our sentences, with names in it
	failure                  // as prose, and then an error in brackets
	public                   // never a name
	erased
)

// handling is what happens to a string. The zero value replaces all of it.
type handling struct {
	treatment treatment
	noun      noun
}

// byField is keyed by "Type.Field" or, for every type, by "Field".
var byField = map[string]handling{
	"Cluster": {noun: "cluster"}, "Pool": {noun: "pool"}, "Region": {noun: "region"}, "Zone": {noun: "zone"},
	"Node": {noun: nounNode}, "Claim": {noun: nounClaim}, "Replacements": {noun: nounClaim}, "NotJoined": {noun: nounClaim},
	"Namespace": {noun: nounNamespace}, "Pod.Name": {noun: nounPod}, "Owner": {noun: nounWorkload}, "Budget": {noun: nounBudget},
	"Volume.Name": {noun: nounAttachment}, "PersistentVolume": {noun: nounVolume}, "Finalizers": {noun: nounFinalizer},
	"Disruptor": {noun: nounActor}, "Actor": {noun: nounActor},
	"UID": {noun: nounID}, "NodeUID": {noun: nounID}, "ClaimUID": {noun: nounID}, "ProviderID": {noun: nounID}, "Stamp": {noun: nounID},
	"TraceID": {noun: nounTrace}, "File": {noun: nounFile},
	"Obstacle.Pod": {noun: nounPod}, "LastPodOn": {noun: nounNode}, "With": {noun: nounNode},
	"StartingPod.Name": {noun: nounPod}, "Holdup.Name": {noun: nounMessage}, "Holdup.Detail": {noun: nounMessage},

	"TraceIDs": {noun: nounTrace}, "Nodes": {noun: nounNode}, "Services": {noun: "service"}, "RotationWait.Detail": {noun: nounMessage},
	"WorkloadDisruption.Pods": {noun: nounPod},

	"Rotation.Reason": {treatment: coded}, "WorkloadDisruption.Cause": {treatment: coded},
	"Attribution.Reason": {treatment: coded}, "Fact.Detail": {treatment: coded},
	"FailedJob.Reason": {treatment: coded}, "Obstacle.Detail": {treatment: coded, noun: nounMessage},
	"Kind": {noun: nounKind}, "OwnerKind": {noun: nounKind},

	"Finding.Message": {treatment: prose}, "Finding.Next": {treatment: prose}, "Evidence.Text": {treatment: prose},
	"RotationWait.Message": {treatment: prose}, "RotationWait.Next": {treatment: prose},
	"Finding.Fix": {treatment: prose}, "Result.Skipped": {treatment: prose},
	"WorkloadDisruption.Harm": {treatment: prose}, "WorkloadDisruption.Fix": {treatment: prose},
	"Harm.Message": {treatment: prose}, "Harm.Next": {treatment: prose},
	"NotKnown.Question": {treatment: prose}, "NotKnown.Collect": {treatment: prose},
	"Symptoms.Reason": {treatment: prose}, "Action.Detail": {treatment: prose},
	"Blocker.Why": {treatment: prose}, "Blocker.Next": {treatment: prose}, "DrainWait.Ending": {treatment: prose},

	"Traits.InstanceType": {treatment: public}, "Traits.CapacityType": {treatment: public},
	"Traits.KubeletVersion": {treatment: public}, "Action.Name": {treatment: public},
	"WorkloadDisruption.Rule": {treatment: public}, "WorkloadDisruption.Severity": {treatment: public},

	"Profile.Labels": {treatment: erased},
}

// enumerations are the types whose values are our own constants.
var enumerations = []reflect.Type{
	reflect.TypeFor[lifecycle.ActionResult](), reflect.TypeFor[lifecycle.Cause](), reflect.TypeFor[lifecycle.FactKind](),
	reflect.TypeFor[lifecycle.Outcome](), reflect.TypeFor[lifecycle.Phase](), reflect.TypeFor[lifecycle.Relation](),
	reflect.TypeFor[lifecycle.Role](), reflect.TypeFor[lifecycle.SourceKind](), reflect.TypeFor[lifecycle.StepName](),
	reflect.TypeFor[lifecycle.ObstacleReason](), reflect.TypeFor[lifecycle.Strategy](),
	reflect.TypeFor[lifecycle.BirthOutcome](), reflect.TypeFor[lifecycle.Holder](),
	reflect.TypeFor[rules.WaitReason](), reflect.TypeFor[rules.Name](), reflect.TypeFor[rules.Severity](),
	reflect.TypeFor[rules.RotationReason](),
}

// constant matches CamelCase and snake_case, neither of which can be the name of an API object.
var constant = regexp.MustCompile(`^([A-Z]+[a-z][A-Za-z]*([=/][A-Z][a-z]+)?|[a-z]+(_[a-z]+)+)$`)

var (
	// everywhere has the names that every cluster has.
	everywhere = setOf("default", "kube-system", "kube-node-lease")
	// domains are the public prefixes of labels, finalizers and provider IDs.
	domains = setOf("karpenter.sh", "kubernetes.io", "nodeobit.dev", "aws:", "azure:", "gce:")
	// tools are the actors that may be named.
	tools = func() map[string]bool {
		names := setOf("kubectl", "kubelet", "nodeobit")
		for _, d := range disruptor.BuiltIn() {
			names[d.Name] = true
		}
		return names
	}()
	// kinds are Kubernetes' and Karpenter's. A custom kind can be a company's own.
	kinds = func() map[string]bool {
		names := setOf("NodeClaim", "NodePool")
		for known := range scheme.Scheme.AllKnownTypes() {
			names[known.Kind] = true
		}
		return names
	}()
)

var causes = lifecycle.Causes()

// namingFacts have names as their Detail, even if one reads as a cause.
var namingFacts = []lifecycle.FactKind{lifecycle.Replaces, lifecycle.VolumesAwaited, lifecycle.PodEvicted}

// keeps reports whether a part of the field's value tells nothing of its owner.
func (h handling) keeps(part string) bool {
	isPrefix := domains[part] && (h.treatment == coded || h.noun == nounID || h.noun == nounFinalizer)
	isWellKnown := h.noun == nounActor && tools[part] || h.noun == nounKind && kinds[part]
	return everywhere[part] || isPrefix || isWellKnown || !strings.ContainsFunc(part, isAlphanumeric)
}

// eachName passes the names in a field's value through replace.
func (h handling) eachName(text string, replace func(noun, string) string) string {
	name := func(part string) string {
		if h.keeps(part) {
			return part
		}
		return replace(h.noun, part)
	}
	switch {
	case h.treatment == coded && (constant.MatchString(text) || slices.Contains(causes, lifecycle.Cause(text))):
		return text
	case h.noun == nounFile, h.noun == nounMessage: // another program's message can name anything, in any form
		return name(text)
	}
	return mapRuns(text, func(r rune) bool { return r != '/' && r != ',' }, func(part string) string {
		trimmed := strings.TrimSpace(part)
		return strings.Replace(part, trimmed, name(trimmed), 1)
	})
}

func handlingOf(owner reflect.Type, field reflect.StructField) handling {
	if h, ok := byField[owner.Name()+"."+field.Name]; ok {
		return h
	}
	return byField[field.Name]
}

// within adjusts the handling of a field whose meaning depends on its siblings.
func (h handling) within(owner reflect.Value) handling {
	if h.treatment != coded && h.treatment != prose {
		return h
	}
	switch o := owner.Addr().Interface().(type) {
	case *lifecycle.Fact:
		if slices.Contains(namingFacts, o.Kind) {
			h.treatment = named
		}
	case *lifecycle.Action:
		if o.Result == lifecycle.ActionFailed {
			h.treatment = failure
		}
	}
	return h
}

func isEnumeration(t reflect.Type) bool { return slices.Contains(enumerations, t) }
