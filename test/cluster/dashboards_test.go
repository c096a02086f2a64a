package cluster_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/monitoring"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
)

// dashboardCheck does what Grafana does with the dashboards' queries, against Prometheus with and without a cluster label.
type dashboardCheck struct {
	t       *testing.T
	began   time.Time
	servers map[string]*monitoring.Prometheus
}

type dashboardJSON struct {
	UID        string
	Panels     []panelJSON
	Templating struct {
		List []struct{ Name, Type, Query, Regex, AllValue string }
	}
}

type panelJSON struct {
	Title, Type string
	Targets     []struct {
		Expr     string
		Exemplar bool
	}
	Transformations []struct {
		Options struct{ IndexByName map[string]int }
	}
}

func startDashboardCheck(t *testing.T, c *rig.Cluster, nodeobit string, alertmanager *monitoring.Alertmanager) dashboardCheck {
	d := dashboardCheck{t, time.Now(), map[string]*monitoring.Prometheus{}}
	state := monitoring.StartStateMetrics(t, c.Kubeconfig(rig.AdminUser))
	for _, cluster := range []string{"", "test"} {
		d.servers[cluster] = monitoring.StartPrometheus(t, monitoring.Scrape{
			Cluster: "test", TargetCluster: cluster, StateMetrics: state, Nodeobit: []string{nodeobit}, Alertmanager: alertmanager,
		})
	}
	return d
}

func (d dashboardCheck) waitFor(query string) {
	d.t.Helper()
	for _, server := range d.servers {
		server.WaitFor(query)
	}
}

// check runs every query, with a node that is gone as the chosen one.
func (d dashboardCheck) check(node, traceID string) {
	files, err := filepath.Glob(filepath.Join(programs.Root(d.t), "grafana/*.json"))
	require.NoError(d.t, err)
	require.Len(d.t, files, 4)
	queries := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(d.t, err)
		var board dashboardJSON
		require.NoError(d.t, json.Unmarshal(text, &board))
		for cluster, server := range d.servers {
			expand := d.chooseVariables(server, board, map[string]string{"cluster": cluster, "node": node, "trace_id": traceID})
			for _, panel := range board.Panels {
				d.checkPanel(server, panel, expand)
				queries += len(panel.Targets)
			}
			if board.UID == "nodeobit-node" {
				d.checkGoneNode(server, board, expand)
			}
		}
	}
	d.t.Logf("ran %d panel queries on each server", queries/len(d.servers))
}

var (
	labelValuesQuery = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	resultQuery      = regexp.MustCompile(`^query_result\((.*)\)$`)
)

// chooseVariables checks that each variable offers the value to choose, or any if it has an "All", and returns what fills them in.
func (d dashboardCheck) chooseVariables(server *monitoring.Prometheus, board dashboardJSON, chosen map[string]string) func(string) string {
	values := map[string]string{"__range": "3h", "__interval": "5m", "__rate_interval": "1m"}
	expand := func(query string) string { return os.Expand(query, func(name string) string { return values[name] }) }
	for _, variable := range board.Templating.List {
		if variable.Type != "query" {
			continue
		}
		var offered []string
		if call := labelValuesQuery.FindStringSubmatch(expand(variable.Query)); call != nil {
			server.Get("label/"+call[2]+"/values", url.Values{"match[]": {call[1]}}, &offered)
		} else {
			for _, series := range server.Query(resultQuery.FindStringSubmatch(expand(variable.Query))[1]) {
				line := fmt.Sprintf("{%s=%q} 1 0", variable.Name, series[variable.Name])
				offered = append(offered, regexp.MustCompile(strings.Trim(variable.Regex, "/")).FindStringSubmatch(line)[1])
			}
		}
		values[variable.Name] = variable.AllValue + chosen[variable.Name]
		switch {
		case variable.AllValue != "":
			assert.NotEmpty(d.t, offered, "%s: $%s", board.UID, variable.Name)
		case chosen[variable.Name] != "":
			assert.Contains(d.t, offered, chosen[variable.Name], "%s: $%s", board.UID, variable.Name)
		}
	}
	return expand
}

// checkPanel wants a number at some moment of the run from each query, and no column that a table does not place.
func (d dashboardCheck) checkPanel(server *monitoring.Prometheus, panel panelJSON, expand func(string) string) {
	for _, target := range panel.Targets {
		// A fallback to zero would pass whatever the query said.
		query := strings.TrimSuffix(expand(target.Expr), " or vector(0)")
		var answer struct {
			Result []struct {
				Metric map[string]string
				Values [][2]any
			}
		}
		// The range ends a step ahead, or its last point could fall before the scrape that the test waited for.
		const step = 5
		server.Get("query_range", url.Values{"query": {query}, "start": {fmt.Sprint(d.began.Unix())},
			"end": {fmt.Sprint(time.Now().Unix() + step)}, "step": {fmt.Sprint(step)}}, &answer)
		hasNumber, columns := false, map[string]string{"Value": ""}
		for _, series := range answer.Result {
			hasNumber = hasNumber || slices.ContainsFunc(series.Values, func(point [2]any) bool { return point[1] != "NaN" })
			maps.Copy(columns, series.Metric)
		}
		assert.True(d.t, hasNumber, "no data in %q: %s", panel.Title, query)
		if panel.Type == "table" {
			assert.Subset(d.t, slices.Collect(maps.Keys(panel.Transformations[0].Options.IndexByName)),
				slices.Collect(maps.Keys(columns)), panel.Title)
		}
		if target.Exemplar {
			assert.NotEmpty(d.t, server.Exemplars(query), panel.Title)
		}
	}
}

// checkGoneNode looks from an hour ahead, when the node's series have long ended.
func (d dashboardCheck) checkGoneNode(server *monitoring.Prometheus, board dashboardJSON, expand func(string) string) {
	rows := func(title string, columns ...string) (rows []string) {
		panel := board.Panels[slices.IndexFunc(board.Panels, func(p panelJSON) bool { return p.Title == title })]
		var answer struct {
			Result []struct{ Metric map[string]string }
		}
		server.Get("query",
			url.Values{"query": {expand(panel.Targets[0].Expr)}, "time": {fmt.Sprint(time.Now().Add(time.Hour).Unix())}}, &answer)
		for _, series := range answer.Result {
			var cells []string
			for _, column := range columns {
				cells = append(cells, series.Metric[column])
			}
			rows = append(rows, strings.Join(cells, " "))
		}
		return rows
	}
	assert.Equal(d.t, []string{"underutilized terminated default"}, rows("Disruptions", "cause", "outcome", "pool"))
	assert.Contains(d.t, rows("Findings", "rule"), "daemonset-cycling")
	assert.Contains(d.t, rows("Actions", "action", "result"), "release-node withheld")
	checkout := slices.DeleteFunc(rows("Pods", "owner", "state"), func(row string) bool { return !strings.HasPrefix(row, "checkout") })
	assert.Equal(d.t, []string{"checkout gone", "checkout gone"}, checkout)
}
