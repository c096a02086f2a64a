package report

import (
	"fmt"
	"io"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// mostFates keeps the answer for a whole workload short.
const mostFates = 10

// Fates says in a sentence each what became of the pods that were asked after, the latest last.
func Fates(w io.Writer, r Report, asked func(o *rules.Obituary, pod int) bool) error {
	var fates []string
	for i := range r.Obituaries {
		o := &r.Obituaries[i]
		for j := range o.Pods {
			if p := &o.Pods[j]; asked(o, j) {
				fates = append(fates, fmt.Sprintf("%s %s. Its node was %s: %s, %s.", p.Key(), fateOf(o, p), o.Name(), o.Cause, o.Outcome))
			}
		}
	}
	p := newPage(w)
	if earlier := len(fates) - mostFates; earlier > 0 {
		p.paragraph(normal, "", faint, fmt.Sprintf("Leaving out %s, which -o json has.", phrase.Count(earlier, "earlier pod")))
		fates = fates[earlier:]
	}
	for _, fate := range fates {
		p.paragraph(normal, "", bold, fate)
	}
	p.end()
	return p.Flush()
}

func fateOf(o *rules.Obituary, p *lifecycle.Pod) string {
	var fate string
	switch {
	case p.Rejected:
		return "was rejected by a kubelet that was shutting down"
	case !p.ForcedBy.IsZero():
		fate = "was deleted for the node's deadline at " + stamp(p.Deleted.At)
	case !p.Killed.At.IsZero():
		fate = "was killed by the node's shutdown at " + stamp(p.Killed.At)
	case !p.Evicted.IsZero():
		fate = "was evicted at " + stamp(p.Evicted)
	case p.Collected:
		return "never reported its end, and was removed after its node"
	case !p.Deleted.At.IsZero():
		fate = "was deleted at " + stamp(p.Deleted.At)
	case !p.Finished.IsZero():
		return "finished at " + stamp(p.Finished) + " UTC"
	case !p.Gone.IsZero():
		return "was gone by " + stamp(p.Gone) + " UTC; how it went was not seen"
	case o.Outcome == lifecycle.OutcomeTerminated:
		return "was not stopped before its node went"
	default:
		return "was left where it was"
	}
	fate += " UTC"
	if !p.Finished.IsZero() && !p.Stopped().IsZero() {
		fate += ", and stopped " + phrase.Span(p.Finished.Sub(p.Stopped())) + " later"
	}
	return fate
}
