package tracing

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// recoverName is the span of one displaced workload, from its first loss until it is back.
const recoverName = "recover"

func (t *tree) addImpact(o *rules.Obituary) {
	for n := range o.Impact {
		i := &o.Impact[n]
		t.spans = append(t.spans, span{
			key: recoverKey(i.Kind, i.Namespace, i.Name), parent: rootName, name: recoverName, impact: i,
			start: i.Start, end: cmp.Or(i.End, o.AsOf),
		})
	}
}

func impactAttributes(o *rules.Obituary, i *lifecycle.Impact) attributes {
	a := commonAttributes(o)
	a.text("k8s.namespace.name", i.Namespace)
	a.owner(i.Kind, i.Name)
	a.text("nodeobit.workload.kind", i.Kind)
	a.text("nodeobit.workload.name", i.Name)
	a.text("nodeobit.workload.obstacle", string(i.Obstacle.Reason))
	a.flag("nodeobit.step.inferred", i.Inferred)
	a.flag("nodeobit.step.open", i.Followed())
	a = append(a, attribute.Bool("nodeobit.workload.recovered", i.Recovered),
		attribute.Float64("nodeobit.workload.no_ready_seconds", i.NoReadySeconds),
		attribute.Float64("nodeobit.workload.outage_seconds", i.OutageSeconds), attribute.Int("nodeobit.workload.wanted", i.Wanted),
		attribute.Int("nodeobit.workload.ready_before", i.ReadyBefore), attribute.Int("nodeobit.workload.ready_lowest", i.ReadyLowest))
	return a
}

func recoverKey(kind, namespace, name string) string {
	return recoverName + "/" + kind + "/" + namespace + "/" + name
}

// spanAtFault is the span of the finding's step or, for an outage, of the first workload that it names.
func (t *tree) spanAtFault(f rules.Finding) *span {
	if f.Rule == rules.WorkloadOutage && len(f.Objects) > 0 {
		key := recoverKey(f.Objects[0].Kind, f.Objects[0].Namespace, f.Objects[0].Name)
		if i := slices.IndexFunc(t.spans, func(s span) bool { return s.key == key }); i >= 0 {
			return &t.spans[i]
		}
	}
	return t.spanOf(f.Step, f.At)
}

// extent covers the steps and the recovery of the workloads.
func extent(o *rules.Obituary) (from, to time.Time) {
	from, to = o.Extent()
	for _, i := range o.Impact {
		if i.Start.Before(from) {
			from = i.Start
		}
		to = lifecycle.Latest(to, cmp.Or(i.End, o.AsOf))
	}
	return from, to
}
