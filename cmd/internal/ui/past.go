package ui

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/rules"
)

// mostOwn is how many closed disruptions are kept of which the cluster has no record.
const mostOwn = 5000

// past has the records, and the disruptions that closed with none. A closed one stays packed until someone opens it.
type past struct {
	// wording makes the cards of the closed ones, which never change.
	wording report.Report
	wanted  func(*rules.Obituary) bool

	open   map[string]*rules.Obituary
	closed map[string]closedDisruption
	// watched has the open ones as this process last saw them.
	watched map[string]*rules.Obituary
	// own names the closed ones that came from no record, oldest first.
	own []string
	// unreadable has a sentence for each record that cannot be read.
	unreadable map[string]string
}

type closedDisruption struct {
	outline            rules.Obituary
	isStored, isWanted bool
	// isWhole is true for one of its own that has no gap.
	isWhole bool
}

func newPast(wording report.Report, wanted func(*rules.Obituary) bool) *past {
	return &past{
		wording: wording, wanted: wanted, watched: map[string]*rules.Obituary{},
		open: map[string]*rules.Obituary{}, closed: map[string]closedDisruption{}, unreadable: map[string]string{},
	}
}

type unpacked struct {
	*rules.Obituary
	// entry is nil unless it is closed and wanted.
	entry *entry
	err   error
}

func (p *past) unpack(r *v1alpha1.NodeDisruption) unpacked {
	o, err := record.Read(r)
	if err != nil || !o.Closed {
		return unpacked{Obituary: o, err: err}
	}
	return unpacked{Obituary: o, entry: p.entryOf(o, r.Obituary)}
}

func (p *past) entryOf(o *rules.Obituary, packed v1alpha1.Obituary) *entry {
	if !p.wanted(o) {
		return nil
	}
	small := &v1alpha1.NodeDisruption{Obituary: packed}
	small.Name = o.TraceID
	whole := func() *rules.Obituary {
		o, _ := record.Read(small) // it was read or written before
		return o
	}
	return new(newEntry(p.wording.CardOf(o),
		func() report.Details { return p.wording.DetailsOf(whole()) },
		func(r *report.Report) { r.Obituaries = append(r.Obituaries, *whole()) }))
}

// takeIn adds the records, notes the cards that they change, and passes each obituary on.
func (p *past) takeIn(b batch, changes map[string]*entry, passOn func(*rules.Obituary)) {
	for _, name := range b.gone {
		p.forget(name, changes)
	}
	for i, r := range parallel.Map(b.changed, p.unpack) {
		name := b.changed[i].Name
		_, isOver := p.closed[name]
		delete(p.unreadable, name)
		switch {
		case r.err != nil:
			p.forget(name, changes)
			p.unreadable[name] = fmt.Sprintf("the record %s: %v", name, r.err)
		case r.Closed:
			passOn(p.takeClosed(r, changes))
		case !isOver:
			p.open[name] = r.Obituary
			passOn(r.Obituary)
		}
	}
}

// takeClosed keeps what this process saw of a disruption, if the installation missed a part of it. It returns what it keeps.
func (p *past) takeClosed(r unpacked, changes map[string]*entry) *rules.Obituary {
	id := r.TraceID
	if seen := p.watched[id]; r.HasGap() && seen != nil && !seen.HasGap() && !seen.End.IsZero() {
		seen.Closed = true
		p.addOwn(seen, changes)
		return seen
	}
	if !r.HasGap() || !p.closed[id].isWhole {
		delete(p.open, id)
		p.closed[id], changes[id] = closedDisruption{outline: report.Outline(r.Obituary), isStored: true, isWanted: r.entry != nil}, r.entry
	}
	return r.Obituary
}

func (p *past) forget(name string, changes map[string]*entry) {
	delete(p.open, name)
	delete(p.closed, name)
	delete(p.unreadable, name)
	changes[name] = nil
}

// addOwn keeps a disruption that was seen to close, until a record takes its place.
func (p *past) addOwn(o *rules.Obituary, changes map[string]*entry) {
	r, err := record.New(o, v1alpha1.Done)
	if err != nil {
		p.unreadable[o.TraceID] = fmt.Sprintf("the disruption of %s: %v", o.Name(), err)
		return
	}
	e := p.entryOf(o, r.Obituary)
	delete(p.open, o.TraceID)
	p.closed[o.TraceID], changes[o.TraceID] = closedDisruption{outline: report.Outline(o), isWanted: e != nil, isWhole: !o.HasGap()}, e
	p.own = append(p.own, o.TraceID)
	if len(p.own) <= mostOwn {
		return
	}
	if oldest := p.own[0]; !p.closed[oldest].isStored {
		p.forget(oldest, changes)
	}
	p.own = p.own[1:]
}

// addTo gives the report the outlines of the closed ones, and says what could not be read.
func (p *past) addTo(r *report.Report) {
	for _, c := range p.closed {
		if c.isWanted {
			r.Obituaries = append(r.Obituaries, c.outline)
		} else {
			r.LeftOut++
		}
	}
	r.Skipped = append(r.Skipped, slices.Sorted(maps.Values(p.unreadable))...)
}
