package evidence_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/evidence"
)

// lossIn returns why evidence of the file was lost, or nothing.
func lossIn(content string) string {
	skipped, _ := newAudit().Read("file", strings.NewReader(content))
	if i := slices.IndexFunc(skipped, func(s evidence.Skipped) bool { return s.Lost }); i >= 0 {
		return skipped[i].Reason
	}
	return ""
}

func TestACutIsFoundWhereverItFalls(t *testing.T) {
	list := sample(t, "report-08-drain-stuck-on-pdb/nodeclaims.yaml")
	object := sample(t, "report-09-volume-still-attached/node.yaml")
	recorded := strings.SplitAfter(sample(t, "watch-power-loss/watch.jsonl.gz"), "\n")[0]
	line, packed, dump := karpenter(0, "starting", both), zipped(removal(0, 1)), listOfNode("1", 0, true)
	for name, c := range map[string]struct {
		content  string
		from, to int
	}{
		"a YAML list":   {list, len("apiVersion: v1\n"), strings.LastIndex(list, "\nkind:") + len("\nkind")},
		"a YAML object": {object, len("apiVersion: v1\n"), strings.Index(object, "type: Ready") + len("type: Read")},
		"a JSON list":   {dump, 1, len(dump) - 2},
		"a recording":   {recorded + recorded, len(recorded) + 1, 2*len(recorded) - 2},
		"a log":         {line + line, len(line) + 1, 2*len(line) - 2},
		"gzip":          {packed, 2, len(packed) - 1},
	} {
		assert.Empty(t, lossIn(c.content), name)
		for cut := c.from; cut <= c.to; cut += 1 + len(c.content)/1000 {
			require.NotEmpty(t, lossIn(c.content[:cut]), "%s, after %q", name, c.content[max(0, cut-60):cut])
		}
	}
}

func TestALastLineThatIsCutOff(t *testing.T) {
	for _, last := range []string{
		`I0311 16:22:09.300647 1 setters.go:1] "Node became not`, "I0311 16:22:09.300647 1 sett", "2025-03-11T16:2",
		"Mar 11 16:22:09 n kubel",
		"Mar 11 16:22:09 n kubelet[1]: I0311 16:",
		"2025-03-11T16:22:09Z\tINFO\tcontroller\ttainted node\t{\"node\": \"n\"", "time,kind,message\nx,Node",
	} {
		assert.Contains(t, lossIn(removal(0, 1)+last), "cut off", last)
	}
	for _, last := range []string{"Thanks", "Any idea why?", "```", strings.TrimSpace(shutdown(0))} {
		assert.Empty(t, lossIn(removal(0, 1)+last), last)
	}
	assert.Contains(t, lossIn(zipped(removal(0, 1))+removal(2, 3)), "what follows the end of an archive or a gzip file")
}

func TestAnObjectWithoutItsEndStillTellsWhatItHas(t *testing.T) {
	trimmed, _, _ := strings.Cut(sample(t, "report-09-volume-still-attached/node.yaml"), "\nstatus:")
	a := newAudit().of(t, trimmed)
	assert.Len(t, a.obituaries, 1)
	assert.Contains(t, lossIn(trimmed), "the end of a YAML object")
}

func TestNoRecordIsPassedOver(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(removal(0, 9)), "\n")
	for name, content := range map[string]string{
		"behind prefixes on one line": "[pod/a] " + strings.Join(lines, " [pod/a] "),
		"in a second list":            `{"events":[` + lines[0] + `],"count":1,"results":[` + lines[1] + "," + lines[2] + "]}",
		"in a YAML list on one line":  "items: [" + strings.Join(lines, ",") + "]\nkind: List\n",
		"in a row of strings":         "[[" + quote(lines[0]) + "," + quote(lines[1]) + "," + quote(lines[2]) + "]]",
		"with a NUL in it":            strings.Replace(removal(0, 9), "tainted", "tain\x00ted", 1),
	} {
		assert.Equal(t, newAudit().of(t, removal(0, 9)).stories(), newAudit().of(t, content).stories(), name)
	}
	for content, want := range map[string]string{
		"I0101 00:00:00.000000 1 reflector.go:1] Watch close\n":                         "a program whose log is not read",
		"Mar 11 16:22:09 n kured[7]: Rebooting\n":                                       "a program whose log is not read",
		klog(0, `"Shutdown manager processing shutdown event"`):                         "a node that it never names",
		"time,name,reason,message\n" + stamp(0) + ",n,NodeNotReady,Node is not ready\n": "the kind of its object",
	} {
		skipped := newAudit().of(t, removal(0, 9)+content).skipped
		require.Len(t, skipped, 1, content)
		assert.Contains(t, skipped[0].Reason, want)
	}
}

func TestTheLimitsHoldForWhatAFileExpandsTo(t *testing.T) {
	long := strings.Repeat("a", 100_000)
	aliased := func(value string, times int) string {
		return "kind: Pod\nmetadata:\n  name: p\n  finalizers: [&a " + value + strings.Repeat(", *a", times) + "]\n"
	}
	assert.Empty(t, lossIn(aliased(long, 3)))
	for want, content := range map[string]string{
		"whose aliases expand it": aliased(long, 10_000),
		"10 times its size":       aliased(long[:1000], 1000),
		"aliases expand it past":  "kind: &a [*a]\n",
		"8 MiB or 100,000 values": "kind: Pod\nspec: [" + strings.Repeat("a,", 200_000) + "]\n",
		"an entry of more than":   `{"kind":"Pod","metadata":{},"status":{"conditions":[` + strings.Repeat("{},", 200_000) + "]}}",
		"100,000 values":          "{" + strings.Repeat(`"a":1,`, 200_000) + "}",
		"100,000 cells":           "time,message\n" + strings.Repeat(",", 200_000) + "\n",
		"more than 1 MiB":         klog(0, `"SyncLoop ADD" pods=[`+strings.Repeat("a ", 1<<20)+"]"),
		"more than 64 MiB":        strings.Repeat(`{"log":`, 8) + `"` + strings.Repeat(long, 100) + `"` + strings.Repeat("}", 8),
	} {
		assert.Contains(t, lossIn(content), want)
	}
}
