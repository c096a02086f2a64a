package cli_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

// Each name here is of letters alone, so that no shape gives it away, and starts with zq.
func TestWhatBlockedADrainAndWhatWasSkippedAreRedacted(t *testing.T) {
	finalizers := func(names ...string) story.PodOption { return func(p *corev1.Pod) { p.Finalizers = names } }
	s := story.Named("zqnode").Pod("zqweb", story.OwnedBy("ZqLedger", "zqowner")).Pod("zqdb", finalizers("zqformer")).Pod("zqfreed").
		NamedBudget(watch.Added, "zqfirst", "zqweb", 1).NamedBudget(watch.Added, "zqsecond", "zqweb", 1).
		NamedBudget(watch.Added, "zqlifted", "zqfreed", 0).
		Choose("Drifted").Delete().Evict("zqdb").
		At(20*time.Minute).EditPod("zqdb", finalizers()).NamedBudget(watch.Modified, "zqlifted", "zqfreed", 1).
		At(25*time.Minute).Evict("zqfreed").
		At(time.Hour).Lease(watch.Modified, true)
	var recorded bytes.Buffer
	for _, c := range s.Changes {
		require.NoError(t, recording.Write(&recorded, story.Translator, c))
	}
	dump := func(protected bool) string { return strings.ReplaceAll(calmDump("", protected), "calm", "zqcalm") }
	folder := folderOf(t, "zqrecording", recorded.String(), "zqfolder/zqnotes", "zqperson will call\n", "zqcut", dump(true)[:200],
		"zqone", dump(true), "zqother", dump(false), ".zqhidden", "zqtext")

	plain := runAudit(t, "-o", "json", folder).stdout
	for _, want := range []string{`"former"`, `"overlap"`, `"overlapping"`, `"budgetUntil"`, "zqformer", "zqsecond",
		"zqlifted", "ZqLedger"} {
		require.Contains(t, plain, want)
	}
	require.Contains(t, skippedIn(t, plain), "zqnotes")
	for format := range strings.SplitSeq(report.FormatNames(), ", ") {
		result := runAudit(t, "--redact", "--fail-on", "critical", "-o", format, folder)
		assert.Equal(t, 2, result.status, format)
		assert.Contains(t, result.stdout, "cut off", format)
		// The page's policy has hashes, which can have any letters.
		assert.NotRegexp(t, `(?i)\bzq[a-z]{2,9}\b`, result.stdout+result.stderr, format)
	}
}
