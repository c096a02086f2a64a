package config_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/cmd/internal/config"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// load reads the file, and then the flags.
func load(t *testing.T, text string, args ...string) (config.Policy, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "nodeobit.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	p := config.Policy{Disruptors: new(disruptor.BuiltIn()), Model: new(lifecycle.DefaultOptions()),
		Settings: new(rules.DefaultSettings()), Given: flags.Changed}
	config.AddFlags(flags, p.Model, p.Settings)
	err := config.Load(path, p)
	require.NoError(t, flags.Parse(args))
	return p, err
}

const layered = `
thresholds: {drain-stall: 20m, follow: 1m}
severities: {workload-outage: off, lease-leaked: warning}
pools:
  gpu:
    thresholds: {drain-stall: 1h, overstay: 30m}
namespaces:
  shop: &strict
    thresholds: {drain-stall: 2m}
    severities: {workload-outage: critical}
  bank: *strict
`

func TestTheNarrowestSettingWinsAndAFlagOverAll(t *testing.T) {
	p, err := load(t, layered)
	require.NoError(t, err)
	gpu := p.Settings.ForPool("gpu")
	assert.Equal(t, time.Minute, p.Model.Follow)
	assert.Equal(t, []time.Duration{20 * time.Minute, time.Hour, 2 * time.Minute, 30 * time.Minute, 10 * time.Minute},
		[]time.Duration{p.Settings.DrainStall, gpu.DrainStall, gpu.ForNamespace("bank").DrainStall, gpu.Overstay,
			p.Settings.ForPool("other").Overstay})
	assert.Equal(t, map[rules.Name]rules.Severity{"workload-outage": "critical", "lease-leaked": "warning"},
		gpu.ForNamespace("shop").Severities)
	assert.Equal(t, rules.Off, p.Settings.Severities["workload-outage"])

	p, err = load(t, layered, "--drain-stall=5m")
	require.NoError(t, err)
	assert.Equal(t, 5*time.Minute, p.Settings.ForPool("gpu").ForNamespace("shop").DrainStall)
}

func TestANamespaceRaisesTheSeverityOfItsOwnOutage(t *testing.T) {
	p, err := load(t, layered)
	require.NoError(t, err)
	worst := func(namespace string) rules.Severity {
		s := story.New().Pod("web", story.OwnedBy("ReplicaSet", "web"), func(p *corev1.Pod) { p.Namespace = namespace })
		o := rules.Judge(s.Delete().Evict("web").Finish("web").At(10 * time.Second).Disruptions()[0], *p.Settings)
		return o.Worst()
	}
	assert.Equal(t, rules.Critical, worst("shop"))
	assert.Empty(t, worst("sandbox"))
}

func TestADeclaredDisruptorIsRecognizedByEachKindOfMarker(t *testing.T) {
	for marker, mark := range map[string]func(*corev1.Node){
		"taint: example.com/rotate":             func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "example.com/rotate"}} },
		"label: example.com/state, value: true": func(n *corev1.Node) { n.Labels["example.com/state"] = "true" },
		"annotation: example.com/rotate":        func(n *corev1.Node) { n.Annotations["example.com/rotate"] = "now" },
		"condition: Rotating": func(n *corev1.Node) {
			n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: "Rotating", Status: "True"})
		},
	} {
		p, err := load(t, "disruptors: [{name: rotator, markers: [{"+marker+"}]}]")
		require.NoError(t, err)
		s := story.Unmanaged().Pod("web").EditNode(mark).Evict("web").Finish("web").At(time.Minute).ShutDown()
		translator, store := kube.Translator{Disruptors: *p.Disruptors}, tracker.New(*p.Model)
		for _, c := range s.Changes {
			c.Object = translator.Strip(c) // a recording must keep the marker
			o, _ := translator.Translate(c)
			store.Observe(o)
		}
		o := rules.Judge(store.Disruptions(s.Now())[0], *p.Settings)
		assert.Equal(t, lifecycle.Attribution{Cause: lifecycle.CauseOther, Planned: true, Disruptor: "rotator"}, o.Attribution, marker)
		assert.True(t, o.Symptoms.Expected, marker)
	}
}

func TestAMistakeIsAnErrorWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nthreshold: {}": `line 2: unknown key "threshold": ` +
			`use one of disruptors, namespaces, pools, severities, thresholds`,
		"thresholds:\n  drainStall: 1m":                     `line 2: unknown key "drainStall"`,
		"thresholds:\n  drain-stall: 10":                    `line 2: "10" is not a duration`,
		"thresholds:\n  drain-stall:":                       "line 2: expected a single value",
		"thresholds:\n  storm-pods: 0":                      `line 2: "0" is not a whole number`,
		"thresholds:\n  linger: 1m\n  linger: 2m":           `line 3: "linger" is already set on line 2`,
		"severities:\n  node-lots: info":                    `line 2: unknown key "node-lots"`,
		"severities:\n  node-lost: page":                    `line 2: "page" is not a severity`,
		"pools:\n  a:\n    thresholds: {settle: 1m}":        "line 3: settle can only be set for the whole cluster",
		"namespaces:\n  a:\n    thresholds: {overstay: 1m}": "line 3: overstay is about a node",
		"pools: [a]":                                         "line 1: expected keys with values",
		"pools: &a\n  a: *a":                                 "line 2: the alias *a must stand for an earlier value",
		"disruptors:\n- name: a":                             "line 2: a disruptor needs a name and markers",
		"disruptors:\n- name: a\n  cause: manual":            `line 3: "manual" is not a cause`,
		"disruptors:\n- markers:\n  - {taint: a, label: b}":  "line 3: a marker needs exactly one",
		"disruptors:\n- markers:\n  - taint: a=b:NoSchedule": `line 3: "a=b:NoSchedule" is not a name`,
		"disruptors:\n- markers:\n  - condition: Ready":      "line 3: Ready is what a failing node shows too",
		"disruptors:\n- {name: kured, markers: [taint: a]}":  `line 2: there is already a disruptor named "kured"`,
		"pools: {}\n---\npools: {}":                          "line 2: a second document",
		"pools:\n\ta: {}":                                    "line 2",
		strings.Repeat("#", 2<<20):                           "is over 1 MiB",
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAKeyThatCanNeverMatchIsAnError(t *testing.T) {
	long := strings.Repeat("a", 64)
	for _, name := range []string{`"ident*"`, `"*"`, `""`, `"a,b"`, "a b", "a/b", "^a$", "-a", "~", "[a, b]", "{a: b}", long} {
		_, err := load(t, "namespaces:\n  "+name+": {}")
		require.ErrorContains(t, err, "line 2: no namespace can be named", name)
		_, err = load(t, "pools:\n  "+name+": {}")
		require.ErrorContains(t, err, "line 2: no pool can be named", name)
	}
	for text, want := range map[string]string{
		"namespaces: {Shop: {}}": "no namespace can be named",
		"namespaces: {a.b: {}}":  "no namespace can be named",
		"namespaces: {a: {severities: {termination-stalled: off}}}":             "termination-stalled is about a node",
		"namespaces: {a: {severities: {node-blocked: off}}}":                    "node-blocked is about a node",
		"namespaces: {a: {severities: {unregistered-node: off}}}":               "unregistered-node is about a node",
		"namespaces: {a: {severities: {lease-leaked: off}}}":                    "lease-leaked is about a node",
		`disruptors: [{name: a, markers: [{label: b, value: "c*"}]}]`:           "no taint or label can have the value",
		`disruptors: [{name: a, markers: [{taint: b, value: "c:NoSchedule"}]}]`: "no taint or label can have the value",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, want)
	}
	p, err := load(t, `
namespaces: {007: {}, 1e3: {}, null: {}, no: {}, kube-node-lease: {severities: {lease-leaked: off}}}
pools: {GPU_large.v2: {severities: {termination-stalled: off}}}
disruptors: [{name: a, markers: [{annotation: b, value: "any text: *"}]}]`)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"007", "1e3", "null", "no", "kube-node-lease"}, slices.Collect(maps.Keys(p.Settings.Namespaces)))
}

func TestTheLimitHoldsForWhatAliasesExpandTo(t *testing.T) {
	repeated := func(times int) string {
		text := "pools:\n  p: &a {thresholds: {overstay: " + strings.Repeat("0", 100<<10) + "1m}}\n"
		for i := range times {
			text += fmt.Sprintf("  p%d: *a\n", i)
		}
		return text
	}
	_, err := load(t, repeated(9))
	require.NoError(t, err)
	_, err = load(t, repeated(10_000))
	require.ErrorContains(t, err, "line 12: the file is over 1 MiB with its aliases written out")

	doubled := "a0: &a0 []\n"
	for i := range 100 {
		doubled += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	_, err = load(t, doubled)
	require.ErrorContains(t, err, "with its aliases written out")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(layered)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{"\ufeff" + layered, strings.ReplaceAll(layered, "\n", "\r\n"), string(wide), "---" + layered + "---\n",
		"```yaml" + layered + "```\n", `{"thresholds": {"drain-stall": "20m"}}`} {
		p, err := load(t, text)
		require.NoError(t, err)
		assert.Equal(t, 20*time.Minute, p.Settings.DrainStall)
	}
	_, err := load(t, "# nothing yet\n")
	assert.NoError(t, err)
}

func TestTheManualHasEveryThresholdAndItsExamplesLoad(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/configuration.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(manual, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		_, err := load(t, string(example[1]))
		require.NoError(t, err)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags, new(lifecycle.DefaultOptions()), new(rules.DefaultSettings()))
	flags.VisitAll(func(f *pflag.Flag) {
		assert.Contains(t, string(manual), "| `"+f.Name+"` | "+strings.Replace(f.DefValue, "m0s", "m", 1)+" |")
	})
}
