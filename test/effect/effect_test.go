// Package effect counts the manual's figures of what the actions prevent, from the runs in testdata/effect.
package effect

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

const runs = "../testdata/effect"

func TestMain(m *testing.M) {
	defer programs.RemoveLocalBuilds()
	m.Run()
}

// assertPageHas also prints the row, for whoever checks a figure.
func assertPageHas(t *testing.T, page, row string) {
	t.Helper()
	t.Log(row)
	text, err := os.ReadFile(filepath.Join(programs.Root(t), page))
	require.NoError(t, err)
	assert.Contains(t, string(text), row, page)
}

func failedRequests(t *testing.T, run string) (failed int) {
	file, err := os.Open(filepath.Join(runs, run, "requests.jsonl.gz"))
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	lines, err := gzip.NewReader(file)
	require.NoError(t, err)
	all := 0
	for decoder := json.NewDecoder(lines); decoder.More(); all++ {
		var request struct{ OK bool }
		require.NoError(t, decoder.Decode(&request))
		if !request.OK {
			failed++
		}
	}
	require.Greater(t, all, 1000, "a run lasts minutes")
	return failed
}

func TestFailedRequests(t *testing.T) {
	for disruption, name := range map[string]string{"drift": "Drift", "spot": "A spot reclaim", "locked": "The NodeClaim is deleted"} {
		figures := fmt.Sprintf(" | %d | %d |", failedRequests(t, disruption+"-off"), failedRequests(t, disruption+"-on"))
		assertPageHas(t, "docs/protect.md", "| "+name+figures)
		if disruption == "drift" {
			assertPageHas(t, "README.md", "[Requests that failed](docs/protect.md#effect)"+figures)
		}
	}
}

// noise is what a node's end showed to alerts.
type noise struct{ recreated, rejected, unknownSeconds int }

func noiseOf(t *testing.T, run string) (n noise) {
	recording := filepath.Join(runs, run, "watch.jsonl.gz")
	audit := process.Run(t, process.Spec{Path: programs.Nodeobit(t), Args: []string{"audit", "-o", "json", recording}})
	var report struct {
		Disruptions []struct {
			Pods []struct {
				Role, Owner string
				Rejected    bool
			}
			Steps []struct {
				Name       string
				Start, End time.Time
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(audit.Stdout), &report), audit.Stderr)
	require.Len(t, report.Disruptions, 1)
	hasPod := map[string]bool{}
	for _, pod := range report.Disruptions[0].Pods {
		if pod.Role == "daemonset" && hasPod[pod.Owner] {
			n.recreated++
		}
		if pod.Rejected {
			n.rejected++
		}
		hasPod[pod.Owner] = true
	}
	for _, step := range report.Disruptions[0].Steps {
		if step.Name == "Unknown" {
			n.unknownSeconds += int(step.End.Sub(step.Start).Round(time.Second).Seconds())
		}
	}
	return n
}

func TestNoise(t *testing.T) {
	off, on := noiseOf(t, "drift-off"), noiseOf(t, "drift-on")
	for action, n := range map[string]noise{"none": off, "`release-node`": on, "`hold-daemonsets`": noiseOf(t, "drift-held")} {
		assertPageHas(t, "docs/enforcement.md", fmt.Sprintf("| %s | %d | %d | %d s |", action, n.recreated, n.rejected, n.unknownSeconds))
	}
	assertPageHas(t, "README.md",
		fmt.Sprintf("as Unknown](docs/enforcement.md#effect) | %d s | %d s |", off.unknownSeconds, on.unknownSeconds))
	assertPageHas(t, "README.md", fmt.Sprintf("dying node](docs/enforcement.md#effect) | %d | %d |", off.recreated, on.recreated))
}
