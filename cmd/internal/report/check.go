package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

// mostAlike is how many findings of one check are written when they are only info. JSON has all of them.
const mostAlike = 10

// CheckFormat returns the writer of that name for what `check` found.
func CheckFormat(name string) (func(io.Writer, check.Result) error, error) {
	switch name {
	case "text":
		return checkText, nil
	case "json":
		return func(w io.Writer, r check.Result) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(r)
		}, nil
	}
	return nil, fmt.Errorf("%q is not an output format: use text or json", name)
}

func checkText(w io.Writer, r check.Result) error {
	p := newPage(w)
	serious := 0
	for rest := r.Findings; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Check == rest[0].Check && rest[n].Severity == rest[0].Severity {
			n++
		}
		if p.alike(rest[:n]); rest[0].Severity.AtLeast(rules.Warning) {
			serious += n
		}
		rest = rest[n:]
	}
	if r.Halted != "" {
		p.paragraph(normal, "", styleOf(rules.Warning), r.Halted)
	}
	for _, unknown := range r.NotKnown {
		p.paragraph(faint, "not known ", normal, fmt.Sprintf("%s. Collect %s.", unknown.Question, unknown.Collect))
	}
	p.paragraph(normal, "", bold, fmt.Sprintf("Nodes checked: %d. Pods: %d. Serious findings: %d. For information: %d.",
		r.Nodes, r.Pods, serious, len(r.Findings)-serious))
	p.skipped(r.Skipped)
	return p.Flush()
}

// alike writes the findings of one check and severity, and a fix that several share once.
func (p *page) alike(findings []check.Finding) {
	const indent = "          "
	first, hidden := findings[0], 0
	if first.Severity == rules.Info && len(findings) > mostAlike {
		findings, hidden = findings[:mostAlike], len(findings)-mostAlike
	}
	p.put(styleOf(first.Severity), fit(string(first.Severity), 10)).put(bold, string(first.Check)).end()
	for i, f := range findings {
		p.paragraph(faint, indent[2:]+"- ", normal, messageOfCheck(f))
		if i+1 == len(findings) || findings[i+1].Fix != f.Fix {
			p.paragraph(bold, indent+"fix  ", normal, f.Fix)
		}
	}
	if hidden > 0 {
		p.paragraph(normal, indent, faint, fmt.Sprintf("and %d more, in -o json", hidden))
	}
	p.end()
}

func messageOfCheck(f check.Finding) string {
	if f.Object.Namespace == "" {
		return f.Message
	}
	return strings.TrimSuffix(f.Message, ".") + ". On " + phrase.SomeOf(f.Nodes) + "."
}
