package report

import (
	"strings"
	"unicode/utf8"

	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/internal/plain"
)

// widestColumn keeps one long name from pushing every row apart. A longer one is never cut.
const widestColumn = 64

type cell struct {
	style style
	text  string
}

type row struct {
	cells []cell
	// note goes on a line of its own.
	note string
}

// grid aligns rows under a heading, and leaves out the columns that are empty. It asks for several rows at once.
func (p *page) grid(heading []string, rows int, rowAt func(int) row) {
	widths := make([]int, len(heading))
	all := make([]row, rows)
	parallel.Each(rows, func(i int) { all[i] = rowAt(i) })
	for _, r := range all {
		for column, c := range r.cells {
			if c.text != "" {
				widths[column] = max(widths[column], len(heading[column]), min(columnsOf(c.text), widestColumn))
			}
		}
	}
	var titles []cell
	for _, title := range heading {
		titles = append(titles, cell{faint, title})
	}
	p.gridLine(widths, titles)
	for _, r := range all {
		p.gridLine(widths, r.cells)
		if r.note != "" {
			p.paragraph(normal, strings.Repeat(" ", widths[0])+"  └ ", normal, r.note)
		}
	}
}

func (p *page) gridLine(widths []int, cells []cell) {
	padding := 0
	for column, c := range cells {
		if widths[column] == 0 {
			continue
		}
		if c.text == "" {
			c = cell{faint, "-"}
		}
		p.put(normal, strings.Repeat(" ", padding)).put(c.style, c.text)
		padding = max(widths[column]-columnsOf(c.text), 0) + 2
	}
	p.end()
}

func columnsOf(text string) int { return utf8.RuneCountInString(plain.Text(text)) }
