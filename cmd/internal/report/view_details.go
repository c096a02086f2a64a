package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Details is what an open card shows. The page reads it only then.
type Details struct {
	Trace    string         `json:"trace"`
	Fields   []field        `json:"fields"`
	Related  []relatives    `json:"related,omitempty"`
	Steps    []stepView     `json:"steps,omitempty"`
	Impact   tableView      `json:"impact,omitzero"`
	Findings []findingView  `json:"findings,omitempty"`
	Notes    []field        `json:"notes,omitempty"`
	Evidence []evidenceView `json:"evidence,omitempty"`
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
	Next     string         `json:"next"`
	Evidence []evidenceView `json:"evidence,omitempty"`
}

type evidenceView struct {
	At     int64  `json:"at"`
	Text   string `json:"text"`
	Source string `json:"source,omitempty"`
}

type tableView struct {
	Heading []string   `json:"heading"`
	Rows    [][]string `json:"rows"`
}

func tableOf[T any](heading []string, items []T, cells func(T) []string) tableView {
	t := tableView{Heading: heading, Rows: make([][]string, 0, len(items))}
	for _, item := range items {
		t.Rows = append(t.Rows, cells(item))
	}
	return t
}

// DetailsOf words one obituary, which need not be among the report's own.
func (r Report) DetailsOf(o *rules.Obituary) Details {
	d := Details{Trace: o.TraceID, Fields: fieldsOf(o, r.lastSeen(o)), Related: relativesOf(o), Notes: notesOf(o), Evidence: evidenceOf(o)}
	faults := faultsOf(o)
	d.Steps = make([]stepView, len(o.Steps))
	for i, s := range o.Steps {
		d.Steps[i] = stepViewOf(o, s)
		d.Steps[i].Fault = faults.of(s)
	}
	for _, f := range o.Findings {
		finding := findingView{Rule: f.Rule, Severity: f.Severity, Message: f.Message, Next: f.Next}
		finding.Evidence = make([]evidenceView, len(f.Evidence))
		for i, e := range f.Evidence {
			finding.Evidence[i] = evidenceViewOf(e.At, e.Text, e.Source)
		}
		d.Findings = append(d.Findings, finding)
	}
	if len(o.Impact) > 0 {
		d.Impact = tableOf(impactHeading, o.Impact, impactCells)
	}
	return d
}

func stepViewOf(o *rules.Obituary, s lifecycle.Step) stepView {
	return stepView{
		Name: s.Name, Pod: s.Pod, Start: s.Start.UnixMilli(), End: s.End.UnixMilli(), Took: stepTook(s),
		Expected: s.IsSymptom() && o.Symptoms.Covers(s), Inferred: s.Inferred,
	}
}

func evidenceViewOf(at time.Time, text string, source lifecycle.Source) evidenceView {
	return evidenceView{at.UnixMilli(), text, placeOf(source)}
}

// evidenceOf lists what is known of the node and of the pods that it lost, and every other line that a finding cites, oldest first.
func evidenceOf(o *rules.Obituary) []evidenceView {
	displaced := o.Displaced()
	all := make([]evidenceView, 0, len(o.Facts)+len(displaced))
	for _, f := range o.Facts {
		all = append(all, evidenceViewOf(f.At, factText(f), f.Source))
	}
	for _, p := range displaced {
		text, at, says := endOf(p)
		all = append(all, evidenceViewOf(cmp.Or(at, o.Start), "pod "+p.Key()+" "+text, p.Lines.First(says)))
	}
	// One line can show several things about a pod, and the list must have the one that is claimed.
	isFact := map[lifecycle.Source]bool{}
	for _, f := range o.Facts {
		isFact[f.Source] = true
	}
	for _, f := range o.Findings {
		for _, e := range f.Evidence {
			if e.Source.File != "" && !isFact[e.Source] {
				all = append(all, evidenceViewOf(e.At, e.Text, e.Source))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b evidenceView) int { return cmp.Compare(a.At, b.At) })
	return all
}

func endOf(p *lifecycle.Pod) (text string, at time.Time, says lifecycle.Says) {
	switch {
	case !p.ForcedBy.IsZero():
		return "deleted for the deadline", p.Deleted.At, lifecycle.SaysDeleted
	case !p.Evicted.IsZero():
		return "evicted", p.Evicted, lifecycle.SaysEvicted
	case !p.Killed.At.IsZero():
		return "killed by the shutdown", p.Killed.At, lifecycle.SaysKilled
	case !p.Deleted.At.IsZero():
		return "deleted", p.Deleted.At, lifecycle.SaysDeleted
	}
	return "lost with the node", p.Left(), lifecycle.SaysLeft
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
