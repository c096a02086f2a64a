package cli_test

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	teamsTrace = "edf30ce52693f1611673f724c568e542"
	teamsEvent = `{"kind":"Event","involvedObject":{"kind":"Deployment","namespace":"shop","name":"web"},"reason":"NodeDisrupted",` +
		`"message":"Node node-a (pool apps) is disrupted: empty, planned. Trace ` + teamsTrace + `",` +
		`"lastTimestamp":"2025-03-11T16:20:07Z"}` + "\n"
	stepLine = `{"time":"2025-03-11T16:20:09Z","level":"INFO","msg":"step began","controller":"drain","node":"node-a","step":"drain",` +
		`"traceID":"` + teamsTrace + `"}` + "\n"
	idleLine = `{"level":"INFO","time":"2025-03-11T16:20:00Z","logger":"controller","message":"starting"}` + "\n"
)

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "evidence")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAgesAreNeverWrittenAsDates(t *testing.T) {
	ages := evidenceOf(t, "paste-ages-table")
	for _, format := range []string{"text", "table", "csv", "workloads"} {
		result := runAudit(t, append(ages, "-o", format)...)
		require.Zero(t, result.status, result.stderr)
		assert.NotRegexp(t, `\d{4}-\d\d-\d\d`, result.stdout, format)
		assert.Contains(t, result.stderr, "times are relative")
	}
	assert.Contains(t, runAudit(t, append(ages, "-o", "table")...).stdout, "3m10s ago")
	assert.True(t, reportOf(t, ages...).Disruptions[0].RelativeTimes)
}

func TestOurOwnEventsAndLinesStandInForAnObituary(t *testing.T) {
	path := fileWith(t, teamsEvent+stepLine+teamsEvent)
	found := reportOf(t, path).Disruptions
	require.Len(t, found, 1)
	assert.Equal(t, []any{"node-a", "apps", lifecycle.CauseEmpty, true, teamsTrace, lifecycle.StepDrain},
		[]any{found[0].Node, found[0].Pool, found[0].Cause, found[0].Planned, found[0].TraceID, found[0].Steps[0].Name})
	assert.NotEmpty(t, found[0].NotKnown)
	for format := range strings.SplitSeq(report.FormatNames(), ", ") {
		result := runAudit(t, path, "--redact", "-o", format)
		require.Zero(t, result.status, result.stderr)
		assert.NotContains(t, result.stdout, "node-a", format)
	}

	found = reportOf(t, path, fileWith(t, decisionLine)).Disruptions
	require.Len(t, found, 1)
	assert.NotEmpty(t, found[0].Facts, "evidence replaces it")

	gone := fileWith(t, strings.Replace(idleLine, `"starting"`, `"deleted node","Node":{"name":"node-a"}`, 1))
	assert.Len(t, reportOf(t, path, gone).Disruptions, 1, "also if it trails the node's end")
	aged := fileWith(t, "5m  Normal  NodeDisrupted  deployment/web  Node node-a is disrupted: empty, planned. Trace "+teamsTrace+"\n")
	assert.Len(t, reportOf(t, aged, gone).Disruptions, 1, "or has no date")

	found = reportOf(t, fileWith(t, `{"kind":"WorkloadDisruption","metadata":{"name":"a"},"node":"node-a","cause":"repair",`+
		`"start":"2025-03-11T16:20:07Z","traceID":"`+teamsTrace+`"}`)).Disruptions
	require.Len(t, found, 1)
	assert.Equal(t, lifecycle.CauseRepair, found[0].Cause)
}

func TestAReportSaysFirstWhatItMayHaveMissed(t *testing.T) {
	wrapped := fileWith(t, idleLine+strings.Replace(decisionLine, "controller", "contr\noller", 1))
	for _, format := range []string{"text", "table"} {
		assert.Regexp(t, "^This report may miss a disruption", runAudit(t, wrapped, "-o", format).stdout)
	}
	assert.Contains(t, runAudit(t, wrapped, "-o", "json").stdout, `"caution": "This report may miss`)
	assert.Contains(t, runAudit(t, wrapped, "-o", "html").stdout, `"headline":"This report may miss`)

	pods := fileWith(t, `{"kind":"Pod","metadata":{"name":"a","namespace":"b"},"spec":{"nodeName":"c"}}`)
	assert.Regexp(t, "^This evidence cannot show", runAudit(t, pods).stdout)
	assert.Contains(t, runAudit(t, pods, "-o", "json", "--redact").stdout, "kubectl get events -A -o json")
	assert.Regexp(t, "^No node was disrupted", runAudit(t, fileWith(t, idleLine)).stdout)
}

func TestTheNamesInAnArchiveAreRedacted(t *testing.T) {
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	for name, content := range map[string]string{"payments/log": decisionLine + "and so on\n", "ledger/cut": `{"items":[{`} {
		member, err := w.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(member, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	path := fileWith(t, packed.String())
	assert.Contains(t, runAudit(t, path).stderr, "evidence/payments/log: skipped 1")
	result := runAudit(t, path, "--redact", "-o", "json")
	require.Zero(t, result.status, result.stderr)
	assert.NotRegexp(t, "payments|ledger", result.stdout+result.stderr)
}
