package alerts

import (
	"bufio"
	"hash/maphash"
	"io"
	"strconv"
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/plain"
)

const (
	longestLabel = 300
	writeSize    = 32 << 10
)

var (
	escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	seriesSeed  = maphash.MakeSeed()
)

// gauges writes the short-lived series as text, and keeps none: a mass rotation has 40,000. Its callers write one family after another.
type gauges struct {
	text   *bufio.Writer
	family string
	// written has the family's series so far. A scrape that had one twice would be refused.
	written map[uint64]struct{}
	line    []byte
	err     error
}

func newGauges(w io.Writer) *gauges {
	return &gauges{text: bufio.NewWriterSize(w, writeSize), written: map[uint64]struct{}{}}
}

// set does nothing once the reader has gone.
func (g *gauges) set(m *metric.Metric, value float64, labels ...string) {
	if g.err != nil {
		return
	}
	if m.Name != g.family {
		g.family = m.Name
		clear(g.written)
		_, _ = g.text.WriteString("# HELP " + m.Name + " " + m.Help + "\n# TYPE " + m.Name + " gauge\n") // an error comes again below
	}
	line := append(append(g.line[:0], m.Name...), '{')
	for i, label := range m.Labels {
		line = append(appendLabel(line, label, labels[i]), ',')
	}
	line[len(line)-1] = '}'
	series := maphash.Bytes(seriesSeed, line)
	if _, again := g.written[series]; !again {
		g.written[series] = struct{}{}
		g.line = append(strconv.AppendFloat(append(line, ' '), value, 'f', -1, 64), '\n')
		_, g.err = g.text.Write(g.line)
	}
}

// each writes one family, and stops short if the reader has gone.
func each[T any](g *gauges, all []T, write func(T)) {
	for i := 0; i < len(all) && g.err == nil; i++ {
		write(all[i])
	}
}

func appendLabel(text []byte, name, value string) []byte {
	value = value[:min(len(value), longestLabel)]
	for i := range len(value) {
		if b := value[i]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			value = escapeLabel.Replace(plain.Text(value))
			break
		}
	}
	return append(append(append(append(text, name...), `="`...), value...), '"')
}
