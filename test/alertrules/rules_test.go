package alertrules_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

// by gives the time by which each alert must have fired.
type by map[string]int

// scenario fails if any alert of its bundles fires that it does not name.
type scenario struct {
	name   string
	series []series
	// lasts is counted from the event.
	lasts   int
	fires   by
	mayFire []string
	// setups defaults to every offset. In Prometheus, each scenario also runs with no cluster label and two replicas.
	setups []setup
}

type suite struct {
	bundles   []string
	scenarios []scenario
}

func suites() map[string]suite {
	return map[string]suite{
		"planned":    {[]string{"nodes"}, plannedScenarios()},
		"nodes":      {[]string{"nodes"}, nodeScenarios()},
		"births":     {[]string{"nodes"}, birthScenarios()},
		"rotations":  {[]string{"nodes"}, rotationScenarios()},
		"daemonsets": {[]string{"nodes"}, daemonSetScenarios()},
		"inhibition": {[]string{"inhibition"}, inhibitionScenarios()},
		"findings":   {[]string{"findings", "info"}, findingScenarios()},
		"health":     {[]string{"health"}, healthScenarios()},
	}
}

type testGroup struct {
	Name      string  `json:"name"`
	Interval  string  `json:"interval"`
	Inputs    []input `json:"input_series"`
	PromQL    []check `json:"promql_expr_test,omitempty"`
	MetricsQL []check `json:"metricsql_expr_test,omitempty"`
}

// check expects no result.
type check struct {
	Expr string `json:"expr"`
	At   string `json:"eval_time"`
}

func (s scenario) group(setups []setup) testGroup {
	end := event + s.lasts
	g := testGroup{Name: fmt.Sprintf("%s (%d setups, first %q)", s.name, len(setups), setups[0].cluster), Interval: "1s"}
	for _, setup := range setups {
		g.Inputs = append(g.Inputs, setup.scrape(s.series, end)...)
	}
	fired := func(matcher string) string { return `max_over_time(ALERTS{alertstate="firing", ` + matcher + `}[2h])` }
	for alert, deadline := range s.fires {
		// It has a result, and so fails, unless the alert fired in every cluster.
		clusters := fmt.Sprintf(`(count(count by (cluster) (%s)) or vector(0)) < %d`, fired(`alertname="`+alert+`"`), len(setups))
		g.PromQL = append(g.PromQL, check{clusters, fmt.Sprint(deadline, "s")})
	}
	allowed := strings.Join(slices.AppendSeq(slices.Clone(s.mayFire), maps.Keys(s.fires)), "|")
	g.PromQL = append(g.PromQL, check{`count by (alertname, cluster) (` + fired(`alertname!~"`+allowed+`"`) + `)`, fmt.Sprint(end, "s")})
	return g
}

func ruleFile(t *testing.T, bundle string) string {
	path, err := filepath.Abs("../../alerts/rules/" + bundle + ".yaml")
	require.NoError(t, err)
	return path
}

func testFile(t *testing.T, bundles []string, groups ...testGroup) string {
	file := struct {
		RuleFiles []string    `json:"rule_files"`
		Interval  string      `json:"evaluation_interval"`
		Tests     []testGroup `json:"tests"`
	}{Interval: "15s", Tests: groups}
	for _, bundle := range bundles {
		file.RuleFiles = append(file.RuleFiles, ruleFile(t, bundle))
	}
	text, err := yaml.Marshal(file)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "test.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func mustPass(t *testing.T, program programs.Program, args ...string) {
	t.Helper()
	result := process.Run(t, process.Spec{Path: program.Path(t), Args: args})
	assert.Zero(t, result.ExitCode, result.Stdout+result.Stderr)
}

func TestInPrometheus(t *testing.T) {
	for name, suite := range suites() {
		for _, s := range suite.scenarios {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				if s.setups == nil {
					s.setups = everyOffset()
				}
				mustPass(t, programs.Promtool, "test", "rules", testFile(t, suite.bundles, s.group(s.setups), s.group(unlabelled)))
			})
		}
	}
}

func TestInVMAlert(t *testing.T) {
	for name, suite := range suites() {
		for i, s := range suite.scenarios {
			// The name is in the test file's path, which --files would split at a comma.
			t.Run(name+"/"+strings.ReplaceAll(s.name, ",", ""), func(t *testing.T) {
				t.Parallel()
				g := s.group([][]setup{labelled, unlabelled}[i%2])
				g.PromQL, g.MetricsQL = nil, g.PromQL
				mustPass(t, programs.VMAlertTool, "unittest", "--disableAlertgroupLabel", "--httpListenPort",
					process.Port(process.FreeAddress(t)),
					"--files", testFile(t, suite.bundles, g))
			})
		}
	}
}

// The verdict in one cluster must not excuse a node of that name in another.
func TestClustersAreKeptApart(t *testing.T) {
	t.Parallel()
	symptoms := slices.DeleteFunc(consolidation("a", event, 9*minute), func(s series) bool { return s.from == nodeobit })
	failing := scenario{name: "namesake", lasts: 5 * minute, fires: by{unknown: event + 4*minute, podBroken: event + 5*minute},
		mayFire: []string{notReady},
		series:  slices.Concat(symptoms, pod("held", "", since(event), always, "Pending"))}
	g := failing.group(labelled)
	g.Inputs = append(g.Inputs,
		setup{"other", 30, 0, 1}.scrape(slices.Concat(plannedNode("a", always), plannedPod("held", always)), event+failing.lasts)...)
	mustPass(t, programs.Promtool, "test", "rules", testFile(t, []string{"nodes"}, g))
}

func TestEveryAlertIsCheckedAndFiresOnlySometimes(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(ruleFile(t, "*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	mustPass(t, programs.Promtool, append([]string{"check", "rules", "--lint-fatal"}, files...)...)
	for _, file := range files {
		var scenarios []scenario
		for _, suite := range suites() {
			if slices.Contains(suite.bundles, strings.TrimSuffix(filepath.Base(file), ".yaml")) {
				scenarios = append(scenarios, suite.scenarios...)
			}
		}
		for _, alert := range alertsIn(t, file) {
			assert.True(t, slices.ContainsFunc(scenarios, func(s scenario) bool { return s.fires[alert] > 0 }),
				"%s never has to fire", alert)
			assert.True(t, slices.ContainsFunc(scenarios,
				func(s scenario) bool { return s.fires[alert] == 0 && !slices.Contains(s.mayFire, alert) }),
				"%s never has to be quiet", alert)
		}
	}
}

func alertsIn(t *testing.T, file string) (names []string) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var content struct {
		Groups []struct{ Rules []struct{ Alert string } }
	}
	require.NoError(t, yaml.Unmarshal(text, &content))
	for _, rule := range content.Groups[0].Rules {
		names = append(names, rule.Alert)
	}
	return names
}
