package evidence_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/evidence"
)

func TestNothingUsable(t *testing.T) {
	for content, want := range map[string]string{
		"":                           "has no entries",
		`{"items":[],"kind":"List"}`: "has no entries",
		"time,reason,message\n2025-03-11T16:20:07Z,Pulled,\n": "a table's row that has neither",
		"Dear diary\n":                                           `first at line 1 ("Dear diary")`,
		"PK\x03\x04\x00\x00\x08\x00":                             "a zip file that is cut off",
		"\xfd7zXZ\x00\x00\x04\xe6\x00":                           "not text",
		"{\x00\"\x00a\x00":                                       "save text as UTF-8",
		"\x1f\x8b\x08":                                           "gzip header",
		`{"name":"package"}`:                                     "no log line or API object",
		"kind: Service\nmetadata:\n  name: a\n":                  "kind \"Service\"",
		"conditions:\n- type: Drained\n  status: Unknown\n":      "without its kind or name",
		"disrupting via drift delete, terminating 1 nodes n/a/b": "no date and time",

		"I0101 00:00:00.000000 1 leaderelection.go:1] a controller's line\n": "a program whose log is not read",

		strings.Repeat(`{"a":`, 500):                                  "nested more than 200 deep",
		strings.Repeat(`{"log":`, 20) + "1" + strings.Repeat("}", 20): "more than 8 wrappers",

		"NAME   STATUS     ROLES    AGE   VERSION\nn      NotReady   <none>   5d    v1.33.0\n": "kubectl get events -A -o json",
		"Name:  web\nNamespace:  shop\nSelector:  app=web\nEvents:  <none>\n":                  "a description of no Node",
	} {
		_, err := newAudit().Read("notes.txt", strings.NewReader(content))
		require.ErrorIs(t, err, evidence.ErrNothingUsable, content)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsSkippedIsCountedAndNothingElseIsLost(t *testing.T) {
	recorded := sample(t, "watch-power-loss/watch.jsonl.gz")
	want := newAudit().of(t, recorded).verdicts()
	odd := `{"observedAt":"2026-01-01T00:00:00Z","type":"ADDED","object":{"kind":`
	a := newAudit().of(t, odd+`"Secret"}}`+"\n"+odd+`"Event"}}`+"\n"+odd+`"Secret"}}`+"\n"+odd+"\n"+recorded[:len(recorded)-40])
	assert.Equal(t, want, a.verdicts())
	assert.Equal(t, []evidence.Skipped{
		{File: "file0", Reason: `an object of kind "Secret"`, Count: 2, FirstLine: 1},
		{File: "file0", Reason: "an Event that names no object", Count: 1, FirstLine: 2},
		{File: "file0", Lost: true, Reason: "JSON that is cut off or broken", Count: 2, FirstLine: 4, Sample: `{"observedAt":…`},
	}, a.skipped)

	packed := zipped(recorded)
	a = newAudit().of(t, packed[:len(packed)-100])
	assert.Equal(t, want, a.verdicts())
	assert.Contains(t, a.skipped[len(a.skipped)-1].Reason, "gzip file that is cut off")
}

func TestACutOffListGivesItsWholeItems(t *testing.T) {
	for _, path := range []string{"report-09-volume-still-attached/events.json", "report-08-drain-stuck-on-pdb/events.yaml"} {
		content := sample(t, path)
		assert.Equal(t, newAudit().of(t, content).verdicts(), newAudit().of(t, content[:len(content)*2/3]).verdicts(), path)
	}
}

func TestNoSecretIsShown(t *testing.T) {
	for _, line := range []string{
		"export DB_URL=hunter", "  value: hunter", `{"data":{"a":"hunter"}}`, `{"env":"hunter`, "the password is hunter",
		"Authorization Bearer hunter",
		"hunter2", "AKIAhunterEXAMPLE", "postgres://bob:hunter@db", "mysql -p hunter", "kind: Pod\nspec: [hunter\n", "c2VjcmV0hunter==",
	} {
		_, err := newAudit().Read("file", strings.NewReader(line))
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter")
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte(e), max(1, len(p)/len(e)))), nil
}

func TestLimits(t *testing.T) {
	_, err := newAudit().Read("file", endless("a"))
	require.ErrorContains(t, err, "line 1: a line or entry of more than 64 MiB")

	var member bytes.Buffer
	w, _ := gzip.NewWriterLevel(&member, gzip.BestCompression)
	_, _ = io.WriteString(w, strings.Repeat(strings.Repeat(" ", 99_999)+"\n", 40))
	require.NoError(t, w.Close())
	_, err = newAudit().Read("file", bytes.NewReader(bytes.Repeat(member.Bytes(), 1000)))
	require.ErrorContains(t, err, "more than 500 times its size")
}
