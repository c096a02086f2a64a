package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/cli"
)

// folderOf takes each file's name and then its content.
func folderOf(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return folder
}

func skippedIn(t *testing.T, report string) string {
	t.Helper()
	var r struct{ Skipped []string }
	require.NoError(t, json.Unmarshal([]byte(report), &r))
	return strings.Join(r.Skipped, "\n")
}

// calmDump has a node of the pool calm with one pod, which either may or may not be disrupted.
func calmDump(version string, annotated bool) string {
	return fmt.Sprintf(`{"items":[
{"kind":"Node","metadata":{"name":"calm-1","creationTimestamp":"2025-03-11T16:00:00Z","finalizers":["karpenter.sh/termination"],
 "labels":{"karpenter.sh/nodepool":"calm"}}},
{"kind":"NodePool","metadata":{"name":"unused"}},
{"kind":"Pod","metadata":{"name":"web-0","namespace":"calm","resourceVersion":%q,"creationTimestamp":"2025-03-11T16:00:00Z",
 "annotations":{"karpenter.sh/do-not-disrupt":"%t"},"ownerReferences":[{"kind":"StatefulSet","name":"web","controller":true}]},
 "spec":{"nodeName":"calm-1"},"status":{"phase":"Running"}}]}`+"\n", version, annotated)
}

func TestAGateFailsOnEvidenceThatIsCutOff(t *testing.T) {
	whole := calmDump("1", false)
	for _, command := range []string{"audit", "check"} {
		for _, cut := range []string{whole[:len(whole)-3], "\x1f\x8b\x08", "apiVersion: v1\nitems:\n"} {
			folder := folderOf(t, "cut", cut)
			exit, stdout, stderr := onInput(t, whole, command, "-o", "json", "--fail-on", "critical", folder)
			assert.Equal(t, 2, exit, cut)
			assert.Regexp(t, `gives no verdict, because:\n.*cut off`, stderr)
			assert.Contains(t, skippedIn(t, stdout), "cut off")

			exit, _, stderr = onInput(t, whole, command, folder)
			assert.Zero(t, exit, stderr)
		}
		exit, _, stderr := onInput(t, whole, command, "--fail-on", "critical", folderOf(t, "notes.md", "Call Sam\n"))
		assert.Zero(t, exit, stderr)
	}
}

func TestAGateFailsOnAFilterThatNamesNothing(t *testing.T) {
	evidence := calmDump("1", false) + decisionLine
	for _, filter := range []string{"--pool=calm", "--pool=unused", "--pool=c*", "--node=calm-1", "--node=node-a", "--pod=calm/web",
		"--pod=web-0", "--cause=drifted", "--finding=node-lost"} {
		exit, _, stderr := onInput(t, evidence, "audit", "--fail-on", "critical", filter)
		assert.Zero(t, exit, stderr)
	}
	for _, filter := range []string{"--pool=clam", "--pool=calm,clam", "--node=calm-2", "--pod=shop/web", "--pod=wbe*"} {
		exit, _, stderr := onInput(t, evidence, "audit", "--fail-on", "critical", filter)
		assert.Equal(t, 2, exit, filter)
		assert.Regexp(t, `names no .* in the evidence`, stderr)
	}
}

func TestFileNamesDoNotSettleDumpsThatDisagree(t *testing.T) {
	check := func(command, a, b string) (exit int, stdout string) {
		exit, stdout, _ = onInput(t, "", command, "-o", "json", "--fail-on", "warning", folderOf(t, "a.json", a, "b.json", b))
		return exit, stdout
	}
	for _, annotated := range []bool{true, false} {
		older, newer := calmDump("9", !annotated), calmDump("10", annotated)
		for _, files := range [][2]string{{older, newer}, {newer, older}} {
			_, stdout := check("check", files[0], files[1])
			assert.Equal(t, annotated, strings.Contains(stdout, `"do-not-disrupt"`))
			assert.NotContains(t, skippedIn(t, stdout), "differs")
		}
		for _, command := range []string{"audit", "check"} {
			exit, stdout := check(command, calmDump("", annotated), calmDump("", !annotated))
			assert.Equal(t, 2, exit)
			assert.Contains(t, skippedIn(t, stdout), "a Pod that differs")
		}
	}
}

func TestAStrayFileDoesNotMoveSince(t *testing.T) {
	for _, year := range []string{"2025", "2137"} {
		stray := strings.NewReplacer("2025-03", year+"-09", "disrupting node(s)", "starting").Replace(decisionLine)
		log := decisionLine + strings.ReplaceAll(decisionLine, `"disrupting node(s)"`, `"deleted node","Node":{"name":"node-a"}`)
		assert.Len(t, reportOf(t, "--since", "1h", folderOf(t, "log", log, "stray", stray)).Disruptions, 1, year)
	}
}

func TestFoldersLoseNothingInSilence(t *testing.T) {
	root := folderOf(t, "incident/karpenter.log", decisionLine, "incident/.hidden", "a", "secretnode/kubelet.log",
		shutdownLine+"and so on\n")
	incident := filepath.Join(root, "incident")
	for link, target := range map[string]string{"private": "../secretnode", "same": "private", "loop": ".",
		"up": "..", "null": os.DevNull} {
		require.NoError(t, os.Symlink(target, filepath.Join(incident, link)))
	}
	args := []string{"-o", "json", "--log-zone", "+05:30", "--fail-on", "critical", incident}
	result := runAudit(t, args...)
	require.Zero(t, result.status, result.stderr)
	assert.Contains(t, result.stdout, "2025-03-11T16:20:30Z", "from the linked folder")
	for _, want := range []string{"loop: skipped: it links", "up: skipped: it links", "null: skipped: it is a pipe",
		"1 hidden", "and so on"} {
		assert.Equal(t, 1, strings.Count(skippedIn(t, result.stdout), want), want)
	}

	require.NoError(t, os.Symlink("absent", filepath.Join(incident, "dangling")))
	result = runAudit(t, append(args, "--redact", "--pool", "private")...)
	assert.Equal(t, 2, result.status)
	assert.Contains(t, skippedIn(t, result.stdout), "it cannot be read")
	assert.NotRegexp(t, "incident|private|secretnode|dangling|and so on", result.stdout+result.stderr)
}

// stuck is a pipe whose other end does nothing. It interrupts the command that waits for it.
type stuck struct {
	interrupt func()
	released  <-chan struct{}
}

func (s stuck) Read(p []byte) (int, error) { return s.Write(p) }

func (s stuck) Write([]byte) (int, error) {
	s.interrupt()
	<-s.released
	return 0, io.ErrClosedPipe
}

func TestAnInterruptEndsEveryStage(t *testing.T) {
	for _, command := range []string{"audit", "check"} {
		for _, path := range []string{"-", folderOf(t, "dump", calmDump("1", false))} {
			ctx, interrupt := context.WithCancel(t.Context())
			pipe := stuck{interrupt, t.Context().Done()}
			var stderr strings.Builder
			assert.Equal(t, 2, cli.Main(ctx, []string{"nodeobit", command, path}, pipe, pipe, &stderr))
			assert.Contains(t, stderr.String(), "interrupted")
		}
	}
}
