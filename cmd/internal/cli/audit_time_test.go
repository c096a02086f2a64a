package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func recordingFile(t *testing.T, changes []kube.Change) string {
	t.Helper()
	var text bytes.Buffer
	for _, c := range changes {
		require.NoError(t, recording.Write(&text, story.Translator, c))
	}
	path := filepath.Join(t.TempDir(), "watch.jsonl")
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

func TestFilesOfOtherClustersChangeNoObituary(t *testing.T) {
	files := evidenceOf(t, "watch-*")
	alone := map[string]rules.Obituary{}
	for _, file := range files {
		for _, o := range reportOf(t, file).Disruptions {
			alone[o.TraceID] = o
		}
	}
	for range 2 {
		together := reportOf(t, files...).Disruptions
		require.Len(t, together, len(alone))
		for _, o := range together {
			assert.Equal(t, alone[o.TraceID], o, o.Name())
		}
		slices.Reverse(files)
	}
}

func TestRecordingsThatWereJoinedWithCatReadAsTheyDoApart(t *testing.T) {
	files := evidenceOf(t, "watch-*")
	var joined []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		joined = append(joined, content...)
	}
	path := filepath.Join(t.TempDir(), "all.jsonl.gz")
	require.NoError(t, os.WriteFile(path, joined, 0o600))

	apart, together := reportOf(t, files...).Disruptions, reportOf(t, path).Disruptions
	require.Len(t, together, len(apart))
	for i, o := range together {
		assert.Equal(t, apart[i].Impact, o.Impact, o.Name())
		assert.Equal(t, apart[i].Steps, o.Steps, o.Name())
		assert.Equal(t, apart[i].Worst(), o.Worst(), o.Name())
	}
}

func TestADrainEndsWithTheEvidenceThatShowsIt(t *testing.T) {
	stuck := evidenceOf(t, "report-08-drain-stuck-on-pdb")
	want := reportOf(t, stuck...).Disruptions[0]
	for _, later := range []string{"watch-power-loss", "files-consolidation", "report-14-autoscaler-manual-and-lost"} {
		together := reportOf(t, append(evidenceOf(t, later), stuck...)...).Disruptions
		got := together[slices.IndexFunc(together, func(o rules.Obituary) bool { return o.Node == want.Node })]
		assert.Equal(t, want.Steps, got.Steps, later)
		assert.Equal(t, want.Findings, got.Findings, later)
	}
	assert.Contains(t, runAudit(t, append(evidenceOf(t, "watch-power-loss"), append(stuck, "--node", want.Node)...)...).stdout, "last seen at")
}

func TestTwoRecordingsOfOneClusterReadTheSameInEitherOrder(t *testing.T) {
	s := story.New().Pod("web", story.OwnedBy("ReplicaSet", "web")).At(time.Minute).Choose("Drifted").Delete().Evict("web")
	cut := len(s.Changes)
	s.At(70 * time.Second).Finish("web").Terminate().ShutDown().At(2 * time.Minute).Gone()
	first, second := recordingFile(t, s.Changes[:cut]), recordingFile(t, s.Changes[cut:])

	forward := reportOf(t, first, second).Disruptions
	require.Len(t, forward, 1)
	assert.Equal(t, lifecycle.OutcomeTerminated, forward[0].Outcome)
	assert.Equal(t, forward, reportOf(t, second, first).Disruptions)
}

// The recording is of a real kubelet that was frozen three times and then rebooted.
func TestAKubeletThatComesBackWithOldStampsWasDownOnlyMeanwhile(t *testing.T) {
	var downtimes []string
	for _, o := range reportOf(t, filepath.Join("testdata", "three-freezes.jsonl.gz")).Disruptions {
		for _, workload := range o.Impact {
			for _, down := range workload.Downtimes {
				if workload.Name == "single" {
					downtimes = append(downtimes, fmt.Sprint(down.End.Sub(down.Start).Round(time.Second)))
				}
			}
		}
	}
	assert.Equal(t, []string{"16s", "21s", "16s", "27s"}, downtimes)
}
