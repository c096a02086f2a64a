package alerts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/rules"
)

func TestTheSeriesOfARotation(t *testing.T) {
	r := rules.Rotation{
		Pool: `a"b`, Done: 1, ToGo: 2, Harm: rules.Cost{OutageSeconds: 4.5},
		Waits: []rules.RotationWait{
			{Reason: rules.PodBudget, Nodes: []string{"x", "y"}, Object: rules.Object{Namespace: "shop", Name: "db"}},
		},
		Findings: []rules.Finding{{Rule: rules.RotationStopped, Severity: rules.Warning}},
	}
	var lines []string
	for line := range strings.Lines(scrape(t, metricsOf(&ledger{rotations: []rules.Rotation{r}}))) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), "nodeobit_rotation_"); found {
			lines = append(lines, rest)
		}
	}
	assert.ElementsMatch(t, []string{
		`nodes{pool="a\"b",state="done"} 1`, `nodes{pool="a\"b",state="under-way"} 0`, `nodes{pool="a\"b",state="to-go"} 2`,
		`outage_seconds{pool="a\"b"} 4.5`, `work_lost{pool="a\"b"} 0`, `waiting_nodes{pool="a\"b",reason="pod-budget",object="shop/db"} 2`,
		`finding{pool="a\"b",rule="rotation-stopped",severity="warning"} 1`,
	}, lines)
}
