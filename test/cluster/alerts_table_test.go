package cluster_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/monitoring"
)

var updateAlertTable = flag.Bool("update-alert-table", false, "write the table in docs/alerts.md")

const (
	alertsPage = "../../docs/alerts.md"
	tableEnd   = "<!-- end of table -->"
	// inTime is how soon a failure must notify not to count as missed.
	inTime = 3 * time.Minute
)

// way is one way of alerting. The name is the label of its alerts, which the bundle's lack.
type way struct {
	name, title string
	ours        bool
}

var ways = []way{
	{"naive", "Naive", false}, {"slow", "`for: 15m`", false}, {"untainted", "Ignores tainted", false},
	{"", "nodeobit: bundle", true}, {"silences", "silences", true}, {"inhibition", "inhibition", true}, {"unless", "`unless`", true},
}

// incident is something that happened in a cluster, and how to know a notification of it.
type incident struct {
	title, cluster string
	// began is zero for a planned termination, which should notify nobody.
	began   time.Time
	isAbout func(monitoring.Notification) bool
}

func (i incident) in(cluster string) incident {
	i.cluster = cluster
	return i
}

func (i incident) notifications(am *monitoring.Alertmanager, w way) []monitoring.Notification {
	return am.Notified(func(n monitoring.Notification) bool {
		return n.Labels["cluster"] == i.cluster && n.Labels["way"] == w.name && i.isAbout(n) &&
			(i.began.IsZero() || n.At.Before(i.began.Add(inTime)))
	})
}

// wrong is a false page or a missed failure.
func (i incident) wrong(am *monitoring.Alertmanager, w way) bool {
	return len(i.notifications(am, w)) > 0 == i.began.IsZero()
}

// alertTable has a row for each list of incidents, named by its first.
func alertTable(am *monitoring.Alertmanager, rows [][]incident) string {
	var table strings.Builder
	line := func(first string, cell func(way) string) {
		table.WriteString("| " + first)
		for _, w := range ways {
			table.WriteString(" | " + cell(w))
		}
		table.WriteString(" |\n")
	}
	countWrong := func(incidents []incident, w way) int {
		return len(slices.DeleteFunc(slices.Clone(incidents), func(i incident) bool { return !i.wrong(am, w) }))
	}
	line("Scenario", func(w way) string { return w.title })
	line("---", func(way) string { return "---" })
	var planned, failures []incident
	for _, row := range rows {
		right, wrong, kind := "pages", "**missed**", &failures
		if row[0].began.IsZero() {
			right, wrong, kind = "quiet", "**false page**", &planned
		}
		*kind = append(*kind, row...)
		line(row[0].title, func(w way) string {
			n := countWrong(row, w)
			switch {
			case n == 0:
				return right
			case len(row) > 1:
				return fmt.Sprintf("%s (%d)", wrong, n)
			}
			return wrong
		})
	}
	line(fmt.Sprintf("**False pages**, of %d", len(planned)), func(w way) string { return fmt.Sprint(countWrong(planned, w)) })
	line(fmt.Sprintf("**Missed failures**, of %d", len(failures)), func(w way) string { return fmt.Sprint(countWrong(failures, w)) })
	return table.String()
}

// pageMutex keeps two tests from writing their tables over one another.
var pageMutex sync.Mutex

func assertTableIsCurrent(t *testing.T, name, table string) {
	t.Helper()
	pageMutex.Lock()
	defer pageMutex.Unlock()
	tableStart := "<!-- table of " + name + " -->\n"
	page, err := os.ReadFile(alertsPage)
	require.NoError(t, err)
	before, rest, _ := strings.Cut(string(page), tableStart)
	printed, after, found := strings.Cut(rest, tableEnd)
	require.True(t, found, "%s has no place for the table", alertsPage)
	if *updateAlertTable {
		require.NoError(t, os.WriteFile(alertsPage, []byte(before+tableStart+table+tableEnd+after), 0o644))
		return
	}
	assert.Equal(t, printed, table, "to update %s, pass -update-alert-table", alertsPage)
}
