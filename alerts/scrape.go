package alerts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/common/expfmt"

	"github.com/nodeobit/nodeobit/rules"
)

const mostScrapes = 10

// Handler serves the short-lived series and the registry together. It streams them: promhttp would build
// and check every series first, which in a mass rotation takes more memory than the cluster does.
func (m *Metrics) Handler(log *slog.Logger) http.Handler {
	scrapes := make(chan struct{}, mostScrapes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
			m.serve(w, r, log)
		default:
			http.Error(w, fmt.Sprintf("over %d scrapes at once", mostScrapes), http.StatusServiceUnavailable)
		}
	})
}

func (m *Metrics) serve(w http.ResponseWriter, r *http.Request, log *slog.Logger) {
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
	if err := m.writeScrape(newGauges(whileAsked{r.Context(), body}), format); err != nil {
		if r.Context().Err() == nil {
			log.Warn("cannot answer a scrape", "error", err)
		}
		panic(http.ErrAbortHandler) // half a scrape must not pass for a whole one
	}
}

// whileAsked fails as soon as the reader has gone. The connection itself would take megabytes more.
type whileAsked struct {
	request context.Context
	body    io.Writer
}

func (w whileAsked) Write(text []byte) (int, error) {
	if err := w.request.Err(); err != nil {
		return 0, err
	}
	return w.body.Write(text)
}

// writeScrape sends the series that suppress alerts before it does anything else.
func (m *Metrics) writeScrape(g *gauges, format expfmt.Format) error {
	current, behind := m.source.Obituaries()
	births, now := m.source.Births(), time.Now()
	suppressed := expected(current, behind, now)
	if g.writeSuppression(suppressed, surges(current, behind, now), joining(births, behind, now)); g.err != nil {
		return g.err
	}
	if err := m.writeVerdicts(g, current, suppressed); err != nil {
		return err
	}
	encoder := expfmt.NewEncoder(g.text, format)
	if err := m.writeRegistry(encoder); err != nil {
		return err
	}
	return errors.Join(encoder.(expfmt.Closer).Close(), g.text.Flush())
}

// writeVerdicts must come before the registry, since it starts counters.
func (m *Metrics) writeVerdicts(g *gauges, current, suppressed []*rules.Obituary) error {
	if g.writeDisruptions(m.follow(current), suppressed); g.err == nil {
		g.writeStalls(m.source.Births())
		g.writeRotations(m.source.Rotations())
	}
	return g.err
}

func (m *Metrics) writeRegistry(encoder expfmt.Encoder) error {
	families, err := m.registry.Gather()
	for i := 0; i < len(families) && err == nil; i++ {
		err = encoder.Encode(families[i])
	}
	return err
}
