package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
)

var twoSkipped = []string{"a.log: 3 lines were not read", "b.gz: it is cut off"}

func skipping(r Report, sentences ...string) Report {
	r.Skipped = sentences
	return r
}

func TestEveryFormatSaysWhatWasSkipped(t *testing.T) {
	for _, f := range formats {
		for _, r := range []Report{{}, {LeftOut: 1}, many(1), many(9)} {
			text := unwrapped(written(t, f.name, skipping(r, twoSkipped...)))
			for _, sentence := range twoSkipped {
				assert.Equal(t, 1, strings.Count(text, sentence), f.name)
			}
			assert.NotContains(t, text, "No node was disrupted", f.name)
		}
	}
	for _, format := range []string{"text", "table", "html"} {
		for _, r := range []Report{{}, {LeftOut: 1}, many(9)} {
			assert.Contains(t, unwrapped(written(t, format, skipping(r, twoSkipped...))), "Not all the evidence was used: 2 parts skipped.")
		}
	}
}

func TestCheckSaysWhatWasSkipped(t *testing.T) {
	for _, format := range []string{"text", "json"} {
		write, err := CheckFormat(format)
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, write(&out, check.Result{Skipped: twoSkipped}))
		assert.Contains(t, out.String(), twoSkipped[1])
	}
}

func TestTextCountsTheSkippedPartsThatItLeavesOut(t *testing.T) {
	var r Report
	for i := range mostSkipped + 5 {
		r.Skipped = append(r.Skipped, fmt.Sprint("file-", i))
	}
	assert.Contains(t, written(t, "text", r), "and 5 more, in -o json")
	var decoded struct{ Skipped []string }
	require.NoError(t, json.Unmarshal([]byte(written(t, "json", r)), &decoded))
	assert.Equal(t, r.Skipped, decoded.Skipped)
}

func TestSkippedAddsNoRowToCSVAndMovesNoCell(t *testing.T) {
	rowsOf := func(r Report) [][]string {
		rows, err := csv.NewReader(strings.NewReader(written(t, "csv", r))).ReadAll()
		require.NoError(t, err)
		return rows
	}
	for _, n := range []int{0, 3} {
		before, after := rowsOf(many(n)), rowsOf(skipping(many(n), hostile))
		require.Len(t, after, n+1)
		for i := range after {
			assert.Equal(t, before[i], after[i][:len(csvColumns)+len(costColumns)])
			assert.NotRegexp(t, `^=|\x1b`, after[i][len(after[i])-1])
		}
	}
}

func TestSkippedAddsNoSpanOrLineToOTLP(t *testing.T) {
	for _, n := range []int{0, 2} {
		text := written(t, "otlp-json", skipping(many(n), hostile))
		assert.Equal(t, 1, strings.Count(text, "\n"))
		assert.Equal(t, strings.Count(written(t, "otlp-json", many(n)), `"spanId"`), strings.Count(text, `"spanId"`))
		var request tracepb.TracesData
		require.NoError(t, protojson.Unmarshal([]byte(text), &request), "no field is unknown to OTLP")
		last := request.GetResourceSpans()[len(request.GetResourceSpans())-1]
		assert.Equal(t, skippedAttribute, last.GetResource().GetAttributes()[0].GetKey())
	}
}
