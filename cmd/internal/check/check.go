// Package check says what the next disruption will do to a cluster as it stands. Each check is a pure
// function of a [Cluster], in one file, with one test and one section of docs/check.md.
package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

// Check is one question about the future.
type Check struct {
	// Name shares the rules' name space, so that one table sets the severities of both.
	Name rules.Name
	ask  func(*survey)
}

// All lists the checks.
func All() []Check {
	return []Check{
		toleratesDisruption,
		graceTooLong,
		budgetBlocks,
		doNotDisrupt,
		evictionHeld,
		unregisteredNode,
		nodeBlocked,
		poolBlocked,
		pinnedToNode,
		singlePointOfFailure,
		workAtRisk,
		noPreStop,
		balancerNotAwaited,
		daemonSetWillCycle,
	}
}

// Finding is one thing that will go wrong.
type Finding struct {
	Check    rules.Name     `json:"check"`
	Severity rules.Severity `json:"severity"`
	// Object is the one to change.
	Object  rules.Object `json:"object"`
	Message string       `json:"message"`
	Fix     string       `json:"fix"`
	// Predicts names the rules that the obituary of such a node can then have.
	Predicts []rules.Name `json:"predicts,omitempty"`
	Nodes    []string     `json:"nodes"`
	// Services are those of its namespace that select the workload's pods.
	Services []string `json:"services,omitempty"`

	// follows is the rule whose finding is certain, so that a severity that is set for the rule counts here too.
	follows rules.Name
}

// Result is what the checks found, the most serious first.
type Result struct {
	AsOf time.Time `json:"asOf"`
	// Nodes and Pods count what was checked.
	Nodes    int       `json:"nodes"`
	Pods     int       `json:"pods"`
	Findings []Finding `json:"findings"`
	// Halted says why nodeobit's actions protect no workload now, and what to do. It is empty if they do, or are off.
	Halted string `json:"halted,omitempty"`
	// NotKnown lists what could not be checked. It is never a pass.
	NotKnown []rules.NotKnown `json:"notKnown,omitempty"`
	// Skipped has one sentence for each part of the files that was not used. Whoever read them fills it.
	Skipped []string `json:"skipped,omitempty"`
}

// Worst is the highest severity among the findings; empty if there are none.
func (r *Result) Worst() rules.Severity {
	if len(r.Findings) == 0 {
		return ""
	}
	return r.Findings[0].Severity
}

// Scope narrows the checks. The zero one is the whole cluster.
type Scope struct {
	Pools     []string
	Namespace string
}

// Run applies every check.
func Run(c *Cluster, scope Scope, settings rules.Settings) (Result, error) {
	s, err := newSurvey(c, scope)
	if err != nil {
		return Result{}, err
	}
	s.settings = settings
	s.result = Result{AsOf: c.now, Nodes: len(s.nodes), Pods: len(s.pods), Findings: []Finding{}, NotKnown: s.notKnown()}
	s.result.Halted = c.Installation.warning()
	for _, check := range All() {
		s.check = check.Name
		check.ask(s)
	}
	slices.SortStableFunc(s.result.Findings, func(a, b Finding) int { return b.Severity.Compare(a.Severity) })
	return s.result, nil
}

// report adds a finding about those nodes, at the highest severity that their pools give it.
func (s *survey) report(f Finding, nodes []*node) {
	if s.namespace != "" && f.Object.Namespace != s.namespace {
		return
	}
	usual, about := f.Severity, []rules.Object{f.Object}
	f.Check, f.Severity = s.check, rules.Off
	for _, n := range nodes {
		settings := s.settings.ForPool(n.pool)
		if severity := settings.SeverityOf(s.check, settings.SeverityOf(f.follows, usual, about), about); severity != rules.Off {
			f.Nodes = append(f.Nodes, n.name)
			if severity.AtLeast(f.Severity) {
				f.Severity = severity
			}
		}
	}
	if slices.Sort(f.Nodes); f.Severity != rules.Off {
		f.Nodes = slices.Compact(f.Nodes)
		s.result.Findings = append(s.result.Findings, f)
	}
}

// reportServing adds a finding about a workload, and names the Services that its requests come through.
func (s *survey) reportServing(f Finding, pods []*pod) {
	for _, g := range groupsOf(pods, func(*pod) bool { return true }) { // a budget can select several workloads
		f.Services = append(f.Services, s.servicesOf(g.pods[0])...)
	}
	slices.Sort(f.Services)
	if f.Services = slices.Compact(f.Services); len(f.Services) > 0 {
		f.Message += " It serves " + phrase.Count(len(f.Services), "Service") + ": " + phrase.SomeOf(f.Services) + "."
	}
	s.report(f, nodesOf(pods))
}

func describe(o rules.Object) string {
	return cmp.Or(o.Kind, "Pod") + " " + o.Namespace + "/" + o.Name
}
