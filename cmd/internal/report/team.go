package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// NoTeamRecord explains why a team finds none.
const NoTeamRecord = "Either nothing was hurt, or the cluster's owner had nodeobit's action announce off. " +
	"`nodeobit check` shows what is at risk, and whose eviction is being held."

// TeamWriter writes what a team may read: the WorkloadDisruptions of its namespace, oldest first.
type TeamWriter func(io.Writer, []v1alpha1.WorkloadDisruption) error

// TeamFormat returns the writer of that name.
func TeamFormat(name string) (TeamWriter, error) {
	switch name {
	case "text":
		return teamText, nil
	case "table":
		return teamTable, nil
	case "csv":
		return teamCSV, nil
	case "html":
		return func(w io.Writer, all []v1alpha1.WorkloadDisruption) error { return HTML(w, Report{Team: &Team{all}}) }, nil
	case "json":
		return func(w io.Writer, all []v1alpha1.WorkloadDisruption) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(struct {
				All []v1alpha1.WorkloadDisruption `json:"workloadDisruptions"`
			}{append([]v1alpha1.WorkloadDisruption{}, all...)})
		}, nil
	}
	return nil, fmt.Errorf("-o %s needs the NodeDisruption records, which you may not read: use text, table, csv, html, json, yaml or name",
		name)
}

func causeIn(d *v1alpha1.WorkloadDisruption) string {
	if d.Planned {
		return d.Cause + ", planned"
	}
	return d.Cause + ", not planned"
}

func harmIn(d *v1alpha1.WorkloadDisruption) string {
	if d.Ongoing {
		return "As of " + stamp(d.AsOf.Time) + " UTC, " + d.Harm
	}
	return d.Harm
}

func fieldsIn(d *v1alpha1.WorkloadDisruption) []field {
	return []field{{"harm", harmIn(d)}, {"why", "its node " + d.Node + " was disrupted: " + causeIn(d)}, {"fix", d.Fix}, {"trace", d.TraceID}}
}

func teamText(w io.Writer, all []v1alpha1.WorkloadDisruption) error {
	p := newPage(w)
	for i := range all {
		d := &all[i]
		if i > 0 {
			p.end()
		}
		p.put(bold, d.Workload.Kind+" "+d.Namespace+"/"+d.Workload.Name).put(normal, "  from "+stamp(d.Start.Time)+" UTC").end()
		for _, f := range fieldsIn(d) {
			p.paragraph(faint, "  "+fit(f.Name, 10), normal, f.Text)
		}
	}
	return p.Flush()
}

func teamTable(w io.Writer, all []v1alpha1.WorkloadDisruption) error {
	p := newPage(w)
	p.grid([]string{"BEGAN (UTC)", "KIND", "NODE", "CAUSE", "HARM"}, len(all), func(i int) row {
		d := &all[i]
		return plainRow([]string{stamp(d.Start.Time), d.Workload.Kind, d.Node, d.Cause, harmIn(d)})
	})
	p.end()
	p.paragraph(normal, "", bold, Team{all}.headline())
	if len(all) > 0 {
		p.paragraph(normal, "", faint, "Any harm from a time when nodeobit's action announce was off is missing.")
	}
	return p.Flush()
}

// Team is what a team may read.
type Team struct{ Records []v1alpha1.WorkloadDisruption }

func (t Team) headline() string {
	if len(t.Records) == 0 {
		return "No WorkloadDisruption was found. " + NoTeamRecord
	}
	var total rules.Cost
	for i := range t.Records {
		total.Add(costIn(&t.Records[i]))
	}
	return fmt.Sprintf("Workloads were hurt %s. They were down for at least %s in all. Work lost: %d.",
		phrase.Count(len(t.Records), "time"), phrase.Span(lifecycle.FromSeconds(total.OutageSeconds)), total.WorkLost)
}

func costIn(d *v1alpha1.WorkloadDisruption) rules.Cost {
	cost := rules.Cost{Pods: len(d.Pods), OutageSeconds: lifecycle.Seconds(d.Outage.Duration)}
	if d.Rule == string(rules.WorkLost) {
		cost.WorkLost = 1
	}
	return cost
}

func teamCSV(w io.Writer, all []v1alpha1.WorkloadDisruption) error {
	rows := [][]string{
		{"start", "namespace", "kind", "name", "node", "cause", "planned", "outageSeconds", "workLost", "harm", "fix", "traceID"},
	}
	for i := range all {
		d := &all[i]
		rows = append(rows, []string{
			csvTime(d.Start.Time), inert(d.Namespace), inert(d.Workload.Kind), inert(d.Workload.Name), inert(d.Node), inert(d.Cause),
			strconv.FormatBool(d.Planned), csvSeconds(d.Outage.Duration), strconv.Itoa(costIn(d).WorkLost),
			inert(d.Harm), inert(d.Fix), inert(d.TraceID),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
