package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func judged(s *story.Story) rules.Obituary {
	return rules.Judge(s.Disruptions()[0], rules.DefaultSettings())
}

func blocked(pod string, waited time.Duration) rules.Obituary {
	return judged(story.New().Pod(pod).Budget(pod, 0).Choose("Drifted").Delete().At(waited))
}

// many is n stalled drains, of which each node replaced the one before.
func many(n int) Report {
	all := make([]rules.Obituary, n)
	o := blocked("web", time.Hour)
	for i := range all {
		o.Node, o.Claim, o.TraceID = fmt.Sprintf("n%d.example", i), fmt.Sprint("c", i), fmt.Sprintf("%032x", i+1)
		o.Replacements, o.Start = []string{fmt.Sprint("c", i+1)}, o.Start.Add(time.Millisecond)
		all[i] = o
	}
	return Report{Obituaries: all}
}

func of(all ...rules.Obituary) Report { return Report{Obituaries: all} }

func written(t *testing.T, format string, r Report) string {
	t.Helper()
	write, err := Format(format)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, write(&out, r))
	return out.String()
}

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestManyMakeATable(t *testing.T) {
	assert.Equal(t, MostInFull, strings.Count(written(t, "text", many(MostInFull)), "verdict"))

	r := many(9)
	text := unwrapped(written(t, "text", r))
	assert.NotContains(t, text, "verdict")
	assert.Contains(t, text, "2026-03-01 12:00:00 n0 drifted in-progress 1h warning drain-stalled")
	assert.Contains(t, text, "n0.example → n1.example → n2.example → n3.example → (4 more) → n8.example")
	assert.Contains(t, text, "9 disruptions: 9 worth a ticket. 9 in progress when last seen.")
	assert.Contains(t, text, "--full")

	r.Full = true
	assert.Equal(t, 9, strings.Count(written(t, "text", r), "verdict"))
}

func TestShortNamesStayDistinct(t *testing.T) {
	r := many(5)
	for i, name := range []string{"a.one", "a.two", "b.one", "b.one", "10.0.0.1"} {
		r.Obituaries[i].Node = name
	}
	short := shortNames(r.Obituaries)
	assert.Equal(t, []string{"a.one", "a.two", "b", "10.0.0.1"},
		[]string{short("a.one"), short("a.two"), short("b.one"), short("10.0.0.1")})
}

func TestWaitingOn(t *testing.T) {
	begun := func() *story.Story { return story.New().Pod("web").Choose("Drifted") }
	drained := func() *story.Story { return begun().Delete().Evict("web").Finish("web") }
	for want, o := range map[string]rules.Obituary{
		"1m for the drain to begin":                            judged(begun().At(time.Minute)),
		"2m for the drain: shop/web (PodDisruptionBudget web)": blocked("web", 2*time.Minute),
		"1m for the machine to terminate":                      judged(drained().Terminate().At(time.Minute)),
		"1m for the node to return or be removed":              judged(story.New().Unknown().At(time.Minute)),
		"2m for workloads to be back: shop/db (0 of 1 ready)": judged(story.New().Pod("db-0", story.OwnedBy("StatefulSet", "db")).Delete().
			Evict("db-0").Finish("db-0").Terminate().Gone().At(2*time.Minute + time.Second/4)),
		"": judged(drained().Terminate().Gone().At(time.Hour)),
	} {
		assert.Equal(t, want, waitingOn(&o))
		for _, format := range []string{"text", "table", "csv", "html"} {
			assert.Contains(t, unwrapped(written(t, format, of(o))), want, format)
		}
	}
}

func TestBlockedDrainGivesOneNextCommand(t *testing.T) {
	for _, waited := range []time.Duration{time.Minute, time.Hour} {
		assert.Equal(t, 1, strings.Count(written(t, "text", of(blocked("web", waited))), "`kubectl describe pdb -n shop web`"), waited)
	}
}

func TestAHeldPodSaysWhatItWaitsFor(t *testing.T) {
	pending := func(p *corev1.Pod) { p.Spec.NodeName, p.Status = "", corev1.PodStatus{Phase: corev1.PodPending} }
	s := story.New().Pod("web", story.Serving).At(time.Minute).Delete().EditPod("web", story.Surged(time.Minute))
	text := written(t, "text", of(judged(s.Pod("new", story.Serving, pending).At(90*time.Second))))
	assert.Regexp(t, "next shop/web is held by surge until .* UTC; its new pod shop/new has no node. .*`kubectl describe pod -n shop new`",
		strings.Join(strings.Fields(text), " "))
}

func TestEachReplacementIsNamedOnce(t *testing.T) {
	o := blocked("web", time.Minute)
	o.Links = []lifecycle.Link{
		{Relation: lifecycle.ReplacedBy, Node: "twice", TraceID: "1"}, {Relation: lifecycle.ReplacedBy, Node: "twice", TraceID: "2"},
	}
	o.BirthLinks = []lifecycle.Link{
		{Relation: lifecycle.ReplacementBirth, Node: "twice"}, {Relation: lifecycle.ReplacementBirth, Node: "well"},
	}
	assert.Contains(t, written(t, "text", of(o)), "to be replaced by twice, well\n")
}

