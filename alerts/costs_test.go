package alerts_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

func evicting(namespace, kind, owner string) *rules.Obituary {
	o := &rules.Obituary{}
	o.TraceID, o.Start = namespace+owner, time.Now()
	o.End = o.Start.Add(time.Minute)
	o.Pods = []lifecycle.Pod{{Name: "p", Profile: lifecycle.Profile{
		Namespace: namespace, OwnerKind: kind, Owner: owner, Role: lifecycle.RoleWorkload}}}
	o.Drain.Start, o.Pods[0].Evicted = o.Start, o.Start
	return o
}

func TestCostSeriesAreBoundedAndLoseNoCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := metricsOf(ledgerOf())
		go m.Run(t.Context())
		const series = "\nnodeobit_workload_evictions_total{"
		m.Count(evicting("jobs", "Job", "backup-29123456"))
		m.Count(evicting("jobs", "Job", "backup-29123457"))
		for i := range 1499 {
			m.Count(evicting(fmt.Sprint("team-", i), "Deployment", "web"))
		}
		text := scrape(t, m)
		assert.Contains(t, text, series+`namespace="jobs",workload="backup",workload_kind="CronJob"} 2`)
		assert.Contains(t, text, series+`namespace="team-499",workload="(other)",workload_kind=""} 1`)
		assert.Contains(t, text, series+`namespace="(other)",workload="(other)",workload_kind=""} 500`)
		assert.Equal(t, 1001, strings.Count(text, series))
		assert.Contains(t, text, `nodeobit_leaving_node_seconds_total{pool=""} 90060`)

		time.Sleep(25 * time.Hour)
		m.Count(evicting("late", "Deployment", "web"))
		assert.Contains(t, scrape(t, m), series+`namespace="late",workload="web",workload_kind="Deployment"} 1`)
		assert.Equal(t, 2, strings.Count(scrape(t, m), series))
	})
}
