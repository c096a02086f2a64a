// Package filter picks obituaries by the flags that audit and list share.
package filter

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Filter keeps the obituaries that match every part that is set, and any one value of a part.
// The zero Filter keeps all.
type Filter struct {
	// Nodes, Pods and Pools are names or shell patterns.
	Nodes, Pods, Pools []string
	Causes, Namespaces []string
	// Findings has names of rules, or severities, which stand for that or worse.
	Findings     []string
	since, until moment
}

// New returns a filter that its flags fill in.
func New(flags *pflag.FlagSet) *Filter {
	f := &Filter{}
	flags.Var(list{&f.Nodes, checkPattern}, "node",
		"only this node: a Node or NodeClaim `name`, host name, instance ID or trace ID; * matches anything")
	flags.Var(list{&f.Pods, checkPattern}, "pod", "only nodes that ran this pod or workload: `[namespace/]name`; * matches anything")
	flags.VarP(list{&f.Namespaces, checkNamespace}, "namespace", "n",
		"only what cost this `namespace` a pod, and only its workloads in the totals")
	flags.Var(list{&f.Pools, checkPattern}, "pool", "only nodes of the pool of this `name`")
	flags.Var(list{&f.Causes, checkCause}, "cause", "only this `cause`, such as drifted or spot-interruption")
	flags.Var(list{&f.Findings, checkFinding}, "finding", "only with a finding of this `rule`, or of this severity or worse")
	flags.Var(&f.since, "since",
		"only what was under way after this `time` (2025-01-31, 2025-01-31T09:00:00Z), or in the last 90m, 12h, 7d")
	flags.Var(&f.until, "until", "only what began before this `time`, in the same forms")
	return f
}

// Apply returns the obituaries that match. A relative --since counts back from now.
func (f *Filter) Apply(all []rules.Obituary, now time.Time) []rules.Obituary {
	if !f.IsSet() {
		return all
	}
	var kept []rules.Obituary
	for i := range all {
		if f.Matches(&all[i], now) {
			kept = append(kept, all[i])
		}
	}
	return kept
}

// IsSet reports whether it can leave anything out.
func (f *Filter) IsSet() bool {
	return len(f.Nodes)+len(f.Pods)+len(f.Pools)+len(f.Causes)+len(f.Findings)+len(f.Namespaces) > 0 || f.since.text+f.until.text != ""
}

// Matches reports whether the filter keeps the obituary.
func (f *Filter) Matches(o *rules.Obituary, now time.Time) bool {
	return f.isInPeriod(o.Start, o.End, now) &&
		anyOf(f.Namespaces, func(namespace string) bool {
			return o.CostIn([]string{namespace}) != rules.Cost{} || hasImpactIn(o, namespace)
		}) &&
		anyOf(f.Nodes, func(pattern string) bool { return isNode(o.Subject, o.TraceID, pattern) }) &&
		anyOf(f.Pods, func(pattern string) bool { return ranPod(o, pattern) }) &&
		anyOf(f.Pools, func(pattern string) bool { return matches(pattern, o.Pool) }) &&
		anyOf(f.Causes, func(cause string) bool { return cause == string(o.Cause) }) &&
		anyOf(f.Findings, func(name string) bool { return hasFinding(o, name) })
}

// Births returns those that match. A birth has no cause and costs no workload a pod, so those parts keep none.
func (f *Filter) Births(all []rules.Birth, now time.Time) []rules.Birth {
	return slices.DeleteFunc(slices.Clone(all), func(b rules.Birth) bool {
		matched := len(f.Pods)+len(f.Namespaces)+len(f.Causes) == 0 && f.isInPeriod(b.Start, b.End, now) &&
			anyOf(f.Nodes, func(pattern string) bool { return isNode(b.Subject, b.TraceID, pattern) }) &&
			anyOf(f.Pools, func(pattern string) bool { return matches(pattern, b.Pool) }) &&
			anyOf(f.Findings, func(name string) bool { return hasFinding(&rules.Obituary{Findings: b.Findings}, name) })
		return !matched
	})
}

// Rotations returns those that match. A rotation is a whole pool's, so the parts that pick a node or a workload keep none.
func (f *Filter) Rotations(all []rules.Rotation, now time.Time) []rules.Rotation {
	return slices.DeleteFunc(slices.Clone(all), func(r rules.Rotation) bool {
		var end time.Time
		if r.IsFinished() {
			end = r.LastDone
		}
		matched := len(f.Nodes)+len(f.Pods)+len(f.Namespaces) == 0 && f.isInPeriod(r.Start, end, now) &&
			anyOf(f.Causes, func(cause string) bool { return cause == string(lifecycle.CauseDrifted) }) &&
			anyOf(f.Pools, func(pattern string) bool { return matches(pattern, r.Pool) }) &&
			anyOf(f.Findings, func(name string) bool { return hasFinding(&rules.Obituary{Findings: r.Findings}, name) })
		return !matched
	})
}

