package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// inOneLine is the text of the story's only obituary.
func inOneLine(t *testing.T, s *story.Story, settings rules.Settings) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, report.Text(&out, report.Report{Obituaries: []rules.Obituary{rules.Judge(s.Disruptions()[0], settings)}}))
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestTheVerdictNamesTheWorkloadOfTheWorstFinding(t *testing.T) {
	pair, ledger := story.OwnedBy("ReplicaSet", "pair"), story.OwnedBy("ReplicaSet", "ledger")
	inPayments := func(p *corev1.Pod) { p.Namespace = "payments" }
	s := story.New().Pod("a", pair).Pod("b", pair).Pod("c", ledger, inPayments).At(time.Minute).Delete()
	s.Evict("a").Evict("b").Evict("c").Finish("a").Finish("b").Finish("c").At(90 * time.Second)
	settings := rules.DefaultSettings()
	assert.Contains(t, inOneLine(t, s, settings), "worth a ticket: workload-outage; shop/pair has been down for at least 30s")
	settings.Namespaces = map[string]rules.Override{"payments": func(s *rules.Settings) {
		s.Severities = map[rules.Name]rules.Severity{rules.WorkloadOutage: rules.Critical}
	}}
	assert.Contains(t, inOneLine(t, s, settings), "worth a page: workload-outage; payments/ledger has been down")
}

func TestAFailedNodeWithNoPodsIsNotCalledFaultless(t *testing.T) {
	text := inOneLine(t, story.New().At(time.Minute).Unknown().At(3*time.Minute), rules.DefaultSettings())
	assert.Contains(t, text, "verdict the node is down, and that is not expected; no workload is known to be hurt")
	assert.Contains(t, text, "next See how it stands: `kubectl describe node node-1`")
}
