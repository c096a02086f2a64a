package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// Says is a set of things that one line of a file shows.
type Says uint16

// What a line can show of a pod, and of a workload.
const (
	SaysExists Says = 1 << iota
	SaysCreated
	SaysTolerates
	SaysDoNotDisrupt
	SaysFinalizer
	SaysHeld
	SaysBlocked
	SaysEvicted
	SaysDeleted
	SaysKilled
	SaysRejected
	SaysLeft
	SaysDown
	SaysServes
)

// Line is a place in a file that a finding can cite.
type Line struct {
	Says   Says
	At     time.Time
	Source Source
}

// Lines has the first line that shows each thing, oldest first. It is empty under a live watch, and is never stored.
type Lines []Line

// First returns the first line that shows any of those things, or the zero Source.
func (lines Lines) First(says Says) Source {
	for _, l := range lines {
		if l.Says&says != 0 {
			return l.Source
		}
	}
	return Source{}
}

// Of returns the line that shows what happened at that time, or the zero Source.
func (lines Lines) Of(says Says, at time.Time) Source {
	for _, l := range lines {
		if l.Says&says != 0 && l.At.Equal(at) {
			return l.Source
		}
	}
	return Source{}
}

// Compare orders lines by time, and then by place.
func (l Line) Compare(o Line) int {
	return cmp.Or(l.At.Compare(o.At), cmp.Compare(l.Source.File, o.Source.File), cmp.Compare(l.Source.Line, o.Source.Line))
}

// With keeps the lines that are the first to show something. It changes neither list.
func (lines Lines) With(others Lines) Lines {
	if len(others) == 0 {
		return lines
	}
	if len(lines) == 0 {
		return others
	}
	all := slices.Concat(lines, others)
	slices.SortFunc(all, Line.Compare)
	var shown Says
	return slices.DeleteFunc(all, func(l Line) bool {
		isNews := l.Says&^shown != 0
		shown |= l.Says
		return !isNews
	})
}

// NoteLine credits a line with whatever is now known of the pod that no earlier line shows.
func (p *Pod) NoteLine(at time.Time, source Source) {
	news := p.says()
	for _, l := range p.Lines {
		news &^= l.Says
	}
	if news != 0 {
		p.Lines = append(slices.Clip(p.Lines), Line{news, at, source})
	}
}

func (p *Pod) says() Says {
	says := SaysExists
	for _, part := range [...]struct {
		says  Says
		shown bool
	}{
		{SaysCreated, !p.Created.IsZero()},
		{SaysTolerates, p.Tolerates || p.OldTaintDiffers},
		{SaysDoNotDisrupt, p.DoNotDisrupt},
		{SaysFinalizer, p.Finalizers != "" && !p.Deleted.At.IsZero()},
		{SaysHeld, !p.HeldUntil.IsZero()},
		{SaysBlocked, p.Blocked || p.Budget != ""},
		{SaysEvicted, !p.Evicted.IsZero()},
		{SaysDeleted, !p.Deleted.At.IsZero()},
		{SaysKilled, !p.Killed.At.IsZero()},
		{SaysRejected, p.Rejected},
		{SaysLeft, !p.Left().IsZero() || p.Collected},
	} {
		if part.shown {
			says |= part.says
		}
	}
	return says
}
