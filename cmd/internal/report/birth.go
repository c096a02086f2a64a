package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// briefWait is left out of a step that waited on several things.
const briefWait = time.Second

// births writes a few in full. Of many it writes those with a finding, and counts the rest.
func (p *page) births(r Report, inFull bool) {
	shown := r.Births
	if !inFull || len(shown) > MostInFull && !r.Full {
		shown = slices.DeleteFunc(slices.Clone(shown), func(b rules.Birth) bool { return len(b.Findings) == 0 })
	}
	more := len(shown) - MostInFull
	if more > 0 && !r.Full {
		shown = shown[:MostInFull]
	}
	for i := range shown {
		p.end()
		p.birth(&shown[i], r.BirthsAreCurrent)
	}
	if len(shown) < len(r.Births) {
		p.end()
		p.paragraph(normal, "", normal, birthsHeadline(r.Births)+". For each of them add `--full`.")
	}
}

func birthsHeadline(births []rules.Birth) string {
	var took []time.Duration
	stalled := 0
	for i := range births {
		stalled += min(len(births[i].Findings), 1)
		if births[i].Outcome == lifecycle.BirthJoined {
			took = append(took, births[i].Took())
		}
	}
	text := fmt.Sprintf("%s: %d joined", phrase.Count(len(births), "birth"), len(took))
	if len(took) > 0 {
		text += ", the slowest in " + phrase.Span(slices.Max(took))
	}
	if stalled > 0 {
		text += fmt.Sprintf("; %d stalled", stalled)
	}
	return text
}

func (p *page) birth(b *rules.Birth, isCurrent bool) {
	p.put(bold, b.Name()).put(normal, "  "+statusOfBirth(b, isCurrent)).end()
	var replaces []string
	for _, l := range b.Links {
		if l.Relation == lifecycle.ReplacedNode {
			replaces = append(replaces, l.Node)
		}
	}
	var broken []string
	if b.End.IsZero() && len(b.Findings) == 0 {
		_, broken = rules.BrokenPods(&b.Birth)
	}
	for _, f := range []field{{"replaces", strings.Join(replaces, ", ")}, {"broken", phrase.SomeOf(broken)}, {"trace", b.TraceID}} {
		if f.Text != "" {
			p.paragraph(faint, label(f.Name), normal, f.Text)
		}
	}
	for _, s := range b.Steps {
		p.paragraph(faint, "  "+clock(s.Start)+"  "+fit(string(s.Name), 12), normal, joinSet(", ", stepTook(s.Step), waitsOf(s)))
	}
	for _, f := range b.Findings {
		p.end()
		p.finding(f)
	}
}

func statusOfBirth(b *rules.Birth, isCurrent bool) string {
	took, from := phrase.Span(b.Took()), stampUTC(b.Start)
	switch {
	case b.Outcome == lifecycle.BirthJoined:
		return "born: joined after " + took + ", from " + from
	case b.Outcome == lifecycle.BirthDeleted:
		return "never joined: deleted after " + took + ", from " + from
	case isCurrent:
		return "joining for " + took + ", since " + from
	}
	return lastSeenAt(b.AsOf) + ", joining for " + took + " by then"
}

func waitsOf(s lifecycle.BirthStep) string {
	waits := slices.DeleteFunc(slices.Clone(s.Waits), func(w lifecycle.TimedHoldup) bool {
		isPresent := s.Open && w == s.Waits[len(s.Waits)-1]
		return w.Length() < briefWait && w != s.LongestWait() && !isPresent
	})
	parts := make([]string, len(waits))
	for i, w := range waits {
		parts[i] = rules.HoldupText(w.Holdup)
		if len(waits) > 1 {
			parts[i] += " for " + phrase.Span(w.Length())
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "waiting on " + strings.Join(parts, ", then on ")
}

// bornOf tells of a disrupted node's birth, from the stamps that its Node and NodeClaim keep.
func bornOf(o *rules.Obituary) string {
	start := o.Facts.First(lifecycle.ClaimCreated, lifecycle.Created).At
	if start.IsZero() {
		return ""
	}
	var steps []string
	for _, kind := range []lifecycle.FactKind{lifecycle.Registered, lifecycle.Initialized} {
		if f := o.Facts.First(kind); f.Kind != "" && !f.At.Before(start.Truncate(time.Second)) {
			steps = append(steps, string(kind)+" after "+phrase.Span(f.At.Sub(start)))
		}
	}
	text := joinSet("; ", stampUTC(start), strings.Join(steps, ", "))
	if i := slices.IndexFunc(o.BirthLinks, func(l lifecycle.Link) bool { return l.Relation == lifecycle.OwnBirth }); i >= 0 {
		text += "; trace " + o.BirthLinks[i].TraceID
	}
	return text
}
