package check

import (
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

var evictionHeld = Check{"eviction-held", func(s *survey) {
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return p.HeldUntil.After(s.now()) }) {
		last := slices.MaxFunc(g.pods, func(a, b *pod) int { return a.HeldUntil.Compare(b.HeldUntil) })
		s.reportServing(Finding{
			Severity: rules.Info, Object: g.Object,
			Message: describe(g.Object) + " is on a node that is being drained. The action surge holds its pod " + last.name +
				" until a new one is ready, for at most another " + phrase.Span(last.HeldUntil.Sub(s.now())) +
				". After that the pod is evicted all the same.",
			Fix: rules.HowFarReplacementIs(g.Namespace),
		}, g.pods)
	}
}}
