package archive_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/prototext"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/tracing"
)

func inTestData(t *testing.T, pattern string) []string {
	found, err := filepath.Glob(filepath.Join("..", "..", "..", "test", "testdata", pattern))
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return found
}

func contentOf(t *testing.T, dir, name string) []byte {
	content, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return content
}

// replay has the cluster do what the folder's recording shows, and returns when that begins and ends.
func (c *cluster) replay(dir string) (from, until time.Time) {
	unzipped, err := gzip.NewReader(bytes.NewReader(contentOf(c.t, dir, "watch.jsonl.gz")))
	require.NoError(c.t, err)
	text, err := io.ReadAll(unzipped)
	require.NoError(c.t, err)
	for line := range bytes.Lines(text) {
		if bytes.Contains(line, []byte(`"type":"ERROR"`)) { // a watch that expired
			continue
		}
		change, err := recording.Decode(line)
		require.NoError(c.t, err)
		if change.Type != watch.Bookmark {
			c.changes = append(c.changes, change)
		}
	}
	c.kinds = append(c.kinds, "PodDisruptionBudget", "VolumeAttachment", "Event")
	return c.changes[0].Seen, c.changes[len(c.changes)-1].Seen
}

// A span that went ahead is compared with the one that the final obituary gives.
func TestNoSpanOfARecordedDisruptionGoesBeforeItHasSettled(t *testing.T) {
	for _, dir := range inTestData(t, "cases/watch-*") {
		simulate(t, filepath.Base(dir), func(t *testing.T, c *cluster) {
			from, until := c.replay(dir)
			time.Sleep(time.Until(from))
			c.start()
			time.Sleep(time.Until(until.Add(c.settle)))

			require.NotEmpty(t, c.api.all())
			for _, r := range c.api.all() {
				o, err := record.Read(r)
				require.NoError(t, err)
				if o.Closed {
					c.assertWhole(r)
				}
				if o.Cause == lifecycle.CauseUnderutilized {
					assert.LessOrEqual(t, r.Generation, int64(7), "writes of a consolidation's record")
				}
				final := &collector{t: t}
				require.NoError(t, tracing.NewSender(final).Send(t.Context(), tracing.Whole(o, nil)))
				for _, sent := range c.collector.trace(r.Name) {
					if sent.GetName() != "alert" && sent.GetName() != "node disruption" {
						assert.Equal(t, gistOf(final.withID(sent.GetSpanId())), gistOf(sent.Span))
					}
				}
			}
		})
	}
}

func (c *collector) withID(id []byte) *tracepb.Span {
	spans := c.trace("")
	if i := slices.IndexFunc(spans, func(a arrival) bool { return slices.Equal(a.GetSpanId(), id) }); i >= 0 {
		return spans[i].Span
	}
	return nil
}

// gistOf leaves out the nanosecond that a span gets if it ends with one that has no length.
func gistOf(s *tracepb.Span) string {
	return prototext.Format(&tracepb.Span{
		Name: s.GetName(), ParentSpanId: s.GetParentSpanId(), Attributes: s.GetAttributes(), Events: s.GetEvents(), Status: s.GetStatus(),
		StartTimeUnixNano: s.GetStartTimeUnixNano(), EndTimeUnixNano: s.GetEndTimeUnixNano() / 10 * 10,
	})
}
