package report

import (
	"bufio"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	defaultWidth = 100
	minWidth     = 72
	maxWidth     = 120
)

// style is an ANSI graphic rendition.
type style string

const (
	normal style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	blue   style = "34"
	cyan   style = "36"
)

func styleOf(s rules.Severity) style {
	switch s {
	case rules.Critical:
		return red
	case rules.Warning:
		return yellow
	}
	return cyan
}

// page writes text for a person. Everything that it prints passes [plain.Text].
type page struct {
	*bufio.Writer
	width  int
	colour bool
}

func newPage(w io.Writer) *page {
	p := &page{Writer: bufio.NewWriter(w), width: defaultWidth}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			p.width = min(max(width, minWidth), maxWidth)
		}
	}
	return p
}

// put appends to the line. A failed write sticks, and Flush reports it.
func (p *page) put(s style, text string) *page {
	text = plain.Text(text)
	if p.colour && s != normal && text != "" {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	_, _ = p.WriteString(text)
	return p
}

func (p *page) end() { _ = p.WriteByte('\n') }

// paragraph wraps text beside a label.
func (p *page) paragraph(labelStyle style, label string, textStyle style, text string) {
	p.put(labelStyle, label).wrap(columnsOf(label), columnsOf(label), textStyle, text)
}

// wrap ends a line that has used some columns. A command in backquotes stays on one line, to be copied.
func (p *page) wrap(used, indent int, s style, text string) {
	line := ""
	for _, word := range words(plain.Text(text)) {
		if line != "" && used+utf8.RuneCountInString(line+" "+word) > p.width {
			p.put(s, line).end()
			p.put(normal, strings.Repeat(" ", indent))
			line, used = "", indent
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	p.put(s, line).end()
}

func words(text string) []string {
	var all []string
	start, inCommand := 0, false
	for i, c := range text {
		switch {
		case c == '`':
			inCommand = !inCommand
		case c == ' ' && !inCommand:
			all, start = append(all, text[start:i]), i+1
		}
	}
	return append(all, text[start:])
}

// fit pads or cuts text to that many columns. It keeps the end, which tells pods apart.
func fit(text string, columns int) string {
	runes := []rune(plain.Text(text))
	if len(runes) > columns {
		const tail = 6
		return string(runes[:columns-tail-1]) + "…" + string(runes[len(runes)-tail:])
	}
	return string(runes) + strings.Repeat(" ", columns-len(runes))
}
