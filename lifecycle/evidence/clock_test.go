package evidence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	days  = 24 * 3600
	years = 365 * days
)

// endsOf returns the latest time that is observed of each file.
func endsOf(t *testing.T, files ...string) (*audit, map[string]time.Time) {
	t.Helper()
	a, ends := newAudit(), map[string]time.Time{}
	a.Observe = func(o lifecycle.Observation) {
		ends[o.Source.File] = lifecycle.Latest(ends[o.Source.File], o.Seen)
		a.store.Observe(o)
	}
	return a.of(t, files...), ends
}

func quiet(second int) string { return karpenter(second, "starting", `"a":1`) }

func TestAStrayStampDoesNotEndItsFile(t *testing.T) {
	log := []string{chosen(0, "empty"), karpenter(1, "tainted node", node), quiet(60)}
	lease := fmt.Sprintf(`{"kind":"Lease","metadata":{"name":"m","creationTimestamp":%q},"spec":{"renewTime":%q}}`, stamp(0),
		stamp(11*years))
	recorded := fmt.Sprintf(`{"observedAt":%q,"type":"ADDED","object":{"kind":"Node","metadata":{"name":"m"}}}`, stamp(2*days))
	for name, stray := range map[string]string{
		"a quiet line":        quiet(30 * days),
		"from the future":     quiet(11 * years),
		"twice":               quiet(11*years) + quiet(11*years+1),
		"that tells":          karpenter(11*years, "deleted node", node),
		"an Event":            onPod(11*years, "kubelet", "Pulled", "ok"),
		"a whole object":      fmt.Sprintf(`{"kind":"Node","metadata":{"name":"m","creationTimestamp":%q}}`+"\n", stamp(11*years)),
		"one of an object's":  lease + "\n",
		"a line of a journal": stamp(11*years) + " n kubelet[1]: " + klog(11*years, `"SyncLoop (PLEG)"`),
		"a recorded line":     recorded + "\n",
	} {
		for i := range len(log) + 1 {
			a, ends := endsOf(t, strings.Join(log[:i], "")+stray+strings.Join(log[i:], ""))
			assert.Equal(t, at(60), ends["file0"], name)
			assert.Equal(t, []string{"n empty in-progress"}, a.verdicts(), name)
			require.Len(t, a.skipped, 1, name)
			assert.Equal(t, i+1, a.skipped[0].FirstLine, name)
		}
	}
}

func TestAStrayStampInAnObjectDatesNothing(t *testing.T) {
	lost := strings.Replace(listOfNode("1", 60, true), `"lastTransitionTime":"`+stamp(-9000), `"lastTransitionTime":"`+stamp(11*years), 1)
	a := newAudit().of(t, strings.Replace(lost, `"True"`, `"Unknown"`, 1))
	require.Len(t, a.obituaries, 1)
	require.Len(t, a.skipped, 1)
	for _, fact := range a.obituaries[0].Facts {
		assert.False(t, fact.At.After(at(61)), fact)
	}
}

func TestWhatIsMerelyLateIsNoStray(t *testing.T) {
	log := chosen(0, "empty") + karpenter(1, "tainted node", node) + quiet(60)
	for end, later := range map[int]string{
		2 * days:    quiet(2 * days),
		30 * days:   karpenter(30*days, "deleted node", node),
		40*days + 5: quiet(40*days) + quiet(40*days+5),
		50 * days:   fmt.Sprintf(`{"kind":"Node","metadata":{"name":"m","creationTimestamp":%q}}`, stamp(50*days)),
	} {
		a, ends := endsOf(t, log+later)
		assert.Equal(t, at(end), ends["file0"])
		assert.Empty(t, a.skipped)
	}
}

func TestAMachineWhoseClockIsBehindReadsTheSame(t *testing.T) {
	for _, content := range []string{
		sample(t, "watch-power-loss/watch.jsonl.gz"), sample(t, "report-09-volume-still-attached/node.yaml"),
		chosen(0, "empty") + strings.Repeat(quiet(5), 997) + removal(10, 20) + quiet(30),
	} {
		behind := newAudit()
		behind.Today = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
		assert.Equal(t, newAudit().of(t, content).stories(), behind.of(t, content).stories())
		assert.Empty(t, behind.skipped)
	}
}

func TestNowNeedsMoreThanOneRecord(t *testing.T) {
	log := chosen(0, "empty") + removal(1, 59)
	for name, c := range map[string]struct {
		files []string
		want  int
	}{
		"a tiny file from the future": {[]string{log, chosen(11*years, "empty") + quiet(11*years+1)}, 60},
		"a tiny quiet file":           {[]string{log, quiet(2*days) + quiet(2*days+1)}, 60},
		"a lone line":                 {[]string{log + quiet(2*days)}, 60},
		"a lone line that is near":    {[]string{log, quiet(600)}, 600},
		"a later disruption":          {[]string{log, removal(9*days, 9*days+9)}, 9*days + 10},
		"nothing but one line":        {[]string{quiet(7)}, 7},
	} {
		assert.Equal(t, at(c.want), newAudit().of(t, c.files...).Now(time.Hour), name)
	}
}