// isInPeriod takes a zero end for what lasts.
func (f *Filter) isInPeriod(start, end, now time.Time) bool {
	return (end.IsZero() || !end.Before(f.since.from(now))) && (f.until.text == "" || start.Before(f.until.from(now)))
}

func hasImpactIn(o *rules.Obituary, namespace string) bool {
	return slices.ContainsFunc(o.Impact, func(i lifecycle.Impact) bool { return i.Namespace == namespace })
}

// MatchesTeams is [Filter.Matches] for what a team may read, which has no pool.
func (f *Filter) MatchesTeams(d *v1alpha1.WorkloadDisruption, now time.Time) bool {
	var end time.Time
	if !d.Ongoing {
		end = d.Start.Add(d.Outage.Duration)
	}
	hasPod := func(pattern string) bool {
		return slices.ContainsFunc(append([]string{d.Workload.Name}, d.Pods...), func(name string) bool {
			return isPod(&lifecycle.Pod{Name: name, Profile: lifecycle.Profile{Namespace: d.Namespace}}, pattern)
		})
	}
	found := &rules.Obituary{Findings: []rules.Finding{{Rule: rules.Name(d.Rule), Severity: rules.Severity(d.Severity)}}}
	return f.isInPeriod(d.Start.Time, end, now) && anyOf(f.Pods, hasPod) &&
		anyOf(f.Nodes, func(pattern string) bool { return isNode(lifecycle.Subject{Node: d.Node}, d.TraceID, pattern) }) &&
		anyOf(f.Causes, func(cause string) bool { return cause == d.Cause }) &&
		anyOf(f.Findings, func(name string) bool { return hasFinding(found, name) })
}

func anyOf(values []string, match func(string) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, match)
}

func matches(pattern string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(pattern, name) // a bad pattern only matches itself
		return name != "" && (matched || name == pattern)
	})
}

// kindPrefix is what `kubectl get -o name` puts before a name.
var kindPrefix = regexp.MustCompile(`^node(claim(\.karpenter\.sh)?)?/`)

func isNode(o lifecycle.Subject, traceID, pattern string) bool {
	host, _, _ := strings.Cut(o.Node, ".")
	instance := o.ProviderID[strings.LastIndex(o.ProviderID, "/")+1:]
	return matches(kindPrefix.ReplaceAllString(pattern, ""), o.Node, host, o.Claim, instance, o.ProviderID, traceID)
}

func ranPod(o *rules.Obituary, pattern string) bool {
	for i := range o.Pods {
		if isPod(&o.Pods[i], pattern) {
			return true
		}
	}
	return false
}

func isPod(p *lifecycle.Pod, pattern string) bool {
	pattern = strings.TrimPrefix(pattern, "pod/")
	namespace, name, qualified := strings.Cut(pattern, "/")
	if !qualified {
		name = pattern
	}
	return (!qualified || matches(namespace, p.Namespace)) && matches(name, p.Name, p.Owner)
}

func hasFinding(o *rules.Obituary, name string) bool {
	if floor, err := rules.ParseSeverity(name); err == nil {
		return o.Worst().AtLeast(floor)
	}
	return slices.ContainsFunc(o.Findings, func(f rules.Finding) bool { return string(f.Rule) == name })
}

func checkPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
		return fmt.Errorf("%q is neither a name nor a pattern such as web-*", pattern)
	}
	return nil
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace", name)
	}
	return nil
}

func checkCause(name string) error {
	var known []string
	for _, cause := range lifecycle.Causes() {
		known = append(known, string(cause))
	}
	return checkAmong(known, name, "a cause")
}

func checkFinding(name string) error {
	known := []string{string(rules.Critical), string(rules.Warning), string(rules.Info)}
	for _, rule := range rules.All() {
		known = append(known, string(rule.Name))
	}
	return checkAmong(known, name, "a severity or a rule")
}

func checkAmong(known []string, name, what string) error {
	if !slices.Contains(known, name) {
		return fmt.Errorf("%q is not %s: use %s", name, what, strings.Join(known, ", "))
	}
	return nil
}

// list is a flag that can be repeated, or take values separated by commas.
type list struct {
	values *[]string
	check  func(string) error
}

func (l list) String() string { return strings.Join(*l.values, ",") }
func (l list) Type() string   { return "strings" }

func (l list) Set(text string) error {
	for value := range strings.SplitSeq(text, ",") {
		value = strings.TrimSpace(value)
		if err := l.check(value); err != nil {
			return err
		}
		*l.values = append(*l.values, value)
	}
	return nil
}
