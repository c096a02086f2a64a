package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommittedDashboardsMeetTheSchemaAndTheRules(t *testing.T) {
	plugins.RegisterDefaultPlugins()
	files, err := render()
	require.NoError(t, err)
	require.Len(t, files, 4)
	for name, generated := range files {
		t.Run(name, func(t *testing.T) {
			committed, err := os.ReadFile(filepath.Join("../..", name))
			require.NoError(t, err)
			require.Equal(t, string(generated), string(committed), "run go generate ./grafana/...")

			// The strict reader gives an empty list of errors rather than nil, and then drops the panels that it has checked.
			//nolint:testifylint // success is an empty list of errors, not nil
			require.Empty(t, new(dashboard.Dashboard).UnmarshalJSONStrict(committed))
			var board dashboard.Dashboard
			require.NoError(t, json.Unmarshal(committed, &board))
			require.NoError(t, board.Validate())

			misspelt := strings.Replace(string(committed), `"showHeader"`, `"showHeaders"`, 1)
			require.ErrorContains(t, new(dashboard.Dashboard).UnmarshalJSONStrict([]byte(misspelt)), "showHeaders",
				"the check reaches the panels")

			assert.False(t, *board.Editable)
			checkVariables(t, board.Templating.List, string(committed))
			for _, panel := range panelsOf(board) {
				checkPanel(t, panel)
			}
		})
	}
}

func panelsOf(board dashboard.Dashboard) (panels []dashboard.Panel) {
	for _, item := range board.Panels {
		if item.RowPanel != nil {
			panels = append(panels, item.RowPanel.Panels...)
		} else {
			panels = append(panels, *item.Panel)
		}
	}
	return panels
}

func checkVariables(t *testing.T, variables []dashboard.VariableModel, text string) {
	byName := map[string]dashboard.VariableModel{}
	for _, v := range variables {
		byName[v.Name] = v
		if v.Type == dashboard.VariableTypeDatasource {
			assert.Equal(t, *v.Query.String+"_datasource", v.Name)
			assert.Regexp(t, " data source$", *v.Label)
		} else {
			assert.Equal(t, dashboard.VariableRefreshOnTimeRangeChanged, *v.Refresh, v.Name)
		}
	}
	for _, name := range []string{"job", "instance"} {
		assert.True(t, *byName[name].Multi, name)
		assert.Equal(t, ".+", *byName[name].AllValue, name)
	}
	for _, use := range regexp.MustCompile(`\$\{?([a-z]\w*)`).FindAllStringSubmatch(text, -1) {
		assert.Contains(t, slices.Collect(maps.Keys(byName)), use[1])
	}
}

var (
	selectorPattern = regexp.MustCompile(`(\w*\(?)\b(\w+)\{([^}]*)\}(\[[^]]*\])?`)
	bareNamePattern = regexp.MustCompile(`\b(nodeobit|kube|process)_\w+([^{\w]|$)`)
)

func checkPanel(t *testing.T, panel dashboard.Panel) {
	title := *panel.Title
	assert.NotEmpty(t, *panel.Description, title)
	assert.Regexp(t, `^\$\{\w+_datasource\}$`, *panel.Datasource.Uid, title)
	assert.LessOrEqual(t, panel.GridPos.X+panel.GridPos.W, uint32(24), title)
	require.NotEmpty(t, panel.Targets, title)
	if panel.Type == "traces" {
		return
	}
	assert.Contains(t, []string{"none", "short", "s", "bytes"}, *panel.FieldConfig.Defaults.Unit, title)
	references := map[string]bool{}
	for _, target := range panel.Targets {
		query := target.(*prometheus.Dataquery)
		references[*query.RefId] = true
		assert.NotRegexp(t, bareNamePattern, query.Expr, title)
		for _, found := range selectorPattern.FindAllStringSubmatch(query.Expr, -1) {
			call, name, matchers, window := found[1], found[2], found[3], found[4]
			assert.Contains(t, matchers, `cluster="$cluster"`, title)
			if name != "kube_node_status_condition" { // another job exports it
				assert.Contains(t, matchers, `job=~"$job", instance=~"$instance"`, title)
			}
			if regexp.MustCompile(`_(total|bucket)$`).MatchString(name) {
				assert.Contains(t, []string{"rate(", "increase("}, call, title)
			}
			if call == "rate(" {
				assert.Equal(t, "[$__rate_interval]", window, title)
			}
		}
	}
	assert.Len(t, references, len(panel.Targets), "%s repeats a refId", title)
}

func TestTheSDKIsNotInTheProduct(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", "../../../cmd/nodeobit").Output()
	require.NoError(t, err)
	assert.NotContains(t, string(imports), "grafana-foundation-sdk")
}
