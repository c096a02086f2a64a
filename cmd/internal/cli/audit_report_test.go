package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/cli"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

var updateReports = flag.Bool("update-reports", false, "write the reports in testdata again; read the difference before committing it")

type audited struct {
	stdout, stderr string
	status         int
}

func runAudit(t *testing.T, args ...string) audited {
	t.Helper()
	var stdout, stderr strings.Builder
	status := cli.Main(t.Context(), append([]string{"nodeobit", "audit"}, args...), strings.NewReader(""), &stdout, &stderr)
	return audited{stdout.String(), stderr.String(), status}
}

// evidenceOf lists the inputs of the cases that match.
func evidenceOf(t *testing.T, cases ...string) (files []string) {
	t.Helper()
	for _, name := range cases {
		found, err := filepath.Glob(filepath.Join("..", "..", "..", "test", "testdata", "cases", name, "*"))
		require.NoError(t, err)
		require.NotEmpty(t, found, name)
		files = append(files, found...)
	}
	return slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "expect.json" })
}

type jsonReport struct {
	Disruptions []rules.Obituary
	Births      []rules.Birth
	Patterns    pattern.Set
}

func reportOf(t *testing.T, args ...string) (r jsonReport) {
	t.Helper()
	result := runAudit(t, append(args, "-o", "json")...)
	require.Zero(t, result.status, result.stderr)
	require.NoError(t, json.Unmarshal([]byte(result.stdout), &r))
	return r
}

func TestReportsOfRealRecordings(t *testing.T) {
	for golden, args := range map[string][]string{
		"obituary.txt": append(evidenceOf(t, "watch-expiry-deadline"), "--cause", "expired"),
		"table.txt":    evidenceOf(t, "watch-expiry-deadline", "watch-power-loss", "watch-kubectl-drain"),
		"table.csv":    append(evidenceOf(t, "watch-power-loss"), "-o", "csv"),
	} {
		t.Run(golden, func(t *testing.T) {
			t.Parallel()
			result, path := runAudit(t, args...), filepath.Join("testdata", "reports", golden)
			require.Zero(t, result.status, result.stderr)
			if *updateReports {
				require.NoError(t, os.WriteFile(path, []byte(result.stdout), 0o600))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(want), result.stdout, "if this is meant, run the test with -update-reports")
		})
	}
}

func TestConsolidationLoopReadsAsOneChain(t *testing.T) {
	files := evidenceOf(t, "report-04-consolidation-loop")
	r := reportOf(t, files...)
	require.Len(t, r.Patterns.Chains, 1)
	var want []pattern.Member
	for _, o := range r.Disruptions {
		want = append(want, pattern.Member{Node: o.Node, TraceID: o.TraceID})
	}
	assert.Len(t, want, 3)
	assert.Equal(t, want, r.Patterns.Chains[0].Members)
	for _, more := range [][]string{{"-o", "text"}, {"-o", "table"}, {"-o", "html"}, {"--redact"}} {
		assert.Regexp(t, `3 nodes of pool \S+ replaced one another in 13m29s`, runAudit(t, append(more, files...)...).stdout, more)
	}
}

// With a filter, each obituary stays whole.
func TestATableReadsTheSameFromTrimmedObituaries(t *testing.T) {
	for _, kind := range []string{"watch-*", "harm-*", "trust-*", "report-*"} {
		files := evidenceOf(t, kind)
		trimmed, whole := runAudit(t, files...), runAudit(t, append(files, "--since", "2000-01-01T00:00:00Z")...)
		require.Contains(t, trimmed.stdout, "BEGAN (UTC)", kind)
		assert.Equal(t, whole.stdout, trimmed.stdout, kind)
	}
}

func TestFailOnSeesOnlyWhatTheFiltersKeep(t *testing.T) {
	args := append(evidenceOf(t, "watch-power-loss"), "--fail-on", "critical")
	assert.Equal(t, 1, runAudit(t, append(args, "--since", "1h", "--pod", "shop/checkout")...).status)
	assert.Zero(t, runAudit(t, append(args, "--cause", "drifted")...).status)
	assert.Equal(t, 2, runAudit(t, append(args, "--pool", "other")...).status)
	assert.Equal(t, 2, runAudit(t, append(args, "--cause", "typo")...).status)
}

var (
	wordOfInput = regexp.MustCompile(`[\pL\d](?:[\pL\d._@-]*[\pL\d])?`)
	// notAnID is a word with no digit, a short one, a part of a timestamp, or a duration.
	notAnID = regexp.MustCompile(`^(\D*|.{1,6}|\d{4}-\d\d-\d\d(T\d\d)?|\d\d\.\d+Z?|(\d+[hms])+)$`)
)

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range wordOfInput.FindAllString(text, -1) {
		words[word] = true
	}
	return words
}

func contentOf(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
		content, err = io.ReadAll(unzipped)
		require.NoError(t, err)
	}
	return string(content)
}

