// Package check says what the next disruption will do to a cluster as it stands. Each check is a pure
// function of a [Cluster], in one file, with one test and one section of docs/check.md.
package check

import (
	"cmp"
	"slices"
	"time"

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
		unregisteredNode,
		nodeBlocked,
		singlePointOfFailure,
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
}

// Result is what the checks found, the most serious first.
type Result struct {
	AsOf time.Time `json:"asOf"`
	// Nodes and Pods count what was checked.
	Nodes    int       `json:"nodes"`
	Pods     int       `json:"pods"`
	Findings []Finding `json:"findings"`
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

// Run applies every check to the nodes of those pools, or to all nodes if none is named.
func Run(c *Cluster, pools []string, settings rules.Settings) (Result, error) {
	s, err := newSurvey(c, pools)
	if err != nil {
		return Result{}, err
	}
	s.settings = settings
	s.result = Result{AsOf: c.now, Nodes: len(s.nodes), Pods: len(s.pods), Findings: []Finding{}, NotKnown: s.notKnown()}
	for _, check := range All() {
		s.check = check.Name
		check.ask(s)
	}
	slices.SortStableFunc(s.result.Findings, func(a, b Finding) int {
		switch {
		case a.Severity == b.Severity:
			return 0
		case a.Severity.AtLeast(b.Severity):
			return -1
		}
		return 1
	})
	return s.result, nil
}

// report adds a finding about those nodes, at the highest severity that their pools give it.
func (s *survey) report(f Finding, nodes []*node) {
	usual := f.Severity
	f.Check, f.Severity = s.check, rules.Off
	for _, n := range nodes {
		if severity := s.settings.ForPool(n.pool).SeverityOf(s.check, usual, []rules.Object{f.Object}); severity != rules.Off {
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

func describe(o rules.Object) string {
	return cmp.Or(o.Kind, "Pod") + " " + o.Namespace + "/" + o.Name
}
