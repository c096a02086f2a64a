package report

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

const (
	// mostEvidence keeps an obituary to one screen, where an info finding gets one line. JSON has all of it.
	mostEvidence = 4
	// MostInFull is how many obituaries are written in full without being asked to.
	MostInFull = 3
)

// Text writes each obituary in full and then the patterns among them or, if there are many and
// [Report.Full] is not set, the [Table].
func Text(w io.Writer, r Report) error {
	p := newPage(w)
	p.unread(r)
	switch {
	case len(r.Obituaries) == 0:
		p.paragraph(normal, "", normal, r.nothing())
	case len(r.Obituaries) > MostInFull && !r.Full:
		p.summary(r)
		p.end()
		p.paragraph(normal, "", faint, "For one obituary add `--node NAME`; for all of them `--full`, or `-o html`.")
	default:
		for i := range r.Obituaries {
			if i > 0 {
				p.end()
			}
			p.obituary(&r.Obituaries[i], r.lastSeen(&r.Obituaries[i]))
		}
		p.series(pattern.Find(r.Obituaries, r.Namespaces...))
	}
	p.births(r, len(r.Obituaries) <= MostInFull || r.Full)
	p.rotations(r.Rotations)
	p.caveats(r)
	return p.Flush()
}

func verdictStyle(o *rules.Obituary) style {
	switch {
	case o.Worst().AtLeast(rules.Warning):
		return styleOf(o.Worst())
	case len(o.NotKnown) > 0:
		return normal
	}
	return green
}

func (p *page) obituary(o *rules.Obituary, lastSeen time.Time) {
	p.put(bold, o.Name()).put(normal, "  "+outcomeOf(o, lastSeen)).end()
	for _, f := range fieldsOf(o, lastSeen) {
		s := normal
		if f.Name == verdictField {
			s = verdictStyle(o)
		}
		p.paragraph(faint, label(f.Name), s, f.Text)
	}
	if len(o.Steps) > 0 {
		p.end()
		p.waterfall(o)
	}
	for i, f := range o.Findings {
		if i == 0 || o.Findings[i-1].Severity.AtLeast(rules.Warning) {
			p.end()
		}
		p.finding(f)
	}
	notes := notesOf(o)
	for i, note := range notes {
		if i == 0 {
			p.end()
		} else if note.Name == notes[i-1].Name {
			note.Name = ""
		}
		p.paragraph(faint, label(note.Name), normal, note.Text)
	}
}

func label(name string) string { return "  " + fit(name, 10) }

func (p *page) finding(f rules.Finding) {
	severity := label(string(f.Severity))
	p.put(styleOf(f.Severity), severity).put(bold, string(f.Rule)).put(normal, ": ")
	p.wrap(columnsOf(severity+string(f.Rule)+": "), columnsOf(severity), normal, f.Message)
	if f.Severity.AtLeast(rules.Warning) {
		p.evidence(f.Evidence)
	} else {
		p.evidence(f.Evidence[:min(len(f.Evidence), 1)])
	}
	if f.Next != "" {
		p.paragraph(bold, label("")+"next      ", normal, f.Next)
	}
}

func (p *page) evidence(all []rules.Evidence) {
	shown := all
	if len(all) > mostEvidence+1 {
		shown = all[:mostEvidence]
	}
	for _, e := range shown {
		text := e.Text
		if place := placeOf(e.Source); place != "" {
			text += " [" + filepath.Base(place) + "]"
		}
		p.paragraph(faint, label("")+clock(e.At)+"  ", faint, text)
	}
	if more := len(all) - len(shown); more > 0 {
		p.paragraph(normal, label(""), faint, fmt.Sprintf("and %d more, in -o json and -o html", more))
	}
}