// secretsOf is every word of the raw input that looks like an ID, and the names that are plain words.
func secretsOf(t *testing.T, files []string, r jsonReport) map[string]bool {
	t.Helper()
	secrets := map[string]bool{"testdata": true}
	for _, file := range files {
		for word := range wordsOf(contentOf(t, file)) {
			secrets[word] = !notAnID.MatchString(word)
		}
	}
	for _, o := range r.Disruptions {
		names := []string{o.Node, o.Claim, o.Pool, o.Zone, o.TraceID}
		for _, p := range o.Pods {
			names = append(names, p.Name, p.Namespace, p.Owner, p.Budget)
		}
		for _, name := range names {
			secrets[name] = true
		}
	}
	for _, b := range r.Births {
		secrets[b.Node], secrets[b.Claim], secrets[b.TraceID] = true, true, true
		for _, p := range b.DaemonSetPods {
			secrets[p.Name], secrets[p.Owner] = true, true
		}
	}
	for _, o := range r.Disruptions {
		secrets[o.InstanceType], secrets[o.KubeletVersion] = false, false
	}
	// These are in every cluster, or are words of ours too. TestARedactedReportDoesNotDependOnTheNames tells those apart.
	for _, common := range []string{"default", "kube-system", "karpenter", "spot", "metrics"} {
		secrets[common] = false
	}
	return secrets
}

func TestNoNameSurvivesRedaction(t *testing.T) {
	var folders []string
	for _, file := range evidenceOf(t, "*") {
		folders = append(folders, filepath.Base(filepath.Dir(file)))
	}
	// What an empty page contains is our own script.
	emptyPage := runAudit(t, append(evidenceOf(t, "watch-power-loss"), "-o", "html", "--pool", "none")...).stdout
	ours := strings.Split(emptyPage, "\n")
	for _, name := range slices.Compact(folders) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := evidenceOf(t, name)
			original := reportOf(t, files...)
			secrets := secretsOf(t, files, original)
			secrets[name] = true
			for _, format := range []string{"text", "table", "json", "csv", "html", "otlp-json"} {
				result := runAudit(t, append([]string{"--redact", "--full", "-o", format}, files...)...)
				require.Zero(t, result.status, result.stderr)
				if format == "html" {
					lines := slices.DeleteFunc(strings.Split(result.stdout, "\n"), func(line string) bool {
						return slices.Contains(ours, line)
					})
					result.stdout = strings.Join(lines, "\n")
				}
				for word := range wordsOf(result.stdout + result.stderr) {
					assert.False(t, secrets[word], "%s is in -o %s", word, format)
				}
				if format == "json" {
					sameVerdicts(t, original, result.stdout)
				}
			}
		})
	}
}

// sameVerdicts checks that redaction took the names and nothing else.
func sameVerdicts(t *testing.T, original jsonReport, redactedJSON string) {
	t.Helper()
	var redacted jsonReport
	require.NoError(t, json.Unmarshal([]byte(redactedJSON), &redacted))
	require.Len(t, redacted.Disruptions, len(original.Disruptions))
	for i, o := range redacted.Disruptions {
		was := original.Disruptions[i]
		assert.Equal(t, []any{was.Cause, was.Outcome, was.Start, was.Symptoms, was.NotKnown},
			[]any{o.Cause, o.Outcome, o.Start, o.Symptoms, o.NotKnown})
		require.Len(t, o.Findings, len(was.Findings))
		for j, f := range o.Findings {
			assert.Equal(t, was.Findings[j].Rule, f.Rule)
			said := was.Findings[j].Message + " " + was.Findings[j].Next
			for _, impact := range was.Impact {
				if quoted := impact.Obstacle.Detail; quoted != "" {
					said = strings.ReplaceAll(said, quoted, "message")
				}
			}
			assert.Len(t, strings.Fields(f.Message+" "+f.Next), len(strings.Fields(said)))
			assert.NotRegexp(t, `\bname-\d`, f.Message+" "+f.Next, "a word of ours was taken for a name")
		}
	}
}

func TestAliasesDoNotDependOnTheFilters(t *testing.T) {
	args := append(evidenceOf(t, "watch-expiry-deadline"), "--redact")
	all, one := reportOf(t, args...), reportOf(t, append(args, "--node", "ip-10-0-140-242")...)
	assert.Equal(t, all.Disruptions[1:], one.Disruptions)
}

func TestAliasesDoNotDependOnTheFormat(t *testing.T) {
	const log = "testdata/three-in-one-command.log.gz"
	rows, _, _ := strings.Cut(runAudit(t, "--redact", log).stdout, "\n\n")
	require.Contains(t, rows, "node-4")
	assert.Contains(t, runAudit(t, "--redact", "-o", "table", log).stdout, rows)
}

func TestRedactionCoversWarningsAndErrors(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "acme corp")
	require.NoError(t, os.Mkdir(folder, 0o700))
	recording := contentOf(t, evidenceOf(t, "watch-power-loss")[0])
	require.NoError(t, os.WriteFile(filepath.Join(folder, "acme.jsonl"), []byte(recording+`{"acme": "is cut sh`+"\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "acme notes"), []byte("acme is a customer\n"), 0o600))
	for path, status := range map[string]int{folder: 0, filepath.Join(folder, "acme notes"): 2, filepath.Join(folder, "missing"): 2} {
		require.Contains(t, runAudit(t, path).stderr, "acme")
		result := runAudit(t, "--redact", path)
		assert.Equal(t, status, result.status)
		assert.Contains(t, result.stderr, "file-")
		assert.NotContains(t, result.stdout+result.stderr, "acme")
	}
}
