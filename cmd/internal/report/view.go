package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

// The views are what the HTML page's script is given: worded as the text is, with times in Unix
// milliseconds. Unlike -o json they are no promise.

type summaryView struct {
	Headline string       `json:"headline"`
	Version  string       `json:"version"`
	Redacted bool         `json:"redacted"`
	Doubt    string       `json:"doubt,omitempty"`
	Skipped  []string     `json:"skipped,omitempty"`
	Series   []seriesView `json:"series,omitempty"`
	Tables   []tableView  `json:"tables,omitempty"`
}

type seriesView struct {
	Label   string   `json:"label"`
	Message string   `json:"message"`
	Names   string   `json:"names"`
	Next    string   `json:"next"`
	Traces  []string `json:"traces"`
}

type tableView struct {
	Heading []string   `json:"heading"`
	Rows    [][]string `json:"rows"`
}

type obituaryView struct {
	Trace   string            `json:"trace"`
	Name    string            `json:"name"`
	Pool    string            `json:"pool"`
	Cause   lifecycle.Cause   `json:"cause"`
	Outcome lifecycle.Outcome `json:"outcome"`
	Status  string            `json:"status"`
	// Lasted includes what outlived the Node, such as the instance.
	Lasted   string           `json:"lasted"`
	Standing standing         `json:"standing"`
	Start    int64            `json:"start"`
	From     int64            `json:"from"`
	To       int64            `json:"to"`
	Fields   []field          `json:"fields"`
	Links    []lifecycle.Link `json:"links,omitempty"`
	Steps    []stepView       `json:"steps,omitempty"`
	Impact   tableView        `json:"impact,omitzero"`
	Findings []findingView    `json:"findings,omitempty"`
	Notes    []field          `json:"notes,omitempty"`
	Evidence []evidenceView   `json:"evidence,omitempty"`
	// Keywords is what search finds beside the text: pods, workloads and IDs.
	Keywords string `json:"keywords,omitempty"`
}

type stepView struct {
	Name     lifecycle.StepName `json:"name"`
	Pod      string             `json:"pod,omitempty"`
	Start    int64              `json:"start"`
	End      int64              `json:"end"`
	Took     string             `json:"took"`
	Fault    rules.Severity     `json:"fault,omitempty"`
	Expected bool               `json:"expected,omitempty"`
	Inferred bool               `json:"inferred,omitempty"`
}

type findingView struct {
	Rule     rules.Name     `json:"rule"`
	Severity rules.Severity `json:"severity"`
	Message  string         `json:"message"`
	At       int64          `json:"at"`
	Next     string         `json:"next"`
	Evidence []evidenceView `json:"evidence,omitempty"`
}

type evidenceView struct {
	At     int64  `json:"at"`
	Text   string `json:"text"`
	Source string `json:"source,omitempty"`
}

func summaryViewOf(r Report, patterns pattern.Set) summaryView {
	v := summaryView{Headline: r.nothing(), Version: version.String(), Redacted: r.Redacted, Doubt: r.Doubt, Skipped: r.Skipped}
	if len(r.Obituaries) > 0 {
		v.Headline = headline(r)
	}
	v.Headline = joinSet(" ", r.Limits.unread(), v.Headline)
	for _, kind := range seriesKinds(patterns) {
		for _, s := range kind.all {
			view := seriesView{Label: kind.label, Message: s.Message, Names: membersOf(kind.label, s), Next: s.Next}
			for _, m := range s.Members {
				view.Traces = append(view.Traces, m.TraceID)
			}
			v.Series = append(v.Series, view)
		}
	}
	for i := range r.Births {
		for _, f := range r.Births[i].Findings {
			v.Series = append(v.Series, seriesView{Label: "birth", Message: f.Message, Names: r.Births[i].Name(), Next: f.Next, Traces: []string{}})
		}
	}
	if len(r.Obituaries) > 1 {
		v.Tables = append([]tableView{tableOf(poolHeading, patterns.Pools, poolCells)}, summaryTables(patterns.Costs)...)
	}
	return v
}

func tableOf[T any](heading []string, items []T, cells func(T) []string) tableView {
	t := tableView{Heading: heading, Rows: make([][]string, 0, len(items))}
	for _, item := range items {
		t.Rows = append(t.Rows, cells(item))
	}
	return t
}

