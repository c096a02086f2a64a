package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

// csvColumns is a promise: new columns go at the end.
var csvColumns = []struct {
	name  string
	value func(*rules.Obituary) string
}{
	{"start", func(o *rules.Obituary) string { return csvTime(o.Start) }},
	{"end", func(o *rules.Obituary) string { return csvTime(o.End) }},
	{"seconds", func(o *rules.Obituary) string { return csvSeconds(took(o)) }},
	{"cluster", func(o *rules.Obituary) string { return o.Cluster }},
	{"node", func(o *rules.Obituary) string { return o.Node }},
	{"nodeClaim", func(o *rules.Obituary) string { return o.Claim }},
	{"pool", func(o *rules.Obituary) string { return o.Pool }},
	{"instanceType", func(o *rules.Obituary) string { return o.InstanceType }},
	{"capacityType", func(o *rules.Obituary) string { return o.CapacityType }},
	{"zone", func(o *rules.Obituary) string { return o.Zone }},
	{"cause", func(o *rules.Obituary) string { return string(o.Cause) }},
	{"reason", func(o *rules.Obituary) string { return o.Reason }},
	{"disruptor", func(o *rules.Obituary) string { return o.Disruptor }},
	{"planned", func(o *rules.Obituary) string { return strconv.FormatBool(o.Planned) }},
	{"outcome", func(o *rules.Obituary) string { return string(o.Outcome) }},
	{"waiting", waitingOn},
	{"podsMoved", csvPodsMoved},
	{"severity", func(o *rules.Obituary) string { return string(o.Worst()) }},
	{"findings", func(o *rules.Obituary) string { return strings.Join(rulesOf(o, rules.Info), " ") }},
	{"messages", func(o *rules.Obituary) string {
		return joined(o.Findings, func(f rules.Finding) string { return f.Message })
	}},
	{"notKnown", func(o *rules.Obituary) string {
		return joined(o.NotKnown, func(unknown rules.NotKnown) string { return unknown.Question })
	}},
	{"traceID", func(o *rules.Obituary) string { return o.TraceID }},
	{"lastSeen", func(o *rules.Obituary) string { return csvTime(Report{}.lastSeen(o)) }},
}

// costColumns follow them. The first three are empty where the evidence cannot show them.
var costColumns = []string{"outages", "outageSeconds", "workLost", "leavingNodeHours"}

func csvCosts(o *rules.Obituary, namespaces []string) []string {
	hours := strconv.FormatFloat(pattern.Hours(o.Leaving()), 'f', -1, 64)
	cost := o.CostIn(namespaces)
	if !o.Coverage.Pods && !cost.IsHarm() {
		return []string{"", "", "", hours}
	}
	return []string{strconv.Itoa(cost.Outages), csvSeconds(lifecycle.FromSeconds(cost.OutageSeconds)), strconv.Itoa(cost.WorkLost), hours}
}

func writeCSV(w io.Writer, r Report) error {
	var heading []string
	for _, column := range csvColumns {
		heading = append(heading, column.name)
	}
	rows := [][]string{append(heading, costColumns...)}
	for i := range r.Obituaries {
		var record []string
		for _, column := range csvColumns {
			record = append(record, inert(column.value(&r.Obituaries[i])))
		}
		rows = append(rows, append(record, csvCosts(&r.Obituaries[i], r.Namespaces)...))
	}
	return csv.NewWriter(w).WriteAll(withSkipped(rows, r))
}

// withSkipped adds the column "skipped" if anything was, and fills it in the first row. A program would count
// any row as data, so a table without one has that cell after its heading.
func withSkipped(rows [][]string, r Report) [][]string {
	if len(r.Skipped) == 0 {
		return rows
	}
	rows[0] = append(rows[0], "skipped")
	first := min(len(rows)-1, 1)
	rows[first] = append(rows[first], inert(strings.Join(r.Skipped, " | ")))
	for i := first + 1; i < len(rows); i++ {
		rows[i] = append(rows[i], "")
	}
	return rows
}

// formula finds where a spreadsheet would start one: at the start of a cell, or after a semicolon,
// which parts the cells in many locales.
var formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)

// inert keeps a cell text in a spreadsheet, and on a terminal.
func inert(text string) string {
	text = plain.Text(text)
	if !strings.Contains(text, ";") && (text == "" || text[0] >= 'a' && text[0] <= 'z' || text[0] >= '0' && text[0] <= '9') {
		return text
	}
	return formula.ReplaceAllString(text, "$1'$2")
}

func csvTime(t time.Time) string {
	if _, isRelative := lifecycle.AgeOf(t); t.IsZero() || isRelative {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func csvSeconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d.Milliseconds())/1000, 'f', -1, 64)
}

// csvPodsMoved is empty where the evidence names no pods.
func csvPodsMoved(o *rules.Obituary) string {
	moved := len(o.Displaced())
	if moved == 0 && !o.Coverage.Pods {
		return ""
	}
	return strconv.Itoa(moved)
}

func joined[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, " | ")
}
