package record_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

func obituariesOf(t *testing.T, path string) (all []rules.Obituary) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	store, lines := tracker.New(lifecycle.DefaultOptions()), bufio.NewScanner(unzipped)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		if change, err := recording.Decode(lines.Bytes()); err == nil {
			story.Feed(store, change)
		}
	}
	for _, d := range store.Disruptions(store.Now()) {
		all = append(all, rules.Judge(d, rules.DefaultSettings()))
	}
	return all
}

// stored passes the record through JSON, as the API server does.
func stored(t *testing.T, o *rules.Obituary) *v1alpha1.NodeDisruption {
	r, err := record.New(o, v1alpha1.Open)
	require.NoError(t, err)
	text, err := json.Marshal(r)
	require.NoError(t, err)
	var back v1alpha1.NodeDisruption
	require.NoError(t, json.Unmarshal(text, &back))
	return &back
}

func spansOf(t *testing.T, o *rules.Obituary) string {
	var text bytes.Buffer
	require.NoError(t, tracing.WriteJSON(&text, tracing.Early(o), tracing.Whole(o, nil)))
	return text.String()
}

func TestStoringChangesNoSpan(t *testing.T) {
	paths, err := filepath.Glob("../../test/testdata/cases/*/watch.jsonl.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for _, o := range obituariesOf(t, path) {
			r := stored(t, &o)
			back, err := record.Read(r)
			require.NoError(t, err)
			assert.Equal(t, spansOf(t, &o), spansOf(t, back), path)
			assert.True(t, record.IsIntact(r, back), path)
		}
	}
}

func TestAHugeObituaryIsStoredWholeAndCutDownForTheLog(t *testing.T) {
	told := story.New().Pod("asked-after", story.OwnedBy("StatefulSet", "db"))
	for i := range 600 {
		told.Pod(fmt.Sprint("a-", i))
	}
	told.At(time.Minute).Choose("Underutilized").Delete().At(2 * time.Minute).ShutDown()
	for i := range 600 {
		told.Evict(fmt.Sprint("a-", i)).Reject(fmt.Sprint("rejected-", i), story.OwnedBy("DaemonSet", "cni"))
	}
	whole := rules.Judge(told.At(time.Hour).Disruptions()[0], rules.DefaultSettings())
	before, err := json.Marshal(whole)
	require.NoError(t, err)

	back, err := record.Read(stored(t, &whole))
	require.NoError(t, err)
	assert.Len(t, back.Pods, 1201, "a record has room for them all")

	o, text, err := record.Fit(&whole, record.MaxLogged)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(text), record.MaxLogged)
	assert.Len(t, o.Findings, len(whole.Findings))
	assert.False(t, slices.ContainsFunc(o.Pods, func(p lifecycle.Pod) bool { return p.Rejected }), "workloads come first")
	assert.Contains(t, o.NotKnown[len(o.NotKnown)-1].Question, fmt.Sprintf("keeps %d of 1201 pods", len(o.Pods)))
	after, err := json.Marshal(whole)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(before, after), "the ledger's obituary is left as it was")
}

func TestARecordThatCannotBeReadSaysWhy(t *testing.T) {
	o := rules.Judge(story.New().Choose("Drifted").Disruptions()[0], rules.DefaultSettings())
	zipped := func(text []byte) []byte {
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		_, err := zipper.Write(text)
		require.NoError(t, err)
		require.NoError(t, zipper.Close())
		return packed.Bytes()
	}
	for want, edit := range map[string]func(*v1alpha1.NodeDisruption){
		"missing or damaged":        func(r *v1alpha1.NodeDisruption) { r.Obituary = v1alpha1.Obituary{} },
		"is damaged":                func(r *v1alpha1.NodeDisruption) { r.Obituary.Data[len(r.Obituary.Data)/2]++ },
		"not known to this release": func(r *v1alpha1.NodeDisruption) { r.Obituary.Encoding = "cbor" },
		"another trace":             func(r *v1alpha1.NodeDisruption) { r.Name = "copy" },
		"lacks a trace ID":          func(r *v1alpha1.NodeDisruption) { r.Obituary.Data = zipped([]byte("{}")) },
		"is over":                   func(r *v1alpha1.NodeDisruption) { r.Obituary.Data = zipped(make([]byte, 17<<20)) },
	} {
		r := stored(t, &o)
		edit(r)
		_, err := record.Read(r)
		assert.ErrorContains(t, err, want)
	}
}

func TestARecordHasTheJSONThatAuditWritesAndNeverAnOutline(t *testing.T) {
	recordings, err := filepath.Glob("../../test/testdata/cases/harm-*/watch.jsonl.gz")
	require.NoError(t, err)
	require.NotEmpty(t, recordings)
	for _, path := range recordings {
		for _, o := range obituariesOf(t, path) {
			o.Cluster = "<\xff\u2028>"
			want, err := json.Marshal(&o)
			require.NoError(t, err)
			_, got, err := record.Fit(&o, record.MaxSize)
			require.NoError(t, err)
			assert.JSONEq(t, string(want), string(got), path)
			_, err = record.New(o.Outline(), v1alpha1.Open)
			assert.ErrorContains(t, err, "outline")
		}
	}
}
