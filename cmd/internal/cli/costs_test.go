package cli_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// serveCosts has web moved on three days with no harm, and payments/ledger down for 40 seconds on the last.
func serveCosts(t *testing.T) {
	var stored []json.RawMessage
	for day := range 3 {
		at := time.Duration(day) * 24 * time.Hour
		d := story.Named("node-"+string(rune('a'+day))).At(at).Pod("web-5d8f-x2x7q", story.Serving).
			Choose("Drifted").Delete().Evict("web-5d8f-x2x7q").
			At(at + 3*time.Second).Finish("web-5d8f-x2x7q").At(at + 6*time.Minute).Terminate().Gone().At(at + time.Hour).Disruptions()[0]
		d.Impact = nil
		if day == 2 {
			end := d.Start.Add(40 * time.Second)
			d.Impact = []lifecycle.Impact{{
				Workload: lifecycle.Workload{Namespace: "payments", Kind: "Deployment", Name: "ledger"},
				Start:    d.Start, End: end, Recovered: true, OutageSeconds: 40,
				Outages: []lifecycle.WorkloadOutage{{Downtime: lifecycle.Downtime{Start: d.Start, End: end}}},
			}}
		}
		r, err := record.New(new(rules.Judge(d, rules.DefaultSettings())), v1alpha1.Done)
		require.NoError(t, err)
		text, err := json.Marshal(r)
		require.NoError(t, err)
		stored = append(stored, text)
	}
	serveRecords(t, stored...)
}

func TestCostsRankByHarmForAnyPeriodAndNamespace(t *testing.T) {
	serveCosts(t)
	rows := func(args ...string) []string {
		stdout, stderr, status := invoked(t, append([]string{"nodeobit", "list", "-o", "workloads-csv"}, args...)...)
		require.Zero(t, status, stderr)
		return strings.Fields(stdout)[1:]
	}
	const ledger = ",payments,Deployment,ledger,1,0,1,40,0,0"
	assert.Equal(t, []string{ledger, ",shop,Deployment,web,3,3,0,0,0,0"}, rows())
	assert.Equal(t, []string{ledger}, rows("-n", "payments"))
	assert.Equal(t, []string{",shop,Deployment,web,1,1,0,0,0,0"}, rows("--since", "2026-03-02", "--until", "2026-03-03"))

	stdout, _, _ := invoked(t, "nodeobit", "list", "-o", "workloads")
	assert.Contains(t, strings.Join(strings.Fields(stdout), " "),
		"3 disruptions: 3 pods moved, 1 outage of 40s, and 0.30 node-hours on nodes that were leaving.")
	stdout, _, _ = invoked(t, "nodeobit", "list", "-o", "csv", "-n", "payments")
	assert.Regexp(t, `,outages,outageSeconds,workLost,leavingNodeHours\n.*,1,40,0,0.1\n$`, stdout)
}

func TestWhyTakesNamesAsKubectlDoes(t *testing.T) {
	serveCosts(t)
	for _, name := range [][]string{{"deployment/web"}, {"deploy", "web", "-n", "shop"}, {"deployments.apps/web"}, {"web-5d8f-zzzzz"}} {
		stdout, stderr, _ := invoked(t, append([]string{"nodeobit", "why", "-o", "name"}, name...)...)
		assert.Len(t, strings.Fields(stdout), 3, "%s: %s", name, stderr)
	}
	for _, name := range [][]string{{"statefulset/web"}, {"deployment/web", "-n", "payments"}, {"web-admin-5d8f-zzzzz"}} {
		_, _, status := invoked(t, append([]string{"nodeobit", "why"}, name...)...)
		assert.Equal(t, 2, status, name)
	}
}
