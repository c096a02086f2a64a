package evidence_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

const cases = "../../test/testdata/cases"

// judged are the rules that the cases have an opinion on.
var judged = []rules.Name{rules.NodeLost, rules.ShutdownBeforeDrain, rules.GracePeriodCut, rules.ForcedEviction, rules.DrainStalled,
	rules.VolumeDetachStalled, rules.TerminationStalled, rules.DaemonSetCycling, rules.LeaseLeaked, rules.ShortLivedNode}

type audit struct {
	evidence.Reader
	store      *tracker.Tracker
	obituaries []rules.Obituary
	skipped    []evidence.Skipped
	notes      []string
	sketches   []lifecycle.Disruption
}

func newAudit() *audit {
	a := &audit{store: tracker.New(lifecycle.DefaultOptions())}
	a.Translator, a.Observe = kube.Translator{Disruptors: disruptor.BuiltIn()}, a.store.Observe
	a.Sketch = func(d lifecycle.Disruption) { a.sketches = append(a.sketches, d) }
	a.Today = time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	return a
}

func (a *audit) of(t testing.TB, files ...string) *audit {
	t.Helper()
	for i, content := range files {
		skipped, err := a.Read(fmt.Sprint("file", i), strings.NewReader(content))
		require.NoError(t, err)
		a.skipped = append(a.skipped, skipped...)
	}
	return a.judge()
}

func (a *audit) judge() *audit {
	notes, skipped := a.Finish()
	a.notes, a.skipped = notes, append(a.skipped, skipped...)
	for _, d := range a.store.Disruptions(a.store.Now()) {
		a.obituaries = append(a.obituaries, rules.Judge(d, rules.DefaultSettings()))
	}
	return a
}

func findingsOf(o *rules.Obituary) []string {
	var names []string
	for _, f := range o.Findings {
		if slices.Contains(judged, f.Rule) {
			names = append(names, string(f.Rule))
		}
	}
	slices.Sort(names)
	return names
}

// verdicts is "node cause outcome finding..." for each disruption, with "!" after a cause that was not planned.
func (a *audit) verdicts() []string {
	var all []string
	for _, o := range a.obituaries {
		cause := string(o.Cause) + map[bool]string{false: "!"}[o.Planned]
		all = append(all, strings.Join(append([]string{o.Name(), cause, string(o.Outcome)}, findingsOf(&o)...), " "))
	}
	return all
}

// stories adds the IDs and the times to the verdicts.
func (a *audit) stories() []string {
	all := a.verdicts()
	for i, o := range a.obituaries {
		all[i] += fmt.Sprint(" ", o.Claim, " ", o.TraceID, " ", o.Start.UnixMilli(), " ", o.End.UnixMilli(), " ", len(o.Pods))
		for _, s := range o.Steps {
			all[i] += fmt.Sprint(" ", s.Name, "@", s.Start.UnixMilli())
		}
	}
	return all
}

func sample(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(cases, path))
	require.NoError(t, err)
	if strings.HasSuffix(path, ".gz") {
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		require.NoError(t, err)
		content, err = io.ReadAll(unzipped)
		require.NoError(t, err)
	}
	return string(content)
}

func zipped(content string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

// expectation is one disruption of a case's expect.json. What it leaves out is not compared.
type expectation struct {
	Node, Cause, Outcome         string
	Planned, Serious, Suppressed *bool
	Findings, May, Mentions      []string
	// Spared are workloads that had no outage.
	Spared []string
}

func (want *expectation) check(t *testing.T, got *rules.Obituary) {
	t.Helper()
	assert.Equal(t, cmp.Or(want.Cause, string(got.Cause)), string(got.Cause))
	assert.Equal(t, cmp.Or(want.Outcome, string(got.Outcome)), string(got.Outcome))
	compare := func(name string, want *bool, got bool) {
		if want != nil {
			assert.Equal(t, *want, got, name)
		}
	}
	compare("planned", want.Planned, got.Planned)
	compare("serious", want.Serious, got.Worst().AtLeast(rules.Warning))
	compare("suppressed", want.Suppressed, !got.Symptoms.From.IsZero())
	assert.ElementsMatch(t, want.Findings, slices.DeleteFunc(findingsOf(got),
		func(rule string) bool { return slices.Contains(want.May, rule) }))
	for _, name := range want.Mentions {
		assert.True(t, slices.ContainsFunc(got.Findings, func(f rules.Finding) bool { return strings.Contains(f.Message, name) }), name)
	}
	for _, f := range got.Findings {
		for _, object := range f.Objects {
			assert.False(t, f.Rule == rules.WorkloadOutage && slices.Contains(want.Spared, object.Namespace+"/"+object.Name), f.Message)
		}
	}
}

func TestCases(t *testing.T) {
	folders, err := os.ReadDir(cases)
	require.NoError(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			var expect struct {
				Disruptions []expectation
			}
			require.NoError(t, json.Unmarshal([]byte(sample(t, folder.Name()+"/expect.json")), &expect))
			entries, err := os.ReadDir(filepath.Join(cases, folder.Name()))
			require.NoError(t, err)
			var files []string
			for _, entry := range entries {
				if entry.Name() != "expect.json" {
					files = append(files, sample(t, folder.Name()+"/"+entry.Name()))
				}
			}
			a := newAudit().of(t, files...)
			require.Len(t, a.obituaries, len(expect.Disruptions))
			for _, want := range expect.Disruptions {
				i := slices.IndexFunc(a.obituaries, func(o rules.Obituary) bool { return o.Name() == want.Node })
				require.GreaterOrEqual(t, i, 0, want.Node)
				want.check(t, &a.obituaries[i])
			}

			if len(files) > 1 {
				slices.Reverse(files)
				assert.Equal(t, a.stories(), newAudit().of(t, slices.Concat(files, files)...).stories(), "in the other order, and twice")
				assert.Equal(t, a.stories(), newAudit().of(t, strings.Join(files, "\nAnd then:\n")).stories(), "as one paste")
			}
		})
	}
}

func TestEvidenceIsCitedByFileAndLine(t *testing.T) {
	for _, path := range []string{"report-06-spot-shutdown-before-drain/events.json", "report-08-drain-stuck-on-pdb/events.yaml",
		"report-04-consolidation-loop/karpenter.log"} {
		content := sample(t, path)
		lines := strings.Split(content, "\n")
		drain := newAudit().of(t, content).obituaries[0].Facts.First(lifecycle.Draining).Source
		assert.Equal(t, "file0", drain.File)
		assert.Regexp(t, `^\s*{$|^- apiVersion|tainted node`, lines[drain.Line-1], path)
		assert.Regexp(t, `FailedDraining|tainted node`, strings.Join(lines[drain.Line-1:min(len(lines), drain.Line+22)], "\n"), path)
	}
}

func TestReadsDoNotDependOnHowTheBytesArrive(t *testing.T) {
	content := strings.Repeat("\x1b[32m"+sample(t, "files-consolidation/events.json.gz"), 2)
	a := newAudit()
	_, err := a.Read("file0", iotest.OneByteReader(strings.NewReader(content)))
	require.NoError(t, err)
	assert.Equal(t, newAudit().of(t, content).stories(), a.judge().stories())
}
