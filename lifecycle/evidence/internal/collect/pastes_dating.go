package collect

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var (
	errUndatable = skip.Lost("an Event that has only an age, about an object that other evidence gives dates for: " +
		"audit it alone, or save `kubectl get events -A -o json`")
	errUndatableAside = errors.New("an Event that has only an age beside evidence with dates, and tells of no node's end")
	errRecorded       = errors.New("an Event that has only an age, beside a recording of its nodes that has the exact times")
	errWhoseEvent     = skip.Lost("an Event that does not say which object it is about: paste the line `Name:` too")
)

// finishPastes decides on all before it observes any, so that their order cannot matter.
func (e *Evidence) finishPastes() {
	var observe []func()
	var undated []*Paste
	hasNames := len(e.names.nodes)+len(e.names.claims) > 0
	for _, p := range e.pastes {
		for i := range p.events {
			name := p.events[i].says.About.Name()
			hasNames = hasNames || name != "" && name != Unnamed
		}
	}
	for _, p := range e.pastes {
		p.dropUnnamed(hasNames)
		p.dropRecorded()
	}
	for _, s := range seriesOf(e.pastes) {
		first, how := s.date()
		if first.IsZero() {
			s.countFromLast()
		}
		for _, p := range s.pastes {
			if !first.IsZero() {
				observe = append(observe, func() { p.emitDated(first.Add(s.lead[p]), how) })
				continue
			}
			p.dropUndatable()
			observe, undated = append(observe, p.emitPodWithDates), append(undated, p)
		}
	}
	for _, do := range observe {
		do()
	}
	for _, p := range undated {
		p.observeUndated()
	}
	e.pastes = nil
}

// dropUnnamed keeps the Events with no object only if they can be of no node that is named elsewhere.
func (p *Paste) dropUnnamed(hasNames bool) {
	p.events = slices.DeleteFunc(p.events, func(a agedEvent) bool {
		if a.event.InvolvedObject.Name != Unnamed {
			return false
		}
		if hasNames || a.says.About.Name() == "" {
			p.file.SkipLines(errWhoseEvent, a.line, 1, tellingIn(&a.says))
			return true
		}
		p.file.Note("%s: some Events do not say which node they are about; they are taken as one node's, called %s", p.file.Name, Unnamed)
		return false
	})
}

// dropRecorded spares a recording the same Events at times that are a little off, which would read as more disruptions.
func (p *Paste) dropRecorded() {
	isRecorded := func(a agedEvent) bool {
		node, claim := p.file.names.nodes[a.says.About.Node], p.file.names.claims[a.says.About.Claim]
		return node != nil && node.watched || claim != nil && claim.watched
	}
	if !slices.ContainsFunc(p.events, isRecorded) {
		return
	}
	p.events = slices.DeleteFunc(p.events, func(a agedEvent) bool {
		isDropped := isRecorded(a) || a.says.About.Name() == ""
		if isDropped {
			p.file.SkipLines(errRecorded, a.line, 1, 0)
		}
		return isDropped
	})
}

// tellingIn is 1 if the observation tells of a node's end.
func tellingIn(o *lifecycle.Observation) int {
	ofBirth := []lifecycle.FactKind{lifecycle.Registered, lifecycle.Initialized, lifecycle.Replacing, lifecycle.Ready}
	isOfEnd := func(f lifecycle.Fact) bool { return !slices.Contains(ofBirth, f.Kind) }
	if slices.ContainsFunc(o.Facts, isOfEnd) || o.Pod != nil && !o.Pod.DisplacedAt().IsZero() {
		return 1
	}
	return 0
}

