package alerts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/common/expfmt"
	"golang.org/x/net/http/httpguts"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/internal/weburl"
)

// PushOptions say where metrics are pushed.
type PushOptions struct {
	URL      string
	Interval time.Duration
	// HeadersFile has "Header: value" lines. It is read for each push, as tokens are rotated.
	HeadersFile string
	// Labels are added to every series, unless their value is empty.
	Labels map[string]string
	Log    *slog.Logger
}

// Pusher checks the options, and returns a function that pushes until its context ends. It leaves out the
// series that suppress alerts: nothing marks a pushed series stale, so it would outlast its truth.
func (m *Metrics) Pusher(options PushOptions) (func(context.Context), error) {
	address, ok := weburl.Parse(options.URL)
	switch {
	case !ok:
		return nil, errors.New("the push URL must look like http://victoria:8428/api/v1/import/prometheus")
	case options.Interval < time.Second:
		return nil, fmt.Errorf("the push interval is %s; it must be at least 1s", options.Interval)
	}
	if _, err := readHeaders(options.HeadersFile); err != nil {
		return nil, err
	}
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(options.Labels)) {
		if value := options.Labels[name]; value != "" {
			labels = append(labels, string(appendLabel(nil, name, value)))
		}
	}
	results := metric.Pushes.NewResults(m.registry)
	return func(ctx context.Context) {
		every(ctx, options.Interval, func() {
			err := m.push(ctx, options, strings.Join(labels, ","))
			if results.Count(err); err != nil {
				options.Log.Warn("cannot push metrics", "error", withoutSecrets(err, address))
			}
		})
	}, nil
}

func (m *Metrics) push(ctx context.Context, options PushOptions, labels string) error {
	headers, err := readHeaders(options.HeadersFile)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	g := newGauges(&text)
	current, behind := m.source.Obituaries()
	err = errors.Join(m.writeVerdicts(g, current, expected(current, behind, time.Now())),
		m.writeRegistry(expfmt.NewEncoder(g.text, expfmt.NewFormat(expfmt.TypeTextPlain))), g.text.Flush())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, options.Interval)
	defer cancel()
	return metrics.PushMetricsExt(ctx, options.URL, func(w io.Writer) { _, _ = text.WriteTo(w) },
		&metrics.PushOptions{ExtraLabels: labels, Headers: headers, Method: http.MethodPost})
}

func readHeaders(file string) (headers []string, err error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the push headers: %w", err)
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(strings.TrimSpace(name)) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf(`%s:%d: expected "Header: value"`, file, i+1)
		}
		headers = append(headers, line)
	}
	return headers, nil
}

// withoutSecrets takes the URL's query and user out of an error. The library hides only the password.
func withoutSecrets(err error, address *url.URL) string {
	text := err.Error()
	if address.RawQuery != "" {
		text = strings.ReplaceAll(text, "?"+address.RawQuery, "")
	}
	if user := address.User.Username(); user != "" {
		text = strings.ReplaceAll(text, "//"+url.User(user).String(), "//xxxxx")
	}
	return plain.Text(text)
}
