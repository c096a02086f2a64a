package report

import (
	"cmp"
	"strings"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

// TeamCard shows a team's record as the page does an obituary. Several can share a trace, so its own name stands for that.
func TeamCard(d *v1alpha1.WorkloadDisruption) Card {
	start, down := d.Start.UnixMilli(), d.Outage.Milliseconds()
	cost := costView{Namespace: d.Namespace, Name: d.Workload.Name, Kind: d.Workload.Kind, Pods: len(d.Pods), WorkLost: costIn(d).WorkLost}
	if down > 0 {
		cost.Down, cost.Outages = down, [][2]int64{{start, start + down}}
	}
	c := Card{
		Trace: d.Name, Name: d.Namespace + "/" + d.Workload.Name, Cause: d.Cause, Planned: d.Planned, Status: "on " + d.Node, Harm: harmIn(d),
		Standing: cmp.Or(standingBySeverity[rules.Severity(d.Severity)], faultless), Start: start, From: start, To: start + down,
		Lasted: phrase.Span(d.Outage.Duration), Costs: []costView{cost},
	}
	if down > 0 {
		c.Bars = []stepView{{Name: "outage", Start: start, End: start + down, Took: c.Lasted}}
	}
	if d.Ongoing {
		c.Open = &openView{Waiting: harmIn(d), Next: d.Fix, IsBlocked: true}
	}
	words := append([]string{c.Name, d.Rule}, d.Pods...)
	for _, f := range fieldsIn(d) {
		words = append(words, f.Text)
	}
	c.Text = strings.ToLower(strings.Join(words, " "))
	return c
}

// TeamDetails has what `why` writes of it.
func TeamDetails(d *v1alpha1.WorkloadDisruption) Details {
	return Details{Trace: d.Name, Fields: fieldsIn(d)}
}