// dateByMilestone returns when the paste was printed, if both its ages and the dated evidence show a milestone.
func (p *Paste) dateByMilestone() time.Time {
	aged := map[lifecycle.Subject]milestones{}
	for i := range p.events {
		o := &p.events[i].says
		of := aged[o.About]
		for j := range o.Facts {
			of.note(&o.Facts[j], o)
		}
		aged[o.About] = of
	}
	for which := range firstDown {
		// The youngest age is the most exact.
		var youngest, printed time.Time
		for about, of := range aged {
			dated, _ := p.file.names.milestonesOf(about)
			if dated[which] == 0 || of[which] == 0 || which == down && dated.wentDownTwice() {
				continue
			}
			at := of[which].Time().Truncate(time.Second)
			candidate := dated[which].Time().Add(lifecycle.Undated.Sub(at))
			if cmp.Or(at.Compare(youngest), candidate.Compare(printed)) > 0 {
				youngest, printed = at, candidate
			}
		}
		if !printed.IsZero() {
			return lifecycle.Latest(printed, p.notBefore)
		}
	}
	return time.Time{}
}

// dropUndatable keeps the Events that cannot meet dated evidence of the same machine or pod.
func (p *Paste) dropUndatable() {
	names := &p.file.names
	isDated := func(about lifecycle.Subject) bool {
		_, known := names.milestonesOf(about)
		return known
	}
	p.clashes = !p.notBefore.IsZero() || p.pod != nil && isDated(lifecycle.Subject{Node: p.pod.Node}) ||
		slices.ContainsFunc(p.events, func(a agedEvent) bool { return isDated(a.says.About) })
	p.events = slices.DeleteFunc(p.events, func(a agedEvent) bool {
		o := &a.says
		switch {
		case o.About.Node != "" && !isDated(o.About), o.About.Name() == "" && o.Pod == nil:
			return false
		case !p.clashes && (o.Pod == nil || !names.hasPods && !isDated(lifecycle.Subject{Node: o.Pod.Node})):
			return false
		case tellingIn(o) > 0:
			p.file.SkipLines(errUndatable, a.line, 1, 1)
		default:
			p.file.SkipLines(errUndatableAside, a.line, 1, 0)
		}
		return true
	})
}

func (p *Paste) emitDated(printed time.Time, how string) {
	f := p.file
	if len(p.events) > 0 {
		f.Note("%s: ages are relative; %s", f.Name, how)
	}
	if p.pod != nil {
		f.emitState(p.pod.State(printed), p.pod.Line)
	}
	for i := range p.events {
		a := &p.events[i]
		f.Begin(a.line)
		_ = f.EmitChange(a.at(printed), a.line) // it has been translated once
	}
	f.Vouch(printed, func() {})
}

// emitPodWithDates uses a described pod's own dates, unless the ages beside it tell of its node.
func (p *Paste) emitPodWithDates() {
	tellsOfNode := slices.ContainsFunc(p.events, func(a agedEvent) bool { return len(a.says.Facts) > 0 })
	if p.pod == nil || tellsOfNode && !p.clashes {
		return
	}
	p.file.emitState(p.pod.State(time.Time{}), p.pod.Line)
	p.pod = nil
	p.events = slices.DeleteFunc(p.events, func(a agedEvent) bool {
		if a.says.Pod != nil {
			p.file.SkipLines(errUndatableAside, a.line, 1, tellingIn(&a.says))
		}
		return a.says.Pod != nil
	})
}

// observeUndated goes past the file's clock, and under a name of its own if the file has dates too: a disruption
// lasts until its file ends.
func (p *Paste) observeUndated() {
	if len(p.events) == 0 {
		return
	}
	f, name := p.file, p.file.Name
	if !f.clock.soFar().IsZero() {
		name += " (ages)"
	}
	f.Note("%s: it has ages and no dates, so its times are relative: they count back from when kubectl ran", f.Name)
	emit := func(change kube.Change, line int) {
		change.Source.File, change.Source.Line = name, line
		if o, err := f.Translator.Translate(change); err == nil {
			f.sketch(change)
			f.observe(o)
		}
	}
	if p.pod != nil {
		emit(p.pod.State(lifecycle.Undated), p.pod.Line)
	}
	for i := range p.events {
		emit(p.events[i].at(lifecycle.Undated), p.events[i].line)
	}
	f.observe(lifecycle.Observation{Seen: lifecycle.Undated, Source: lifecycle.Source{Kind: lifecycle.FromLog, File: name}})
	f.hasUndated = true
}
