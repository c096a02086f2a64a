package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// mostFates keeps the answer for a whole workload short.
const mostFates = 10

var nodeFates = map[lifecycle.Outcome]string{
	lifecycle.OutcomeInProgress: "is being disrupted",
	lifecycle.OutcomeTerminated: "was terminated",
	lifecycle.OutcomeCancelled:  "began to leave, but stayed",
	lifecycle.OutcomeRecovered:  "went down and came back",
	lifecycle.OutcomeDrained:    "was drained",
}

// Fates says what became of the workloads whose pods were asked after, and then of those pods, the latest last.
func Fates(w io.Writer, r Report, asked func(*lifecycle.Pod) bool) error {
	var workloads, fates []string
	for i := range r.Obituaries {
		o := &r.Obituaries[i]
		costs, told := o.Costs(), map[lifecycle.Workload]bool{}
		for j := range o.Pods {
			p := &o.Pods[j]
			if !asked(p) {
				continue
			}
			fates = append(fates, fmt.Sprintf("%s %s. Its node %s %s (%s).", p.Key(), fateOf(o, p), o.Name(), nodeFates[o.Outcome], causeOf(o)))
			if w := rules.WorkloadOf(p); !told[w] {
				told[w], workloads = true, append(workloads, fateOfWorkload(o, w, costs[w])...)
			}
		}
	}
	p := newPage(w)
	p.latest(workloads, "answer", bold)
	p.latest(fates, "pod", normal)
	return p.Flush()
}

func (p *page) latest(sentences []string, noun string, s style) {
	if earlier := len(sentences) - mostFates; earlier > 0 {
		p.paragraph(normal, "", faint, fmt.Sprintf("Leaving out %s, which -o json has.", phrase.Count(earlier, "earlier "+noun)))
		sentences = sentences[earlier:]
	}
	for _, sentence := range sentences {
		p.paragraph(normal, "", s, sentence)
	}
	if len(sentences) > 0 {
		p.end()
	}
}

// fateOfWorkload has nothing to say of a workload that the disruption left alone.
func fateOfWorkload(o *rules.Obituary, w lifecycle.Workload, cost rules.Cost) []string {
	occasion := fmt.Sprintf("From %s, as the node %s was disrupted (%s): %s ", stampUTC(o.Start), o.Name(), causeOf(o), w.Kind)
	if i := slices.IndexFunc(o.Harms, func(h rules.Harm) bool { return h.Workload == w }); i >= 0 {
		return []string{occasion + o.Harms[i].Message + " " + o.Harms[i].Next}
	}
	i := slices.IndexFunc(o.Impact, func(i lifecycle.Impact) bool { return i.Workload == w })
	switch {
	case i < 0:
		return nil
	case len(o.Impact[i].Outages) > 0 || !o.Impact[i].LateSince.IsZero():
		return []string{occasion + w.Key() + " " + describeHarm(&o.Impact[i]) + "."}
	}
	return []string{occasion + w.Key() + " lost " + phrase.Count(max(cost.Pods, len(o.Impact[i].Pods)), "pod") + ", and kept serving."}
}

func fateOf(o *rules.Obituary, p *lifecycle.Pod) string {
	var fate string
	switch {
	case p.Rejected:
		return "was rejected by a kubelet that was shutting down"
	case !p.ForcedBy.IsZero():
		fate = "was deleted for the node's deadline at " + stampUTC(p.Deleted.At)
	case !p.Killed.At.IsZero():
		fate = "was killed by the node's shutdown at " + stampUTC(p.Killed.At)
	case !p.Evicted.IsZero():
		fate = "was evicted at " + stampUTC(p.Evicted)
	case p.Collected:
		return "never reported its end, and was removed after its node"
	case !p.Deleted.At.IsZero():
		fate = "was deleted at " + stampUTC(p.Deleted.At)
	case !p.Finished.IsZero():
		return "finished at " + stampUTC(p.Finished)
	case !p.Gone.IsZero():
		return "was gone by " + stampUTC(p.Gone) + "; how it went was not seen"
	case o.Outcome == lifecycle.OutcomeTerminated:
		return "was not stopped before its node went"
	default:
		return "was not evicted or stopped"
	}
	if !p.Finished.IsZero() && !p.Stopped().IsZero() {
		fate += ", and stopped " + phrase.Span(p.Finished.Sub(p.Stopped())) + " later"
	}
	return fate
}
