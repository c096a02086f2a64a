// Package monitoring runs kube-state-metrics, Prometheus and Alertmanager for a test.
package monitoring

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Interval is how often Prometheus scrapes, and evaluates the groups that have no interval of their own.
const Interval = 5 * time.Second

// StartStateMetrics starts kube-state-metrics, and returns the address of its metrics.
func StartStateMetrics(t testing.TB, kubeconfig string) string {
	t.Helper()
	address := process.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	process.Start(t, process.Spec{
		Path: programs.KubeStateMetrics.Path(t),
		Args: []string{"--kubeconfig", kubeconfig, "--resources", "nodes,pods,daemonsets", "--host", host, "--port", port,
			"--telemetry-host", host, "--telemetry-port", process.Port(process.FreeAddress(t))},
		Ready: process.HTTPReady("http://" + address + "/metrics"),
	})
	return address
}

// Scrape says what one Prometheus watches.
type Scrape struct {
	// Cluster is an external label, which rules do not see.
	Cluster string
	// TargetCluster, if set, is a cluster label on every series.
	TargetCluster string
	StateMetrics  string
	// Drop names a metric of kube-state-metrics that is not kept.
	Drop         string
	Nodeobit     []string
	RuleFiles    []string
	Alertmanager *Alertmanager
	// These are mistakes in nodeobit's job: another name than "nodeobit", and no honor_labels.
	Job             string
	OverwriteLabels bool
}

// Prometheus is a running Prometheus.
type Prometheus struct {
	t   testing.TB
	url string
}

// StartPrometheus starts one. Its first scrapes come a few seconds later.
func StartPrometheus(t testing.TB, s Scrape) *Prometheus {
	t.Helper()
	list := func(values []string) []byte {
		text, err := json.Marshal(append([]string{}, values...))
		require.NoError(t, err)
		return text
	}
	dir, address := process.Dir(t, "prometheus"), process.FreeAddress(t)
	config := write(t, dir, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: %s, evaluation_interval: %[1]s, external_labels: {cluster: %q}}
rule_files: %s
alerting: {alertmanagers: [{path_prefix: %s, static_configs: [{targets: [%q]}]}]}
scrape_configs:
  - job_name: kube-state-metrics
    honor_labels: true
    static_configs: [{targets: [%q], labels: {cluster: %q}}]
    metric_relabel_configs: [{action: drop, source_labels: [__name__], regex: %q}]
  - {job_name: %q, honor_labels: %t, static_configs: [{targets: %s, labels: {cluster: %q}}]}
`, Interval, s.Cluster, list(s.RuleFiles), pathPrefix, s.Alertmanager.Address,
		s.StateMetrics, s.TargetCluster, s.Drop, cmp.Or(s.Job, "nodeobit"), !s.OverwriteLabels, list(s.Nodeobit), s.TargetCluster))
	p := &Prometheus{t, "http://" + address}
	process.Start(t, process.Spec{
		Path: programs.Prometheus.Path(t),
		Args: []string{"--config.file", config, "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", address,
			"--enable-feature", "exemplar-storage"},
		Ready: process.HTTPReady(p.url + "/-/ready"),
	})
	return p
}

// URL is where it serves.
func (p *Prometheus) URL() string { return p.url }

// WaitFor waits until the query has a result.
func (p *Prometheus) WaitFor(query string) {
	p.t.Helper()
	wait.Until(p.t, "a result of "+query, func() bool { return len(p.Query(query)) > 0 })
}

// Query returns the labels of each series of an instant query.
func (p *Prometheus) Query(query string) (series []map[string]string) {
	p.t.Helper()
	var reply struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	getJSON(p.t, p.url+"/api/v1/query?query="+url.QueryEscape(query), &reply)
	for _, result := range reply.Data.Result {
		series = append(series, result.Metric)
	}
	return series
}

// Get calls an endpoint under /api/v1, and decodes the data of its reply.
func (p *Prometheus) Get(endpoint string, parameters url.Values, data any) {
	p.t.Helper()
	getJSON(p.t, p.url+"/api/v1/"+endpoint+"?"+parameters.Encode(), &struct{ Data any }{data})
}

// Exemplars returns the trace IDs of the exemplars of the series that the query selects.
func (p *Prometheus) Exemplars(query string) (traceIDs []string) {
	p.t.Helper()
	var reply struct {
		Data []struct {
			Exemplars []struct{ Labels map[string]string }
		}
	}
	getJSON(p.t, p.url+"/api/v1/query_exemplars?query="+url.QueryEscape(query), &reply)
	for _, series := range reply.Data {
		for _, exemplar := range series.Exemplars {
			traceIDs = append(traceIDs, exemplar.Labels["trace_id"])
		}
	}
	return traceIDs
}

func getJSON(t testing.TB, address string, reply any) {
	t.Helper()
	response, err := (&http.Client{Timeout: wait.Limit}).Get(address)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, http.StatusOK, response.StatusCode, address)
	require.NoError(t, json.NewDecoder(response.Body).Decode(reply))
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
