package main

import (
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

// The rules join only with `and`, `or` and `unless`. Those accept the duplicates of two replicas, and
// suppress nothing when nodeobit's series are absent. No rule reads another's result, which vmalert
// would deliver late.

// The labels that identify a thing. A cluster label that is absent matches itself.
const (
	perCluster    = "cluster"
	perNode       = "cluster, node"
	perPod        = "cluster, namespace, pod"
	perDaemonSet  = "cluster, namespace, daemonset"
	perDeployment = "cluster, namespace, deployment"
)

const widestLine = 140

func selector(name string, matchers ...string) string {
	return name + "{" + strings.Join(matchers, ", ") + "}"
}

func state(name string, matchers ...string) string {
	return selector(name, append([]string{stateMetricsJob}, matchers...)...)
}

func ours(m metric.Metric, matchers ...string) string {
	return selector(m.Name, append([]string{nodeobitJob}, matchers...)...)
}

func parenthesized(expr string) string {
	if !strings.Contains(expr, "\n") && len(expr) <= widestLine {
		return "(" + expr + ")"
	}
	return "(\n  " + strings.ReplaceAll(expr, "\n", "\n  ") + "\n)"
}

func aggregate(operator, labels, expr string) string {
	return operator + " by (" + labels + ") " + parenthesized(expr)
}

// chain joins its first operand with clauses made by and and unless, from left to right.
func chain(first string, clauses ...string) string {
	return strings.Join(append([]string{operand(first, "or ")}, clauses...), "\n")
}

func and(labels, expr string) string    { return clause("and", labels, expr) }
func unless(labels, expr string) string { return clause("unless", labels, expr) }

func clause(operator, labels, expr string) string {
	return operator + " on (" + labels + ") " + operand(expr, "or ", "and ", "unless ")
}

func either(exprs ...string) string {
	operands := make([]string, len(exprs))
	for i, expr := range exprs {
		operands[i] = operand(expr, "and ", "unless ")
	}
	return strings.Join(operands, "\nor ")
}

// operand puts an expression in parentheses if one of the operators is at its top level, where each starts a line.
func operand(expr string, operators ...string) string {
	for _, operator := range operators {
		if strings.Contains(expr, "\n"+operator) {
			return parenthesized(expr)
		}
	}
	return expr
}

func atAnyTimeIn(window, series string) string {
	return "max_over_time(" + series + "[" + window + "])"
}
