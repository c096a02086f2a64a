package rig

import (
	"cmp"
	"net/http"
	"slices"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Run says how to run nodeobit.
type Run struct {
	// Args come after the rig's own, and Env holds NAME=value pairs.
	Args, Env []string
	// Kubeconfig defaults to one for NodeobitUser.
	Kubeconfig string
	// Binary defaults to the one under test.
	Binary string
}

// Nodeobit is a "nodeobit run" process. It keeps its addresses when it is killed, stopped and started again.
type Nodeobit struct {
	*process.Process
	MetricsAddress, ProbeAddress string

	t testing.TB
}

// StartNodeobit starts "nodeobit run" and waits for /readyz.
func (c *Cluster) StartNodeobit(run Run) *Nodeobit {
	c.t.Helper()
	n := c.NewNodeobit(run)
	n.Start()
	return n
}

// NewNodeobit prepares "nodeobit run" without starting it. The test fails if the race detector reports a race in it.
func (c *Cluster) NewNodeobit(run Run) *Nodeobit {
	c.t.Helper()
	if run.Kubeconfig == "" {
		run.Kubeconfig = c.Kubeconfig(NodeobitUser)
	}
	n := &Nodeobit{t: c.t, MetricsAddress: process.FreeAddress(c.t), ProbeAddress: process.FreeAddress(c.t)}
	n.Process = process.New(c.t, process.Spec{
		Path: cmp.Or(run.Binary, programs.Nodeobit(c.t)),
		Args: append([]string{"run", "--kubeconfig", run.Kubeconfig, "--metrics-address", n.MetricsAddress, "--probe-address",
			n.ProbeAddress}, run.Args...),
		Env:   run.Env,
		Ready: process.HTTPReady("http://" + n.ProbeAddress + "/readyz"),
	})
	c.t.Cleanup(func() {
		if n.Started() {
			assert.NotContains(c.t, n.Stderr(), "WARNING: DATA RACE")
		}
	})
	return n
}

// Command describes any other nodeobit command, with KUBECONFIG set for NodeobitUser. Give it to process.Start or process.Run.
func (c *Cluster) Command(args ...string) process.Spec {
	c.t.Helper()
	return process.Spec{Path: programs.Nodeobit(c.t), Args: args, Env: []string{"KUBECONFIG=" + c.Kubeconfig(NodeobitUser)}}
}

// Exec runs such a command to its end.
func (c *Cluster) Exec(args ...string) process.Result {
	c.t.Helper()
	return process.Run(c.t, c.Command(args...))
}

// Metrics is one scrape, by family name.
type Metrics map[string]*dto.MetricFamily

// Metrics scrapes /metrics.
func (n *Nodeobit) Metrics() Metrics {
	n.t.Helper()
	response, err := (&http.Client{Timeout: wait.Limit}).Get("http://" + n.MetricsAddress + "/metrics")
	require.NoError(n.t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(n.t, http.StatusOK, response.StatusCode)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	require.NoError(n.t, err)
	return families
}

// Sum adds up the family's series that have the labels, given as name, value, name, value. A histogram gives its count.
func (m Metrics) Sum(family string, labels ...string) (sum float64) {
	for _, series := range m[family].GetMetric() {
		if hasLabels(series, labels) {
			sum += series.GetGauge().GetValue() + series.GetCounter().GetValue() + series.GetUntyped().GetValue()
			sum += float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum
}

func hasLabels(series *dto.Metric, labels []string) bool {
	for pair := range slices.Chunk(labels, 2) {
		if !slices.ContainsFunc(series.GetLabel(),
			func(l *dto.LabelPair) bool { return l.GetName() == pair[0] && l.GetValue() == pair[1] }) {
			return false
		}
	}
	return true
}
