package report_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func recorded(name string) string {
	return filepath.Join("..", "testdata", "cases", name, "watch.jsonl.gz")
}

func unzipped(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

// busyDay is a recording of 1,000 disruptions: 690 consolidations and 10 lost nodes in three
// pools over a day, and a drift wave of 300 in a fourth.
func busyDay() string {
	midnight := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	var out strings.Builder
	for i := range 1000 {
		m := machine{out: &out, name: fmt.Sprintf("n%04d", i), pool: []string{"apps", "batch", "gpu"}[i%3],
			born: midnight.AddDate(0, 0, -2)}
		m.now = midnight.Add(time.Duration(i*119+i*i%97) * time.Second)
		switch {
		case i >= 700:
			m.pool, m.now = "web", midnight.Add(9*time.Hour+time.Duration(i-700)*20*time.Second)
			m.taken("Drifted", m.condition("Drifted", "True", "AMIDrift", "")+",")
		case i%70 == 0:
			m.lost()
		default:
			m.taken("Underutilized", "")
		}
	}
	return out.String()
}

type machine struct {
	out               *strings.Builder
	name, pool, taint string
	born, now         time.Time
}

func (m *machine) send(change, kind, name, rest string) {
	var namespace string
	if kind == "Pod" {
		namespace = "shop"
	}
	fmt.Fprintf(m.out, `{"observedAt":%q,"type":%q,"object":{"kind":%q,"metadata":{"name":%q,"namespace":%q,"uid":"%[3]s-%[4]s",`+
		`"creationTimestamp":%[6]q,"labels":{"karpenter.sh/nodepool":%q}},%s}}`+"\n",
		m.now.Format(time.RFC3339), change, kind, name, namespace, m.born.Format(time.RFC3339), m.pool, rest)
}

func (m *machine) condition(kind, status, reason, message string) string {
	return fmt.Sprintf(`{"type":%q,"status":%q,"reason":%q,"message":%q,"lastTransitionTime":%q}`, kind, status, reason, message,
		m.now.Format(time.RFC3339))
}

func (m *machine) node(change, ready string) {
	m.send(change, "Node", m.name, `"spec":{"taints":[`+m.taint+`]},"status":{"conditions":[`+m.condition("Ready", ready, "", "")+`]}`)
}

func (m *machine) taken(reason, mark string) {
	conditions := mark + m.condition("DisruptionReason", "True", reason, reason)
	claim := func(change string) {
		m.send(change, "NodeClaim", m.pool+"-"+m.name, fmt.Sprintf(`"status":{"nodeName":%q,"conditions":[%s]}`, m.name, conditions))
	}
	m.taint = `{"key":"karpenter.sh/disrupted","effect":"NoSchedule"}`
	m.node("ADDED", "True")
	claim("ADDED")
	m.now = m.now.Add(time.Minute)
	conditions += "," + m.condition("Drained", "True", "", "") + "," + m.condition("InstanceTerminating", "True", "", "")
	claim("MODIFIED")
	m.now = m.now.Add(time.Minute)
	m.node("DELETED", "True")
	claim("DELETED")
}

func (m *machine) lost() {
	m.node("ADDED", "True")
	m.send("ADDED", "Pod", "db-"+m.name, fmt.Sprintf(`"spec":{"nodeName":%q},"status":{"phase":"Running"}`, m.name))
	m.now = m.now.Add(time.Minute)
	m.node("MODIFIED", "Unknown")
	m.now = m.now.Add(5 * time.Minute)
	m.node("DELETED", "Unknown")
}

// oneCommand is the log of that many nodes, named n0, n1 and so on, that Karpenter took together for one new node.
func oneCommand(nodes int) string {
	at := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	var out strings.Builder
	names := make([]string, nodes)
	for i := range names {
		names[i] = fmt.Sprintf(`{"Node":{"name":"n%d"},"NodeClaim":{"name":"apps-n%[1]d"}}`, i)
	}
	line := func(after time.Duration, message, rest string) {
		fmt.Fprintf(&out, `{"level":"INFO","time":%q,"logger":"controller","message":%q,%s}`+"\n",
			at.Add(after).Format(time.RFC3339), message, rest)
	}
	line(0, "disrupting node(s)", `"controller":"disruption","command-id":"c1","reason":"underutilized","decision":"replace",`+
		`"disrupted-nodes":[`+strings.Join(names, ",")+`],"replacement-nodes":[{"capacity-type":"spot"}]`)
	line(0, "created nodeclaim", `"controller":"disruption","NodeClaim":{"name":"apps-new"}`)
	for i := range nodes {
		line(time.Minute, "deleted node", fmt.Sprintf(`"controller":"node.termination","Node":{"name":"n%d"}`, i))
	}
	return out.String()
}
