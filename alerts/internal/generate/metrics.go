package main

import (
	"fmt"
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

const metricsIntro = "<!-- Generated from alerts/metric by `go generate ./alerts`. -->\n" + `# Metrics

'nodeobit run' serves '/metrics' on ':8080' ('--metrics-address'). Scrape it with 'honor_labels: true' ('honorLabels' in a
ServiceMonitor), since 'node', 'namespace' and 'pod' name the disrupted objects and not nodeobit's own. No series grows with the
cluster's history. [alerts.md](alerts.md) says how to alert on them.
`

const metricsPush = `
## Push

'--push-url http://victoria:8428/api/v1/import/prometheus' also pushes the metrics every '--push-interval' (15s), as gzipped
Prometheus text with the labels 'job="nodeobit"', 'instance' (the host name) and, with '--cluster-name', 'cluster'. For credentials, put
a user and password in the URL, or name a file of 'Header: value' lines with '--push-headers-file'.

The series under "What may be suppressed" are never pushed. A pushed series is not marked stale, so it would go on hiding alerts for
minutes after it ended or nodeobit died. Scrape them, or use silences.
`

func metricsPage() string {
	var page strings.Builder
	page.WriteString(markdown(metricsIntro))
	for _, group := range metric.Groups() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n", group.Title, group.About)
		for _, m := range group.Metrics {
			labels := ""
			if len(m.Labels) > 0 {
				labels = "`" + strings.Join(m.Labels, "`, `") + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", m.Name, m.Type, labels, m.Help)
		}
	}
	fmt.Fprintf(&page, "\n## Values of `%s`\n\n| Value | Step |\n|---|---|\n", metric.Step)
	for value, name := range metric.StepValues() {
		fmt.Fprintf(&page, "| %d | %s |\n", value, name)
	}
	return page.String() + markdown(metricsPush)
}

// markdown turns the quotes around code into backticks, which a raw string cannot contain. An apostrophe
// between two letters stays.
func markdown(text string) string {
	out := []byte(text)
	isLetter := func(i int) bool { return i >= 0 && i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' }
	for i := range out {
		if out[i] == '\'' && (!isLetter(i-1) || !isLetter(i+1)) {
			out[i] = '`'
		}
	}
	return string(out)
}