func TestFullNodeFitsOneScreen(t *testing.T) {
	s := story.New()
	for i := range 110 {
		s.Pod(fmt.Sprint("web-", i), story.Grace(600))
	}
	s.Choose("Drifted").Delete()
	for i := range 110 {
		s.Evict(fmt.Sprint("web-", i))
	}
	s.At(20 * time.Second).ShutDown()
	for i := range 110 {
		s.Kill(fmt.Sprint("web-", i), true)
	}
	text := written(t, "text", of(judged(s.At(time.Minute).Gone().At(time.Hour))))
	assert.Contains(t, text, "and 105 quicker")
	assert.LessOrEqual(t, strings.Count(text, "\n"), 50, text)
}

const hostile = "=1+1\x1b[2J\r\n\u202e</script><!--<img src=x>\",;@x\xff"

func hostileReport() Report {
	o := blocked(hostile, time.Hour)
	o.Node, o.Claim, o.Pool, o.Reason, o.Cluster, o.Replacements = hostile, hostile, hostile, hostile, hostile, []string{hostile}
	o.Findings[0].Evidence[0].Source.File = hostile
	o.Actions = []lifecycle.Action{{Name: hostile, Result: lifecycle.ActionFailed, Detail: hostile}}
	return of(o, o, o)
}

func TestHostileNamesDoNotActOnATerminal(t *testing.T) {
	for _, format := range []string{"text", "table", "csv"} {
		text := written(t, format, hostileReport())
		assert.Contains(t, text, `=1+1\x1b[2J\r\n\u202e`, format)
		assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), format)
	}
}

func TestHostileNamesStayInsideTheirValues(t *testing.T) {
	for _, format := range []string{"json", "otlp-json"} {
		text := written(t, format, hostileReport())
		assert.True(t, json.Valid([]byte(text)), format)
		assert.Contains(t, text, `=1+1\u001b[2J`, format)
	}
	page := written(t, "html", hostileReport())
	assert.Equal(t, strings.Count(written(t, "html", many(3)), "<"), strings.Count(page, "<"))
}

func TestCSVCellsStayText(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(written(t, "csv", hostileReport()))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 4)
	for _, cell := range rows[1] {
		assert.NotRegexp(t, `(^|;)\s*[=+@-]`, cell)
	}
	for text, want := range map[string]string{
		"-2": "'-2", " +A1": "' +A1", "\t=A1": `\t=A1`, "＝A1": "'＝A1", "a;=A1": "a;'=A1", "a-b; c": "a-b; c", "12.5": "12.5", "": "",
	} {
		assert.Equal(t, want, inert(text))
	}
}

func TestJSONIsWhatTheEncoderWouldWrite(t *testing.T) {
	for _, n := range []int{0, 1, 3} {
		text := written(t, "json", many(n))
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, []byte(text), "", "  "))
		assert.Equal(t, indented.String(), text)

		var decoded struct{ Disruptions []rules.Obituary }
		require.NoError(t, json.Unmarshal([]byte(text), &decoded))
		assert.NotNil(t, decoded.Disruptions)
		assert.Len(t, decoded.Disruptions, n)
	}
}

func TestOTLPHasOneRequestOnEachLine(t *testing.T) {
	for traces, lines := range map[int]int{0: 1, 2: 1, tracesPerLine + 1: 2} {
		text := written(t, "otlp-json", many(traces))
		assert.Equal(t, traces, strings.Count(text, `"name":"node disruption"`))
		assert.Equal(t, lines, strings.Count(text, "\n"))
		for line := range strings.Lines(text) {
			assert.True(t, json.Valid([]byte(line)))
		}
	}
}

func TestNothingToReport(t *testing.T) {
	for _, format := range []string{"text", "table", "html"} {
		assert.Contains(t, written(t, format, Report{}), "No node was disrupted")
		assert.Contains(t, written(t, format, Report{LeftOut: 2}), "the filters left out 2 disruptions")
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestFailedWriteIsReported(t *testing.T) {
	for _, f := range formats {
		assert.ErrorIs(t, f.write(fullDisk{}, many(1)), errFull, f.name)
	}
}

func BenchmarkFormats(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		r := many(n)
		for _, f := range formats {
			b.Run(fmt.Sprint(f.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, f.write(io.Discard, r))
				}
			})
		}
	}
}

func TestATrimmedObituaryCountsAPodThatNoDrainMoved(t *testing.T) {
	deleted := func(n *corev1.Node) { n.DeletionTimestamp = new(metav1.NewTime(story.Start.Add(time.Minute))) }
	s := story.Unmanaged().Pod("web").At(time.Minute).EditNode(deleted)
	whole := judged(s.At(70*time.Second).DeletePod("web", 30).Finish("web").At(90 * time.Second).NodeGone())
	require.Len(t, whole.Displaced(), 1)
	trimmed := whole
	trimmed.Facts = slices.Clone(whole.Facts)
	TrimForTable(&trimmed)
	assert.Less(t, len(trimmed.Facts), len(whole.Facts))
	assert.Equal(t, whole.Costs(), trimmed.Costs())
}
