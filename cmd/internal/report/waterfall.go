package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// mostEvictions is how many of the slowest evictions get a row.
	mostEvictions = 5
	nameColumns   = 38
	// otherColumns are the time before a step's name and the duration after its bar.
	otherColumns = 12 + 12
)

func (p *page) waterfall(o *rules.Obituary) {
	steps, hidden := slowestEvictions(o.Steps)
	from, to := o.Extent()
	columns := p.width - nameColumns - otherColumns
	column := func(t time.Time) int {
		return min(max(int(float64(columns)*float64(t.Sub(from))/float64(max(to.Sub(from), 1))), 0), columns-1)
	}
	faults, inferred := faultsOf(o), false
	for i, s := range steps {
		name, bar := string(s.Name), "█"
		if s.Name == lifecycle.StepEvict {
			name, bar = "  evict "+s.Pod, "▒"
		} else if s.IsMark() {
			bar = "░"
		}
		first, last := column(s.Start), column(s.End)
		inferred = inferred || s.Inferred
		p.put(faint, "  "+clock(s.Start)+"  ").put(normal, fit(name, nameColumns)+" "+strings.Repeat(" ", first))
		p.put(barStyle(o, s, faults.of(s)), strings.Repeat(bar, max(last-first, 1))).put(normal, " "+stepTook(s)).end()
		if lastEviction := s.Name == lifecycle.StepEvict && (i+1 == len(steps) || steps[i+1].Name != s.Name); lastEviction && hidden > 0 {
			p.put(faint, fmt.Sprintf("              and %d quicker", hidden)).end()
		}
	}
	if inferred {
		p.put(faint, "  ~ marks an estimated time").end()
	}
}

func slowestEvictions(all []lifecycle.Step) (steps []lifecycle.Step, hidden int) {
	evictions := slices.DeleteFunc(slices.Clone(all), func(s lifecycle.Step) bool { return s.Name != lifecycle.StepEvict })
	if len(evictions) <= mostEvictions+1 {
		return all, 0
	}
	slices.SortStableFunc(evictions, func(a, b lifecycle.Step) int { return cmp.Compare(b.End.Sub(b.Start), a.End.Sub(a.Start)) })
	slowest := evictions[:mostEvictions]
	steps = slices.DeleteFunc(slices.Clone(all),
		func(s lifecycle.Step) bool { return s.Name == lifecycle.StepEvict && !slices.Contains(slowest, s) })
	return steps, len(all) - len(steps)
}

func stepTook(s lifecycle.Step) string {
	took := phrase.Span(s.End.Sub(s.Start))
	if s.Inferred {
		took = "~" + took
	}
	if s.Open {
		took += "…"
	}
	return took
}

// faults has the severity of the worst serious finding about each step.
type faults map[culprit]rules.Severity

// culprit is a step. Only an eviction has a pod.
type culprit struct {
	step lifecycle.StepName
	pod  string
}

// faultsOf blames an eviction if a finding about the drain names its pod.
func faultsOf(o *rules.Obituary) faults {
	all := faults{}
	for _, f := range slices.Backward(o.Findings) { // the worst is the first, and so is written last
		if !f.Severity.AtLeast(rules.Warning) {
			continue
		}
		all[culprit{step: f.Step}] = f.Severity
		if f.Step == lifecycle.StepDrain || f.Step == lifecycle.StepEvict {
			for _, object := range f.Objects {
				all[culprit{lifecycle.StepEvict, object.Namespace + "/" + object.Name}] = f.Severity
			}
		}
	}
	return all
}

func (f faults) of(s lifecycle.Step) rules.Severity { return f[culprit{s.Name, s.Pod}] }

func barStyle(o *rules.Obituary, s lifecycle.Step, fault rules.Severity) style {
	if fault != "" {
		return styleOf(fault)
	}
	if s.IsSymptom() && o.Symptoms.Covers(s) || s.IsMark() {
		return faint
	}
	return blue
}
