package tracing

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/nodeobit/nodeobit/rules"
)

// A key counts the repeats of a step, so it shifts when an obituary loses an earlier one, as a shortened one does.
// A span that was sealed is therefore recognized by what it is about and when it happened, and not by its ID alone.

// subject is what a span is about.
type subject struct{ name, namespace, pod, message string }

// partIn returns the part that the attribute holds, or nil.
func (s *subject) partIn(attribute string) *string {
	switch attribute {
	case "k8s.namespace.name":
		return &s.namespace
	case "k8s.pod.name":
		return &s.pod
	case "nodeobit.message":
		return &s.message
	}
	return nil
}

func (s *span) subject() subject {
	about := subject{name: s.name}
	if s.pod != nil {
		about.namespace, about.pod = s.pod.Namespace, s.pod.Name
	}
	if s.act != nil {
		about.message = s.act.Detail
	}
	return about
}

func textOf(attributes []*commonpb.KeyValue, key string) string {
	for _, a := range attributes {
		if a.GetKey() == key {
			return a.GetValue().GetStringValue()
		}
	}
	return ""
}

// overlaps allows for a second, within which two observers can sharpen a stamp differently.
func (s *span) overlaps(sealed Span) bool {
	return s.start.Before(sealed.end.Add(time.Second)) && sealed.start.Before(s.end.Add(time.Second))
}

// match returns the sealed form of each span that has one, by key.
func (t *tree) match(sealed []Span, idOf func(key string) trace.SpanID) map[string]Span {
	left, matched := make(map[subject][]Span, len(sealed)), make(map[string]Span, len(sealed))
	for _, s := range sealed {
		left[s.about] = append(left[s.about], s)
	}
	if len(sealed) == 0 {
		return matched
	}
	take := func(same func(*span, Span) bool) {
		for i := range t.spans {
			s := &t.spans[i]
			if _, done := matched[s.key]; done || s.name == recoverName { // which is sealed with the root
				continue
			}
			about := s.subject()
			if j := slices.IndexFunc(left[about], func(sealed Span) bool { return same(s, sealed) }); j >= 0 {
				matched[s.key] = left[about][j]
				left[about] = slices.Delete(left[about], j, j+1)
			}
		}
	}
	take(func(s *span, sealed Span) bool { return !s.repeats || s.overlaps(sealed) })
	if t.corrected {
		take(func(s *span, sealed Span) bool { return sealed.ID() == idOf(s.key) })
	}
	return matched
}

// settleIDs returns what gives each key its ID, and the spans that were sealed before. No other span gets the ID of one of those.
func (t *tree) settleIDs(sealed []Span, idOf func(key string) trace.SpanID, salt string) (func(string) trace.SpanID, map[string]Span) {
	taken := make(map[trace.SpanID]bool, len(sealed))
	for _, s := range sealed {
		taken[s.ID()] = true
	}
	ids, matched := map[string]trace.SpanID{rootName: idOf(rootName)}, t.match(sealed, idOf)
	for key, before := range matched {
		ids[key] = before.ID()
	}
	// A child can be sealed before its parent, as an eviction is before the drain. The parent takes the ID that it named.
	for _, s := range t.spans[1:] {
		before, isSealed := matched[s.key]
		if !isSealed {
			continue
		}
		if parent := before.parent; parent.IsValid() && parent != ids[rootName] && !ids[s.parent].IsValid() && !taken[parent] {
			ids[s.parent], taken[parent] = parent, true
		}
	}
	return func(key string) trace.SpanID {
		if ids[key].IsValid() {
			return ids[key]
		}
		key += salt
		for taken[idOf(key)] {
			key += "+"
		}
		return idOf(key)
	}, matched
}

// makeUpFor has the root cover the spans that were sealed before, and carry the findings that came too late for them.
func (t *tree) makeUpFor(sealed map[string]Span) {
	root := &t.spans[0]
	for _, s := range t.spans[1:] {
		before, ok := sealed[s.key]
		if !ok {
			continue
		}
		root.cover(before.start, before.end)
		for _, f := range s.findings {
			if !before.tells(f) {
				root.findings = append(root.findings, f)
			}
		}
	}
	slices.SortStableFunc(root.findings, func(a, b rules.Finding) int { // the worst first, as the obituary has them
		switch {
		case a.Severity == b.Severity:
			return 0
		case a.Severity.AtLeast(b.Severity):
			return -1
		}
		return 1
	})
}

func (s Span) tells(f rules.Finding) bool {
	return slices.ContainsFunc(s.events(), func(e *tracepb.Span_Event) bool {
		return e.GetName() == string(f.Rule) && textOf(e.GetAttributes(), "nodeobit.message") == f.Message
	})
}
