package alerts

import (
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/rules"
)

func rotationSeries(rotations []rules.Rotation) series {
	s := newSeries()
	for i := range rotations {
		r := &rotations[i]
		s.gauge(metric.RotationNodes, r.Pool, "done").Set(float64(r.Done))
		s.gauge(metric.RotationNodes, r.Pool, "under-way").Set(float64(r.UnderWay))
		s.gauge(metric.RotationNodes, r.Pool, "to-go").Set(float64(r.ToGo))
		s.gauge(metric.RotationOutage, r.Pool).Set(r.Harm.OutageSeconds)
		s.gauge(metric.RotationWorkLost, r.Pool).Set(float64(r.Harm.WorkLost))
		for _, w := range r.Waits {
			object := strings.TrimPrefix(w.Object.Namespace+"/"+w.Object.Name, "/")
			s.gauge(metric.RotationWaiting, r.Pool, string(w.Reason), object).Set(float64(len(w.Nodes)))
		}
		for _, f := range r.Findings {
			s.gauge(metric.RotationFinding, r.Pool, string(f.Rule), string(f.Severity)).Set(1)
		}
	}
	return s
}
