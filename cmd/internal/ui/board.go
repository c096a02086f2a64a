// Package ui serves the report's page from the user's own machine, and keeps it current.
//
//	cluster or team ─> Board ─> Handler ─> the page, which asks each second for what has changed
package ui

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/rules"
)

// State says whether the page can be trusted.
type State string

// The states.
const (
	Loading State = "loading"
	Live    State = "live"
	Lost    State = "lost"
)

// Status is the state, and a sentence about it.
type Status struct {
	State State  `json:"state"`
	Text  string `json:"text"`
}

// entry is one card.
type entry struct {
	card json.RawMessage
	// addTo puts the whole of it in a report, and details words that.
	addTo   func(*report.Report)
	details func() report.Details
	version int
}

func newEntry(card report.Card, details func() report.Details, addTo func(*report.Report)) entry {
	text, _ := json.Marshal(card) // it has only strings and integers
	return entry{card: text, details: details, addTo: addTo}
}

// update is what has changed since the last. A nil entry is one that has gone.
type update struct {
	status  Status
	frame   report.Report
	entries map[string]*entry
}

// Board is what the page shows. It is safe for concurrent use.
type Board struct {
	mutex sync.Mutex
	// version counts the updates, and lastRemoval is that of the last one in which a card went.
	version, lastRemoval int
	status               Status
	// frame is the report without its obituaries.
	frame   report.Report
	summary report.Summary
	entries map[string]entry
}

// NewBoard returns one that has nothing yet.
func NewBoard() *Board {
	return &Board{status: Status{Loading, "Reading the cluster."}, entries: map[string]entry{}}
}

func (b *Board) apply(u update) {
	summary := u.frame.Summary()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.version++
	b.status, b.frame, b.summary = u.status, u.frame, summary
	b.frame.Obituaries = nil
	for id, e := range u.entries {
		known, isKnown := b.entries[id]
		switch {
		case e == nil && isKnown:
			delete(b.entries, id)
			b.lastRemoval = b.version
		case e == nil:
		case bytes.Equal(known.card, e.card):
			e.version = known.version
			b.entries[id] = *e
		default:
			e.version = b.version
			b.entries[id] = *e
		}
	}
}

// changes is what a page that has that version lacks.
type changes struct {
	Version int               `json:"version"`
	Status  Status            `json:"status"`
	Summary report.Summary    `json:"summary"`
	Cards   []json.RawMessage `json:"cards"`
	// All names every card, if any has gone. It is null otherwise.
	All []string `json:"all"`
}

func (b *Board) changesSince(version int) changes {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	c := changes{Version: b.version, Status: b.status, Summary: b.summary, Cards: []json.RawMessage{}}
	for _, e := range b.entries {
		if e.version > version {
			c.Cards = append(c.Cards, e.card)
		}
	}
	if b.lastRemoval > version {
		c.All = slices.AppendSeq([]string{}, maps.Keys(b.entries))
	}
	return c
}

// lookUp leaves out those that have gone, and names each of the others once.
func (b *Board) lookUp(ids []string) (frame report.Report, found []entry) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if e, isKnown := b.entries[id]; isKnown {
			found = append(found, e)
		}
	}
	return b.frame, found
}

func (b *Board) details(ids []string) []report.Details {
	_, found := b.lookUp(ids)
	all := make([]report.Details, len(found))
	for i, e := range found {
		all[i] = e.details()
	}
	return all
}

// report has those cards, and counts the others as left out.
func (b *Board) report(ids []string) report.Report {
	r, found := b.lookUp(ids)
	if r.Team != nil {
		r.Team = &report.Team{}
	}
	for _, e := range found {
		e.addTo(&r)
	}
	slices.SortFunc(r.Obituaries, func(a, b rules.Obituary) int { return a.Start.Compare(b.Start) })
	b.mutex.Lock()
	defer b.mutex.Unlock()
	r.LeftOut = max(len(b.entries)-len(found), 0)
	// A saved page is read later, when nothing on it is known to go on.
	r.Current, r.BirthsAreCurrent = nil, false
	return r
}
