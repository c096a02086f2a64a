package report

import (
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

// Table writes one row for each obituary, and then the patterns and totals.
func Table(w io.Writer, r Report) error {
	p := newPage(w)
	p.unread(r)
	if len(r.Obituaries) == 0 {
		p.paragraph(normal, "", normal, r.nothing())
	} else {
		p.summary(r)
	}
	p.births(r, r.BirthsAreCurrent || r.Full)
	p.rotations(r.Rotations)
	p.caveats(r)
	return p.Flush()
}

// tableFacts are those that the [Table] and the rotations read of a terminated node: its drift, which pods it displaced, and for
// how long it was leaving.
var tableFacts = []lifecycle.FactKind{
	lifecycle.Drifted, lifecycle.ClaimDeleted, lifecycle.NodeDeleted, lifecycle.RebootRequested, lifecycle.ClaimGone,
}

// TrimForTable drops the other facts, which are most of a log's obituary.
func TrimForTable(o *rules.Obituary) {
	if o.Outcome == lifecycle.OutcomeTerminated {
		o.Facts = slices.DeleteFunc(o.Facts, func(f lifecycle.Fact) bool { return !slices.Contains(tableFacts, f.Kind) })
	}
}

func (p *page) summary(r Report) {
	patterns := pattern.Find(r.Obituaries, r.Namespaces...)
	short := shortNames(r.Obituaries)
	p.grid([]string{"BEGAN (UTC)", "CLUSTER", "NODE", "POOL", "CAUSE", "OUTCOME", "TOOK", "FINDINGS"}, len(r.Obituaries), func(i int) row {
		o := &r.Obituaries[i]
		cluster, pool := o.Cluster, o.Pool
		if len(patterns.Pools) == 1 { // the totals name them
			cluster, pool = "", ""
		}
		line := row{cells: []cell{
			{faint, stamp(o.Start)}, {normal, cluster}, {bold, short(o.Name())}, {normal, pool}, {normal, string(o.Cause)},
			{normal, string(o.Outcome)}, {normal, phrase.Span(took(o))}, findingsCell(o),
		}}
		if waiting := waitingOn(o); waiting != "" {
			line.note = "waiting " + waiting
		}
		line.note = joinSet("; ", notLost(o), whyCancelled(o), line.note, lastSeenAt(r.lastSeen(o)))
		return line
	})
	p.series(patterns)
	p.end()
	p.tables(append(summaryTables(patterns.Costs), tableOf(poolHeading, patterns.Pools, poolCells)))
	p.paragraph(normal, "", bold, headline(r))
}

func findingsCell(o *rules.Obituary) cell {
	names := rulesOf(o, rules.Info)
	switch {
	case len(names) == 0 && len(o.NotKnown) > 0:
		return cell{faint, "evidence missing"}
	case len(names) == 0:
		return cell{faint, "none"}
	}
	c := cell{styleOf(o.Worst()), string(o.Worst()) + " " + names[0]}
	if len(names) > 1 {
		c.text += fmt.Sprintf(" +%d", len(names)-1)
	}
	return c
}

// shortNames drops the domain from a node's name, unless another name would then read the same.
func shortNames(all []rules.Obituary) func(string) string {
	host := func(name string) string {
		if _, err := netip.ParseAddr(name); err == nil {
			return name
		}
		first, _, _ := strings.Cut(name, ".")
		return first
	}
	owners := map[string]string{}
	for i := range all {
		name := all[i].Name()
		if owner, taken := owners[host(name)]; taken && owner != name {
			owners[host(name)] = ""
		} else {
			owners[host(name)] = name
		}
	}
	return func(name string) string {
		if short := host(name); short != "" && owners[short] == name {
			return short
		}
		return name
	}
}

// headline sums the report up in one sentence.
func headline(r Report) string {
	open, unfinished, withOutage, standings := 0, 0, 0, map[standing]int{}
	for i := range r.Obituaries {
		o := &r.Obituaries[i]
		standings[standingOf(o)]++
		if standingOf(o) == faultless && slices.ContainsFunc(o.Impact, func(i lifecycle.Impact) bool { return len(i.Outages) > 0 }) {
			withOutage++
		}
		switch {
		case o.Outcome != lifecycle.OutcomeInProgress:
		case r.Current[o.TraceID]:
			open++
		default:
			unfinished++
		}
	}
	part := func(s standing, words string) string {
		if standings[s] == 0 {
			return ""
		}
		return fmt.Sprint(standings[s], " ", words)
	}
	text := phrase.Count(len(r.Obituaries), "disruption") + ": " + joinSet(", ", part(worthPage, "worth a page"),
		part(worthTicket, "worth a ticket"), part(unproven, "with evidence missing"), part(faultless, "with no fault")) + "."
	if withOutage > 0 {
		text += fmt.Sprintf(" %d took a workload down, but needed no page.", withOutage)
	}
	if open > 0 {
		text += fmt.Sprintf(" %d still in progress.", open)
	}
	if unfinished > 0 {
		text += fmt.Sprintf(" %d in progress when last seen.", unfinished)
	}
	if r.LeftOut > 0 {
		text += fmt.Sprintf(" The filters left out %d more.", r.LeftOut)
	}
	return text + skippedCount(r.Skipped)
}
