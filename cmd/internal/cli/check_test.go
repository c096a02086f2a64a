package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/cmd/internal/cli"
	"github.com/nodeobit/nodeobit/rules"
)

// recordingUpTo returns a recorded case, and its part before the first line that has the text.
func recordingUpTo(t *testing.T, name, text string) (before, whole string) {
	t.Helper()
	file, err := os.Open("../../../test/testdata/cases/" + name + "/watch.jsonl.gz")
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	all, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(all), text)
	require.True(t, found)
	return before[:strings.LastIndex(before, "\n")+1], string(all)
}

func onInput(t *testing.T, input string, args ...string) (exit int, stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	exit = cli.Main(t.Context(), append(append([]string{"nodeobit"}, args...), "-"), strings.NewReader(input), &out, &errs)
	return exit, out.String(), errs.String()
}

func TestCheckPredictsWhatEachRecordingThenShows(t *testing.T) {
	// Its single replicas were slow to stop, and served until their replacements were ready. No forecast can know that.
	spared := map[string][]rules.Name{"watch-expiry-deadline": {rules.WorkloadOutage}}
	for name, want := range map[string][]rules.Name{
		"watch-tolerating-pod":  {rules.ShutdownBeforeDrain, rules.PodStorm, rules.WorkloadOutage, rules.DaemonSetCycling},
		"watch-expiry-deadline": {rules.GracePeriodCut, rules.ForcedEviction, rules.WorkloadOutage, rules.DaemonSetCycling},
		"watch-drain-blocked":   {rules.DrainStalled, rules.DaemonSetCycling},
	} {
		t.Run(name, func(t *testing.T) {
			before, whole := recordingUpTo(t, name, `"deletionTimestamp"`)
			exit, stdout, stderr := onInput(t, before, "check", "-o", "json", "--fail-on", "warning")
			require.Equal(t, 1, exit, stderr)
			var result check.Result
			require.NoError(t, json.Unmarshal([]byte(stdout), &result))
			_, stdout, _ = onInput(t, whole, "audit", "-o", "json", "--drain-stall", "1m")
			var audit struct{ Disruptions []rules.Obituary }
			require.NoError(t, json.Unmarshal([]byte(stdout), &audit))

			var predicted, happened []rules.Name
			for _, f := range result.Findings {
				predicted = append(predicted, f.Predicts...)
			}
			for _, f := range audit.Disruptions[0].Findings {
				happened = append(happened, f.Rule)
			}
			assert.Subset(t, predicted, want)
			unfulfilled := slices.DeleteFunc(predicted, func(rule rules.Name) bool { return slices.Contains(happened, rule) })
			slices.Sort(unfulfilled)
			assert.ElementsMatch(t, spared[name], slices.Compact(unfulfilled))
		})
	}
}

func TestAnAuditMidDrainNamesTheBudget(t *testing.T) {
	midDrain, _ := recordingUpTo(t, "watch-drain-blocked", `"observedAt":"2026-12-25T05:42:0`)
	_, stdout, _ := onInput(t, midDrain, "audit")
	for _, want := range []string{"PodDisruptionBudget checkout", "No deadline will end it", "`kubectl describe pdb -n shop checkout`"} {
		assert.Contains(t, stdout, want)
	}
}

func TestAFlagWinsOverTheConfigurationFileOnEitherSideOfIt(t *testing.T) {
	config := filepath.Join(t.TempDir(), "nodeobit.yaml")
	require.NoError(t, os.WriteFile(config,
		[]byte("thresholds: {drain-stall: 1h}\npools: {default: {thresholds: {drain-stall: 30s}}}"), 0o600))
	_, whole := recordingUpTo(t, "watch-drain-blocked", "")
	for flags, want := range map[string]int{
		"--config FILE":                  1,
		"--config FILE --drain-stall 5m": 0,
		"--drain-stall 5m --config FILE": 0,
		"--config FILE --config FILE":    2,
	} {
		args := []string{"audit", "--fail-on", "warning"}
		for flag := range strings.FieldsSeq(flags) {
			args = append(args, strings.Replace(flag, "FILE", config, 1))
		}
		exit, _, stderr := onInput(t, whole, args...)
		assert.Equal(t, want, exit, "%s: %s", flags, stderr)
	}
}
