package alerts

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

const mostScrapes = 10

// Handler serves the short-lived series and the registry together. It streams them: promhttp would build
// and check every series first, which in a mass rotation takes more memory than the cluster does.
func (m *Metrics) Handler() http.Handler {
	scrapes := make(chan struct{}, mostScrapes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
			m.serve(w, r)
		default:
			http.Error(w, fmt.Sprintf("over %d scrapes at once", mostScrapes), http.StatusServiceUnavailable)
		}
	})
}

func (m *Metrics) serve(w http.ResponseWriter, r *http.Request) {
	shown, suppressed := m.follow() // first, since it starts counters
	families, err := m.registry.Gather()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	format := expfmt.NewFormat(expfmt.TypeTextPlain)
	if strings.Contains(r.Header.Get("Accept"), expfmt.OpenMetricsType) {
		format = expfmt.NewFormat(expfmt.TypeOpenMetrics)
	}
	w.Header().Set("Content-Type", string(format))
	var body io.Writer = w
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // only a bad level fails
		defer zipped.Close()
		body = zipped
	}
	current, behind := m.source.Obituaries()
	births := m.source.Births()
	suppression := suppressionSeries(suppressed, surges(current, behind, time.Now()), joining(births, behind, time.Now()))
	verdicts := disruptionSeries(r.Context(), shown, suppressed)
	sets := []series{suppression, stallSeries(births), rotationSeries(m.source.Rotations()), verdicts}
	if writeScrape(r.Context(), body, format, sets, families) != nil {
		panic(http.ErrAbortHandler) // half a scrape must not pass for a whole one
	}
}

func writeScrape(ctx context.Context, w io.Writer, format expfmt.Format, sets []series, families []*dto.MetricFamily) error {
	text := bufio.NewWriter(w)
	for _, set := range sets {
		set.WritePrometheus(&describer{text: text})
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	encoder := expfmt.NewEncoder(text, format)
	for _, family := range families {
		if err := encoder.Encode(family); err != nil {
			return err
		}
	}
	if err := encoder.(expfmt.Closer).Close(); err != nil {
		return err
	}
	return text.Flush()
}

// describer takes whole lines of gauges, family by family, and puts each family's help and type before it.
type describer struct {
	text   *bufio.Writer
	family string
}

func (d *describer) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		if family, _, _ := bytes.Cut(line, []byte("{")); string(family) != d.family {
			d.family = string(family)
			_, _ = fmt.Fprintf(d.text, "# HELP %s %s\n# TYPE %[1]s gauge\n", d.family, helpOf(d.family))
		}
		if _, err := d.text.Write(line); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}

func helpOf(name string) string {
	for _, group := range metric.Groups() {
		if i := slices.IndexFunc(group.Metrics, func(m metric.Metric) bool { return m.Name == name }); i >= 0 {
			return group.Metrics[i].Help
		}
	}
	return ""
}
