package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

// mostForecast is how many of `check`'s findings the page has.
const mostForecast = 200

// Summary is all of the page that is not about one obituary.
type Summary struct {
	Headline  string         `json:"headline"`
	Version   string         `json:"version"`
	Redacted  bool           `json:"redacted,omitempty"`
	IsTeams   bool           `json:"team,omitempty"`
	Doubt     string         `json:"doubt,omitempty"`
	Skipped   []string       `json:"skipped,omitempty"`
	Rotations []rotationView `json:"rotations,omitempty"`
	Births    *birthsView    `json:"births,omitempty"`
	Forecast  *forecastView  `json:"forecast,omitempty"`
	Series    []seriesView   `json:"series,omitempty"`
}

type rotationView struct {
	// ID names it in the page's address, as that of a series does.
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Progress string   `json:"progress"`
	Done     int      `json:"done"`
	UnderWay int      `json:"underWay"`
	ToGo     int      `json:"toGo"`
	Fields   []field  `json:"fields"`
	Traces   []string `json:"traces"`
}

type birthsView struct {
	Headline string `json:"headline"`
	// Nodes are those that are joining, or that stalled.
	Nodes []birthView `json:"nodes"`
}

type birthView struct {
	Name     string         `json:"name"`
	Status   string         `json:"status"`
	Severity rules.Severity `json:"severity,omitempty"`
	Next     string         `json:"next,omitempty"`
}

type forecastView struct {
	Headline string        `json:"headline"`
	Findings []findingView `json:"findings"`
	Notes    []string      `json:"notes,omitempty"`
}

type seriesView struct {
	ID      string   `json:"id"`
	Label   string   `json:"label"`
	Message string   `json:"message"`
	Names   string   `json:"names"`
	Next    string   `json:"next"`
	Traces  []string `json:"traces"`
}

// Summary needs no more of each obituary than its [Outline].
func (r Report) Summary() Summary {
	s := Summary{Headline: r.nothing(), Version: version.String(), Redacted: r.Redacted, Doubt: r.Doubt, Skipped: r.Skipped}
	switch {
	case r.Team != nil:
		s.Headline, s.IsTeams = r.Team.headline(), true
	case len(r.Obituaries) > 0:
		s.Headline = headline(r)
	}
	s.Headline = joinSet(" ", r.Limits.unread(), s.Headline)
	for i := range r.Rotations {
		rotation := &r.Rotations[i]
		s.Rotations = append(s.Rotations, rotationView{
			ID: strings.ReplaceAll(joinSet(" ", "rotation", rotation.Cluster, rotation.Pool), " ", "-"), Title: titleOfRotation(rotation),
			Progress: progressOfRotation(rotation), Done: rotation.Done, UnderWay: rotation.UnderWay, ToGo: rotation.ToGo,
			Fields: fieldsOfRotation(rotation), Traces: append([]string{}, rotation.TraceIDs...),
		})
	}
	for _, kind := range seriesKinds(pattern.FindSeries(r.Obituaries)) {
		for _, series := range kind.all {
			view := seriesView{Label: kind.label, Message: series.Message, Names: membersOf(kind.label, series), Next: series.Next}
			for _, m := range series.Members {
				view.Traces = append(view.Traces, m.TraceID)
			}
			view.ID = strings.ReplaceAll(kind.label, " ", "-") + "-" + view.Traces[0]
			s.Series = append(s.Series, view)
		}
	}
	s.Births, s.Forecast = birthsViewOf(r), forecastViewOf(r.Forecast)
	return s
}

// Outline is a small part of an obituary, for one who keeps thousands.
func Outline(o *rules.Obituary) rules.Obituary {
	outline := rules.Obituary{Cluster: o.Cluster, Disruption: lifecycle.Disruption{
		Subject: o.Subject, Traits: o.Traits, Attribution: o.Attribution, Outcome: o.Outcome, TraceID: o.TraceID,
		Start: o.Start, End: o.End, AsOf: o.AsOf, Closed: o.Closed, Replacements: o.Replacements, Links: o.Links,
	}}
	if worst := o.Worst(); worst != "" {
		outline.Findings = []rules.Finding{{Severity: worst}}
	}
	outline.NotKnown = make([]rules.NotKnown, min(len(o.NotKnown), 1))
	return outline
}

func birthsViewOf(r Report) *birthsView {
	if len(r.Births) == 0 {
		return nil
	}
	view := &birthsView{Headline: birthsHeadline(r.Births), Nodes: []birthView{}}
	if r.BirthsAreCurrent { // one is forgotten soon after it has joined
		view.Headline = "In the last few minutes, " + view.Headline
	}
	for i := range r.Births {
		b := &r.Births[i]
		node := birthView{Name: b.Name(), Status: statusOfBirth(b, r.BirthsAreCurrent), Severity: b.Worst()}
		switch _, holdup := b.Waiting(); {
		case len(b.Findings) > 0:
			node.Status, node.Next = node.Status+". "+b.Findings[0].Message, b.Findings[0].Next
		case !b.End.IsZero():
			continue
		case holdup.On != "":
			node.Status, node.Next = node.Status+"; waiting on "+rules.HoldupText(holdup), b.NextWhileOpen()
		}
		view.Nodes = append(view.Nodes, node)
	}
	slices.SortStableFunc(view.Nodes, func(a, b birthView) int { return min(len(b.Severity), 1) - min(len(a.Severity), 1) })
	return view
}

func forecastViewOf(r *check.Result) *forecastView {
	if r == nil {
		return nil
	}
	serious := 0
	view := &forecastView{Headline: "not known", Findings: []findingView{}, Notes: slices.Clone(r.Skipped)}
	if r.Findings == nil { // it failed
		return view
	}
	if r.Halted != "" {
		view.Notes = append(view.Notes, r.Halted)
	}
	for i, f := range r.Findings {
		if f.Severity.AtLeast(rules.Warning) {
			serious++
		}
		if i < mostForecast {
			view.Findings = append(view.Findings, findingView{Rule: f.Check, Severity: f.Severity, Message: messageOfCheck(f), Next: f.Fix})
		}
	}
	if more := len(r.Findings) - mostForecast; more > 0 {
		view.Notes = append(view.Notes, fmt.Sprintf("There are %d more: run `nodeobit check -o json`.", more))
	}
	for _, unknown := range r.NotKnown {
		view.Notes = append(view.Notes, "Not known: "+unknown.Question+".")
	}
	view.Headline = fmt.Sprintf("%s and %d for information, as of %s UTC", phrase.Count(serious, "serious finding"),
		len(r.Findings)-serious, clock(r.AsOf))
	return view
}
