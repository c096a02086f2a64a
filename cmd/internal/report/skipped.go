package report

import (
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
)

// mostSkipped keeps a folder of unusable files from burying the text. The other formats have all of them.
const mostSkipped = 20

// Limits says what the evidence cannot be trusted for.
type Limits struct {
	// Unread counts the skipped entries that speak of a disruption.
	Unread int
	// Blindness says why finding no disruption does not show that there was none.
	Blindness string
}

func (l Limits) unread() string {
	if l.Unread == 0 {
		return ""
	}
	return fmt.Sprintf("This report may miss a disruption: one is spoken of in %s that could not be used.", phrase.Count(l.Unread, "line"))
}

// caution is all that a program must know before it trusts the list of disruptions.
func (r Report) caution() string {
	if len(r.Obituaries) > 0 || r.LeftOut > 0 {
		return r.Limits.unread()
	}
	return joinSet(" ", r.Limits.unread(), r.Limits.Blindness)
}

// unread goes first, before a verdict that it may overturn.
func (p *page) unread(r Report) {
	if sentence := r.Limits.unread(); sentence != "" {
		p.paragraph(normal, "", yellow, sentence)
		p.end()
	}
}

// skippedCount ends a headline, so that no verdict reads as one on all the evidence.
func skippedCount(skipped []string) string {
	if len(skipped) == 0 {
		return ""
	}
	return fmt.Sprintf(" Not all the evidence was used: %s skipped.", phrase.Count(len(skipped), "part"))
}

// caveats go last, where a terminal leaves them in view.
func (p *page) caveats(r Report) {
	if r.Doubt != "" {
		p.end()
		p.paragraph(normal, "", yellow, r.Doubt)
	}
	p.skipped(r.Skipped)
}

func (p *page) skipped(all []string) {
	if len(all) > 0 {
		p.end()
	}
	for _, sentence := range all[:min(len(all), mostSkipped)] {
		p.paragraph(yellow, fit("skipped", 10), normal, sentence)
	}
	if more := len(all) - mostSkipped; more > 0 {
		p.paragraph(normal, fit("", 10), faint, fmt.Sprintf("and %d more, in -o json", more))
	}
}
