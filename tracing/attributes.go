package tracing

import (
	"path"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// cloudProviders maps a provider ID's scheme to its name in the conventions.
var cloudProviders = map[string]string{"aws": "aws", "azure": "azure", "gce": "gcp"}

// attributes leaves out what is empty or false.
type attributes []attribute.KeyValue

func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, attribute.String(key, value))
	}
}

func (a *attributes) flag(key string, value bool) {
	if value {
		*a = append(*a, attribute.Bool(key, true))
	}
}

// commonAttributes go on every span: a collector may fill the resource with nodeobit's own node,
// and a sampling policy may see any span first.
func commonAttributes(o *rules.Obituary) attributes {
	return subjectAttributes("nodeobit.disruption", o.Subject)
}

func subjectAttributes(kind string, s lifecycle.Subject) attributes {
	const usual = 15
	a := append(make(attributes, 0, usual), attribute.Bool(kind, true))
	a.text("k8s.node.name", s.Node)
	a.text("k8s.node.uid", s.NodeUID)
	a.text("nodeobit.nodeclaim.name", s.Claim)
	return a
}

func (a *attributes) machine(s lifecycle.Subject, t lifecycle.Traits) {
	a.text("nodeobit.pool", t.Pool)
	a.text("nodeobit.capacity_type", t.CapacityType)
	if scheme, instance, ok := strings.Cut(s.ProviderID, "://"); ok {
		a.text("cloud.provider", cloudProviders[scheme])
		a.text("host.id", path.Base(instance))
	}
	a.text("cloud.region", t.Region)
	a.text("cloud.availability_zone", t.Zone)
	a.text("host.type", t.InstanceType)
}

func rootAttributes(o *rules.Obituary) attributes {
	a := append(commonAttributes(o), attribute.Bool("nodeobit.planned", o.Planned))
	a.text("nodeobit.cause", string(o.Cause))
	a.flag("nodeobit.cause.inferred", o.CauseInferred)
	a.text("nodeobit.cause.reason", o.Reason)
	a.text("nodeobit.disruptor", o.Disruptor)
	a.text("nodeobit.outcome", string(o.Outcome))
	a.text("nodeobit.severity", string(o.Worst()))
	a.text("nodeobit.symptoms.reason", o.Symptoms.Reason)
	a.flag("nodeobit.gap", o.HasGap())
	if o.ClockOffsetSeconds != 0 {
		a = append(a, attribute.Float64("nodeobit.clock_offset_seconds", o.ClockOffsetSeconds))
	}
	a.text("nodeobit.replacements", strings.Join(o.Replacements, ","))
	a.machine(o.Subject, o.Traits)
	var open []string
	for _, gap := range o.NotKnown {
		open = append(open, gap.Question)
	}
	a.text("nodeobit.not_known", strings.Join(open, "; "))
	return a
}

// stoppedPods returns the first pod of each namespace/name that was told to stop.
func stoppedPods(o *rules.Obituary) map[string]*lifecycle.Pod {
	pods := map[string]*lifecycle.Pod{}
	for i := range o.Pods {
		p := &o.Pods[i]
		if !p.Stopped().IsZero() && pods[p.Key()] == nil {
			pods[p.Key()] = p
		}
	}
	return pods
}

func attributesOf(o *rules.Obituary, s *span) attributes {
	switch {
	case s.key == rootName:
		return rootAttributes(o)
	case s.impact != nil:
		return impactAttributes(o, s.impact)
	case s.act != nil:
		return append(commonAttributes(o), actionAttributes(*s.act)...)
	}
	return stepAttributes(o, s.step, s.pod)
}

func stepAttributes(o *rules.Obituary, s lifecycle.Step, evicted *lifecycle.Pod) attributes {
	a := commonAttributes(o)
	a.flag("nodeobit.step.inferred", s.Inferred)
	a.flag("nodeobit.step.open", s.Open)
	switch {
	case s.IsMark():
		a.text("nodeobit.mark.since", s.Start.UTC().Format(time.RFC3339))
	case s.IsSymptom():
		status := "false"
		if s.Name == lifecycle.StepUnknown {
			status = "unknown"
		}
		a = append(a, attribute.String("k8s.node.condition.type", "Ready"), attribute.String("k8s.node.condition.status", status),
			attribute.Bool("nodeobit.expected", o.Symptoms.Covers(s)))
	case s.Name == lifecycle.StepDrain:
		a = append(a, attribute.Bool("nodeobit.drain.finished", o.Drain.Finished))
	case s.Name == lifecycle.StepDetachVolumes:
		var names []string
		for _, v := range o.Volumes {
			names = append(names, v.Name)
		}
		a.text("nodeobit.volume_attachments", strings.Join(names, ","))
	case evicted != nil:
		a.pod(evicted)
	}
	return a
}

func (a *attributes) pod(p *lifecycle.Pod) {
	a.text("k8s.namespace.name", p.Namespace)
	a.text("k8s.pod.name", p.Name)
	a.text("k8s.pod.uid", p.UID)
	a.owner(p.OwnerKind, p.Owner)
	if p.Grace > 0 {
		*a = append(*a, attribute.Int64("nodeobit.grace_period.requested", p.Grace))
	}
	if p.Deleted.Known {
		*a = append(*a, attribute.Int64("nodeobit.grace_period.granted", p.Deleted.Granted))
	}
	a.flag("nodeobit.forced", !p.ForcedBy.IsZero())
	a.text("nodeobit.budget", p.Budget)
}

func (a *attributes) owner(kind, name string) {
	switch kind {
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job":
		a.text("k8s."+strings.ToLower(kind)+".name", name)
	}
}

func findingAttributes(f rules.Finding) attributes {
	evidence := make([]string, len(f.Evidence))
	for i, e := range f.Evidence {
		evidence[i] = e.At.UTC().Format(time.RFC3339) + " " + e.Text
	}
	return attributes{
		attribute.String("nodeobit.rule", string(f.Rule)), attribute.String("nodeobit.severity", string(f.Severity)),
		attribute.String("nodeobit.message", f.Message), attribute.StringSlice("nodeobit.evidence", evidence),
		attribute.String("nodeobit.next", f.Next),
	}
}

func actionAttributes(action lifecycle.Action) attributes {
	a := attributes{attribute.String("nodeobit.action", action.Name), attribute.String("nodeobit.action.result", string(action.Result))}
	a.text("nodeobit.message", action.Detail)
	return a
}
