package archive_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// The files were written by that release, which was stopped in mid-drain with a trace unsent. They are never changed.
func TestAnUpgradeFromWhatEachReleaseLeft(t *testing.T) {
	for _, dir := range inTestData(t, "released/v*/upgrade") {
		for request := range int64(8) {
			name := fmt.Sprint(filepath.Base(filepath.Dir(dir)), ", killed in request ", request+1)
			simulate(t, name, func(t *testing.T, c *cluster) { upgrade(t, c, dir, request+1) })
		}
	}
}

func upgrade(t *testing.T, c *cluster, dir string, lastRequest int64) {
	_, until := c.replay(dir)
	c.collector.load(contentOf(t, dir, "spans.jsonl"))
	sentBefore := len(c.collector.trace(""))
	require.Positive(t, sentBefore)
	var left []*nodeDisruption
	require.NoError(t, json.Unmarshal(contentOf(t, dir, "records.json"), &left))
	var stopped time.Time
	var states []v1alpha1.State
	for _, r := range left {
		o, err := record.Read(r)
		require.NoError(t, err)
		stopped, states = lifecycle.Latest(stopped, o.AsOf), append(states, record.StateOf(r))
	}
	require.ElementsMatch(t, []v1alpha1.State{v1alpha1.Open, v1alpha1.Unsent}, states)
	time.Sleep(time.Until(stopped))
	for _, r := range left {
		_, err := c.api.apply(watch.Added, r)
		require.NoError(t, err)
	}

	p := c.start()
	p.lastRequest.Store(lastRequest)
	p.liveUntil(until.Add(overAt))
	c.start()
	time.Sleep(overAt)
	require.Len(t, c.api.all(), len(left))
	for _, before := range left {
		after := c.api.named(before.Name)
		assert.Equal(t, lifecycle.OutcomeTerminated, c.assertWhole(after).Outcome)
		assert.Equal(t, before.Summary.Cause, after.Summary.Cause)
		if record.StateOf(before) == v1alpha1.Unsent {
			assert.Equal(t, before.Obituary, after.Obituary)
		}
	}
	for _, span := range c.collector.trace("")[:sentBefore] {
		assert.Equal(t, 1, span.times, span.GetName())
	}
}

// load takes lines of OTLP/JSON, whose IDs are in hex where protojson expects base64.
func (c *collector) load(lines []byte) {
	for line := range bytes.Lines(lines) {
		var data tracepb.TracesData
		require.NoError(c.t, protojson.Unmarshal(line, &data))
		for _, r := range data.GetResourceSpans() {
			for _, scope := range r.GetScopeSpans() {
				for _, s := range scope.GetSpans() {
					for _, id := range []*[]byte{&s.TraceId, &s.SpanId, &s.ParentSpanId} {
						var err error
						*id, err = hex.DecodeString(base64.StdEncoding.EncodeToString(*id))
						require.NoError(c.t, err)
					}
				}
			}
		}
		require.NoError(c.t, c.UploadTraces(c.t.Context(), data.GetResourceSpans()))
	}
}
