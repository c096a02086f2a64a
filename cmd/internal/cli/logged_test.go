package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func auditOfText(t *testing.T, texts ...string) (obituaries []json.RawMessage, stderr string) {
	dir := t.TempDir()
	for i, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(text), 0o600))
	}
	stdout, stderr, _ := invoked(t, "nodeobit", "audit", "-o", "json", dir)
	var report struct{ Disruptions []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
	return report.Disruptions, stderr
}

func TestAuditReadsBackWhatRunLogged(t *testing.T) {
	told := story.New()
	for i := range 60 {
		told.Pod(fmt.Sprint("web-", i))
	}
	told.Choose("Drifted").Delete().At(time.Minute).Terminate().At(2 * time.Minute).Gone().At(time.Hour)
	o := rules.Judge(told.Disruptions()[0], rules.DefaultSettings())
	o.Cluster = "staging"
	want, err := json.Marshal(o)
	require.NoError(t, err)

	var log, recorded bytes.Buffer
	slog.New(slog.NewJSONHandler(&log, nil)).Info(record.LogMessage, "cluster", o.Cluster, record.LogKey, json.RawMessage(want))
	line := strings.TrimSpace(log.String())
	quoted, err := json.Marshal(line)
	require.NoError(t, err)
	var pieces string
	for piece := range slices.Chunk([]byte(line), 16<<10) {
		tag := map[bool]string{true: "P", false: "F"}[len(piece) == 16<<10]
		pieces += "2026-03-01T13:00:00.000000001Z stderr " + tag + " " + string(piece) + "\n"
	}
	require.Contains(t, pieces, " stderr P ")
	r, err := record.New(&o, v1alpha1.Done)
	require.NoError(t, err)
	r.APIVersion, r.Kind = v1alpha1.GroupVersion.String(), "NodeDisruption"
	dump, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{r}})
	require.NoError(t, err)
	for _, c := range told.Changes {
		require.NoError(t, recording.Write(&recorded, story.Translator, c))
	}

	for name, texts := range map[string][]string{
		"plain, and twice": {line + "\n" +
			`{"level":"INFO","msg":"step began","controller":"drain","step":"drain","traceID":"1"}` + "\n" + line},
		"kubectl logs --prefix": {"[pod/nodeobit-1/nodeobit] 2026-03-01T13:00:00Z " + line},
		"containerd's pieces":   {pieces},
		"Fluent Bit":            {`{"log":` + string(quoted) + `,"stream":"stderr"}`},
		"Cloud Logging":         {`[{"jsonPayload":` + line + `,"timestamp":"2026-03-01T13:00:00Z"}]`},
		"CloudWatch's CSV":      {"@timestamp,@message\n2026-03-01 13:00:00.000,\"" + strings.ReplaceAll(line, `"`, `""`) + "\"\n"},
		"kubectl get -o yaml":   {string(dump)},
		"beside its evidence":   {line, recorded.String()},
	} {
		t.Run(name, func(t *testing.T) {
			found, stderr := auditOfText(t, texts...)
			assert.Empty(t, stderr)
			require.Len(t, found, 1)
			assert.JSONEq(t, string(want), string(found[0]))
		})
	}

	found, stderr := auditOfText(t, line+"\n"+`{"msg":"disruption closed","obituary":{"node":"node-2"}}`)
	assert.Len(t, found, 1)
	assert.Contains(t, stderr, "an obituary that is cut off or damaged")
}
