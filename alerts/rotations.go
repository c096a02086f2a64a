package alerts

import (
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/rules"
)

func (g *gauges) writeRotations(all []rules.Rotation) {
	each(g, all, func(r rules.Rotation) {
		g.set(&metric.RotationNodes, float64(r.Done), r.Pool, "done")
		g.set(&metric.RotationNodes, float64(r.UnderWay), r.Pool, "under-way")
		g.set(&metric.RotationNodes, float64(r.ToGo), r.Pool, "to-go")
	})
	each(g, all, func(r rules.Rotation) { g.set(&metric.RotationOutage, r.Harm.OutageSeconds, r.Pool) })
	each(g, all, func(r rules.Rotation) { g.set(&metric.RotationWorkLost, float64(r.Harm.WorkLost), r.Pool) })
	each(g, all, func(r rules.Rotation) {
		for _, w := range r.Waits {
			object := strings.TrimPrefix(w.Object.Namespace+"/"+w.Object.Name, "/")
			g.set(&metric.RotationWaiting, float64(len(w.Nodes)), r.Pool, string(w.Reason), object)
		}
	})
	each(g, all, func(r rules.Rotation) {
		for _, f := range r.Findings {
			g.set(&metric.RotationFinding, 1, r.Pool, string(f.Rule), string(f.Severity))
		}
	})
}
