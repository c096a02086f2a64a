package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

// mostRanked is how many rows of each kind a summary has.
const mostRanked = 10

var totalHeading = []string{"DOWN FOR", "OUTAGES", "WORK LOST", "DISRUPTIONS", "PODS MOVED"}

// totalCells leaves a zero out: logs show no outage, and it would claim that there was none.
func totalCells(t pattern.Total) []string {
	var down string
	if t.Outages > 0 {
		down = downFor(t.Cost)
	}
	return []string{down, unlessZero(t.Outages), unlessZero(t.WorkLost), strconv.Itoa(t.Disruptions), unlessZero(t.Pods)}
}

func downFor(c rules.Cost) string {
	text := phrase.Span(lifecycle.FromSeconds(c.OutageSeconds))
	if c.UnseenSeconds > 0 {
		text += " to " + phrase.Span(lifecycle.FromSeconds(c.OutageSeconds+c.UnseenSeconds))
	}
	return text
}

func outagesIn(c rules.Cost) string {
	switch c.Outages {
	case 0:
		return "no outage"
	case 1:
		return "1 outage of " + downFor(c)
	}
	return fmt.Sprintf("%d outages that add up to %s", c.Outages, downFor(c))
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// costTables has a table for each kind of total that has several rows, or that tells of harm. Most limits the rows.
func costTables(costs pattern.Costs, most int) []tableView {
	tables := []tableView{tableOf(slices.Concat([]string{"CLUSTER", "WORKLOAD", "KIND"}, totalHeading), firstOf(costs.Workloads, most),
		func(w pattern.Workload) []string {
			return append([]string{w.Cluster, w.Namespace + "/" + w.Name, w.Kind}, totalCells(w.Total)...)
		})}
	if len(costs.Namespaces) > 1 {
		tables = append(tables, tableOf(slices.Concat([]string{"CLUSTER", "NAMESPACE"}, totalHeading), firstOf(costs.Namespaces, most),
			func(n pattern.Namespace) []string { return append([]string{n.Cluster, n.Name}, totalCells(n.Total)...) }))
	}
	if days := costs.Days; len(days) > 1 {
		tables = append(tables, tableOf(slices.Concat([]string{"DAY (UTC)"}, totalHeading, []string{leavingHeading}),
			days[max(len(days)-most, 0):], func(d pattern.Day) []string {
				return slices.Concat([]string{d.Date}, totalCells(d.Total), []string{hoursCell(d.LeavingNodeHours)})
			}))
	}
	return tables
}

// summaryTables leaves out the workloads that were only moved, and only once.
func summaryTables(costs pattern.Costs) []tableView {
	costs.Workloads = slices.DeleteFunc(slices.Clone(costs.Workloads), func(w pattern.Workload) bool {
		return !w.IsHarm() && w.Disruptions < 2
	})
	return costTables(costs, mostRanked)
}

func firstOf[T any](items []T, most int) []T { return items[:min(len(items), most)] }

const leavingHeading = "NODE-HOURS LEAVING"

func hoursCell(hours float64) string { return strconv.FormatFloat(hours, 'f', 2, 64) }

func (p *page) tables(all []tableView) {
	for _, t := range all {
		if len(t.Rows) > 0 {
			p.grid(t.Heading, len(t.Rows), func(i int) row { return plainRow(t.Rows[i]) })
			p.end()
		}
	}
}

// writeWorkloads writes every workload, namespace and day.
func writeWorkloads(w io.Writer, r Report) error {
	p, costs := newPage(w), pattern.CostsOf(r.Obituaries, r.Namespaces)
	p.tables(costTables(costs, len(costs.Workloads)+len(costs.Days)))
	if len(r.Obituaries) == 0 {
		p.paragraph(normal, "", normal, r.nothing())
	} else {
		p.paragraph(normal, "", bold, costHeadline(r, costs))
	}
	p.caveats(r)
	return p.Flush()
}

func costHeadline(r Report, costs pattern.Costs) string {
	var whole pattern.Total
	var hours float64
	for _, day := range costs.Days {
		whole.Add(day.Cost)
		hours += day.LeavingNodeHours
	}
	text := fmt.Sprintf("%s: %s moved, %s, and %s node-hours on nodes that were leaving.",
		phrase.Count(len(r.Obituaries), "disruption"), phrase.Count(whole.Pods, "pod"), outagesIn(whole.Cost), hoursCell(hours))
	unseen := 0
	for i := range r.Obituaries {
		if !r.Obituaries[i].Coverage.Pods {
			unseen++
		}
	}
	if unseen > 0 {
		text += fmt.Sprintf(" The evidence of %d cannot show an outage.", unseen)
	}
	return text + skippedCount(r.Skipped)
}

func writeWorkloadsCSV(w io.Writer, r Report) error {
	rows := [][]string{
		{"cluster", "namespace", "kind", "name", "disruptions", "podsMoved", "outages", "outageSeconds", "workLost", "unseenSeconds"},
	}
	for _, w := range pattern.CostsOf(r.Obituaries, r.Namespaces).Workloads {
		rows = append(rows, []string{
			inert(w.Cluster), inert(w.Namespace), inert(w.Kind), inert(w.Name), strconv.Itoa(w.Disruptions), strconv.Itoa(w.Pods),
			strconv.Itoa(w.Outages), csvSeconds(lifecycle.FromSeconds(w.OutageSeconds)), strconv.Itoa(w.WorkLost),
			csvSeconds(lifecycle.FromSeconds(w.UnseenSeconds)),
		})
	}
	return csv.NewWriter(w).WriteAll(withSkipped(rows, r))
}
