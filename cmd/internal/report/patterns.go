package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

const (
	// mostSeries is how many series of one kind the text shows, and mostLinks how many nodes of a chain.
	mostSeries = 3
	mostLinks  = 6
	chainLabel = "chain"
)

type seriesKind struct {
	label string
	all   []pattern.Series
}

func seriesKinds(set pattern.Set) []seriesKind {
	return []seriesKind{{chainLabel, set.Chains}, {"drift wave", set.DriftWaves}, {"failed joins", set.JoinFailures}}
}

func (p *page) series(set pattern.Set) {
	const labelColumns = 14
	indent := strings.Repeat(" ", labelColumns)
	for _, kind := range seriesKinds(set) {
		if len(kind.all) == 0 {
			continue
		}
		p.end()
		shown := kind.all[:min(len(kind.all), mostSeries)]
		for i, s := range shown {
			p.paragraph(bold, fit(kind.label, labelColumns), normal, s.Message)
			p.paragraph(normal, indent, faint, "From "+stamp(s.First)+": "+membersOf(kind.label, s))
			if i+1 == len(shown) || shown[i+1].Next != s.Next {
				p.paragraph(bold, indent+"next  ", normal, s.Next)
			}
		}
		if more := len(kind.all) - len(shown); more > 0 {
			p.paragraph(normal, indent, faint, fmt.Sprintf("and %d more, in -o json", more))
		}
	}
}

func membersOf(label string, s pattern.Series) string {
	names := make([]string, len(s.Members))
	for i, m := range s.Members {
		names[i] = m.Node
	}
	if label != chainLabel {
		return phrase.SomeOf(names)
	}
	if hidden := len(names) - mostLinks + 1; hidden > 1 {
		names = slices.Replace(names, mostLinks-2, len(names)-1, fmt.Sprintf("(%d more)", hidden))
	}
	return strings.Join(names, " → ")
}

func plainRow(texts []string) row {
	var r row
	for _, text := range texts {
		r.cells = append(r.cells, cell{normal, text})
	}
	return r
}

var poolHeading = []string{"CLUSTER", "POOL", "TOTAL", "PLANNED", "PAGES", "TICKETS", "PODS MOVED", "MEDIAN", leavingHeading, "CAUSES"}

func poolCells(pool pattern.Pool) []string {
	var causes []string
	for _, cause := range slices.SortedFunc(maps.Keys(pool.Causes), func(a, b lifecycle.Cause) int {
		return cmp.Or(pool.Causes[b]-pool.Causes[a], cmp.Compare(a, b))
	}) {
		causes = append(causes, fmt.Sprint(pool.Causes[cause], " ", cause))
	}
	// Logs name no pods, and a zero would claim that none moved.
	var moved, median string
	if pool.PodsMoved > 0 {
		moved = strconv.Itoa(pool.PodsMoved)
	}
	if pool.MedianSeconds > 0 {
		median = phrase.Span(time.Duration(pool.MedianSeconds * float64(time.Second)))
	}
	return []string{
		pool.Cluster, cmp.Or(pool.Name, "(not known)"), strconv.Itoa(pool.Disruptions), strconv.Itoa(pool.Planned),
		strconv.Itoa(pool.Critical), strconv.Itoa(pool.Warning), moved, median, hoursCell(pool.LeavingNodeHours),
		strings.Join(causes, ", "),
	}
}
