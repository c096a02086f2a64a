package tracing

import (
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/nodeobit/nodeobit/rules"
)

// A key counts the repeats of a step, so it shifts when an obituary loses an earlier one, as a shortened one does.
// A span that was sealed is therefore recognized by what it is about and when it happened, and not by its ID alone.

// subject is what a span is about.
type subject struct{ name, namespace, pod, message string }

func subjectOf(name string, text func(key string) string) subject {
	return subject{name, text("k8s.namespace.name"), text("k8s.pod.name"), text("nodeobit.message")}
}

func (s *span) subject() subject {
	return subjectOf(s.name, func(key string) string {
		i := slices.IndexFunc(s.attributes, func(a attribute.KeyValue) bool { return string(a.Key) == key })
		if i < 0 {
			return ""
		}
		return s.attributes[i].Value.AsString()
	})
}

func (s Span) subject() subject {
	return subjectOf(s.span.GetName(), func(key string) string { return textOf(s.span.GetAttributes(), key) })
}

func textOf(attributes []*commonpb.KeyValue, key string) string {
	for _, a := range attributes {
		if a.GetKey() == key {
			return a.GetValue().GetStringValue()
		}
	}
	return ""
}

func (s Span) start() time.Time { return time.Unix(0, int64(s.span.GetStartTimeUnixNano())) }
func (s Span) end() time.Time   { return time.Unix(0, int64(s.span.GetEndTimeUnixNano())) }

// overlaps allows for a second, within which two observers can sharpen a stamp differently.
func (s *span) overlaps(sealed Span) bool {
	return s.start.Before(sealed.end().Add(time.Second)) && sealed.start().Before(s.end.Add(time.Second))
}

// match returns the sealed form of each span that has one, by key.
func (t *tree) match(sealed []Span, idOf func(key string) trace.SpanID) map[string]Span {
	left, matched := map[subject][]Span{}, map[string]Span{}
	for _, s := range sealed {
		left[s.subject()] = append(left[s.subject()], s)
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

// settleIDs returns the ID of each key, and the spans that were sealed before. No other span gets the ID of one of those.
func (t *tree) settleIDs(sealed []Span, idOf func(key string) trace.SpanID, salt string) (map[string]trace.SpanID, map[string]Span) {
	taken := map[trace.SpanID]bool{}
	for _, s := range sealed {
		taken[s.ID()] = true
	}
	ids, matched := map[string]trace.SpanID{rootName: idOf(rootName)}, t.match(sealed, idOf)
	for key, before := range matched {
		ids[key] = before.ID()
	}
	// A child can be sealed before its parent, as an eviction is before the drain. The parent takes the ID that it named.
	for _, s := range t.spans[1:] {
		parent := matched[s.key].parentID()
		if parent.IsValid() && parent != ids[rootName] && !ids[s.parent].IsValid() && !taken[parent] {
			ids[s.parent], taken[parent] = parent, true
		}
	}
	for _, s := range t.spans[1:] {
		if ids[s.key].IsValid() {
			continue
		}
		key := s.key + salt
		for taken[idOf(key)] {
			key += "+"
		}
		ids[s.key] = idOf(key)
	}
	return ids, matched
}

// makeUpFor has the root cover the spans that were sealed before, and carry the findings that came too late for them.
func (t *tree) makeUpFor(sealed map[string]Span) {
	root := &t.spans[0]
	for _, s := range t.spans[1:] {
		before, ok := sealed[s.key]
		if !ok {
			continue
		}
		root.cover(before.start(), before.end())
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
	return slices.ContainsFunc(s.span.GetEvents(), func(e *tracepb.Span_Event) bool {
		return e.GetName() == string(f.Rule) && textOf(e.GetAttributes(), "nodeobit.message") == f.Message
	})
}