func obituaryViewOf(o *rules.Obituary, lastSeen time.Time) obituaryView {
	from, to := o.Extent()
	v := obituaryView{
		Trace: o.TraceID, Name: o.Name(), Pool: strings.TrimPrefix(o.Cluster+"/"+o.Pool, "/"), Cause: o.Cause, Outcome: o.Outcome,
		Standing: standingOf(o), Start: o.Start.UnixMilli(), From: from.UnixMilli(), To: to.UnixMilli(),
		Status: statusOf(o, lastSeen), Fields: fieldsOf(o, lastSeen), Links: o.Links, Notes: notesOf(o), Evidence: evidenceOf(o),
	}
	v.Lasted = phrase.Span(took(o))
	if to.Sub(o.Start) > took(o)+lifecycle.Tolerance {
		v.Lasted = phrase.Span(to.Sub(o.Start))
	}
	if !lastSeen.IsZero() {
		v.Lasted += "…"
	}
	faults := faultsOf(o)
	v.Steps = make([]stepView, 0, len(o.Steps))
	for _, s := range o.Steps {
		v.Steps = append(v.Steps, stepView{
			s.Name, s.Pod, s.Start.UnixMilli(), s.End.UnixMilli(), stepTook(s), faults.of(s),
			s.IsSymptom() && o.Symptoms.Covers(s), s.Inferred,
		})
	}
	for _, f := range o.Findings {
		finding := findingView{Rule: f.Rule, Severity: f.Severity, Message: f.Message, At: f.At.UnixMilli(), Next: f.Next}
		finding.Evidence = make([]evidenceView, 0, len(f.Evidence))
		for _, e := range f.Evidence {
			finding.Evidence = append(finding.Evidence, evidenceView{e.At.UnixMilli(), e.Text, placeOf(e.Source)})
		}
		v.Findings = append(v.Findings, finding)
	}
	if len(o.Impact) > 0 {
		v.Impact = tableOf(impactHeading, o.Impact, impactCells)
	}
	keywords := append(make([]string, 0, 1+len(o.Pods)), o.ProviderID)
	for i := range o.Pods {
		keywords = append(keywords, o.Pods[i].Key())
	}
	v.Keywords = strings.Join(keywords, " ")
	return v
}

// evidenceOf lists what is known of the node and of the pods that it lost, oldest first.
func evidenceOf(o *rules.Obituary) []evidenceView {
	displaced := o.Displaced()
	all := make([]evidenceView, 0, len(o.Facts)+len(displaced))
	for _, f := range o.Facts {
		all = append(all, evidenceView{f.At.UnixMilli(), factText(f), placeOf(f.Source)})
	}
	for _, p := range displaced {
		text, at := "lost with the node", p.Left()
		switch {
		case !p.ForcedBy.IsZero():
			text, at = "deleted for the deadline", p.Deleted.At
		case !p.Evicted.IsZero():
			text, at = "evicted", p.Evicted
		case !p.Killed.At.IsZero():
			text, at = "killed by the shutdown", p.Killed.At
		case !p.Deleted.At.IsZero():
			text, at = "deleted", p.Deleted.At
		}
		all = append(all, evidenceView{cmp.Or(at, o.Start).UnixMilli(), "pod " + p.Key() + " " + text, placeOf(p.Source)})
	}
	slices.SortStableFunc(all, func(a, b evidenceView) int { return cmp.Compare(a.At, b.At) })
	return all
}

var factWords = strings.NewReplacer("claim-", "NodeClaim ", "node-", "Node ", "lease-", "Lease ", "not-ready", "NotReady",
	"ready", "Ready", "unknown", "Unknown", "-", " ")

func factText(f lifecycle.Fact) string {
	text := factWords.Replace(string(f.Kind))
	if f.Off {
		text = "no longer " + text
	}
	if f.Actor != "" {
		text += " by " + f.Actor
	}
	if details := joinSet(": ", string(f.Cause), f.Detail); details != "" {
		text += " (" + details + ")"
	}
	if f.Until.After(f.At) {
		text += ", until " + clock(f.Until)
	}
	if f.Inferred {
		text += ", by this time"
	}
	return text
}

// placeOf is "file:line".
func placeOf(s lifecycle.Source) string {
	if s.File == "-" {
		s.File = "stdin"
	}
	if s.File == "" || s.Line == 0 {
		return s.File
	}
	return fmt.Sprint(s.File, ":", s.Line)
}
