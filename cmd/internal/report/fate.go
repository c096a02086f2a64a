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

// Fates says what a drain waits for now, then what became of the workloads whose pods were asked after, and then of those
// pods. The latest comes first.
func Fates(w io.Writer, r Report, asked func(*lifecycle.Pod) bool) error {
	var waits, workloads, fates []string
	told := map[string]bool{}
	for i := range slices.Backward(r.Obituaries) {
		o := &r.Obituaries[i]
		costs, summed := o.Costs(), map[lifecycle.Workload]bool{}
		for j := range o.Pods {
			p := &o.Pods[j]
			if !asked(p) {
				continue
			}
			switch wait := waitFor(o, p); {
			case told[p.Key()+p.UID]: // it stayed through an earlier disruption of its node
			case wait != "" && r.Current[o.TraceID]:
				waits = append(waits, wait)
			default:
				fates = append(fates, fmt.Sprintf("%s %s. Its node %s %s (%s).", p.Key(), fateOf(o, p), o.Name(), nodeFates[o.Outcome], causeOf(o)))
			}
			told[p.Key()+p.UID] = p.UID != ""
			if w := rules.WorkloadOf(p); !summed[w] {
				summed[w], workloads = true, append(workloads, fateOfWorkload(o, w, costs[w])...)
			}
		}
	}
	p := newPage(w)
	p.first(waits, "pod", bold)
	p.first(workloads, "answer", bold)
	p.first(fates, "pod", normal)
	return p.Flush()
}

func (p *page) first(sentences []string, noun string, s style) {
	for _, sentence := range sentences[:min(len(sentences), mostFates)] {
		p.paragraph(normal, "", s, sentence)
	}
	if more := len(sentences) - mostFates; more > 0 {
		p.paragraph(normal, "", faint, fmt.Sprintf("Leaving out %s, which -o json has.", phrase.Count(more, "more "+noun)))
	}
	if len(sentences) > 0 {
		p.end()
	}
}

// waitFor is empty unless something keeps the drain from evicting that pod.
func waitFor(o *rules.Obituary, p *lifecycle.Pod) string {
	if o.Outcome != lifecycle.OutcomeInProgress || o.DrainWait == nil || !p.Stopped().IsZero() {
		return ""
	}
	for _, b := range o.DrainWait.Blockers {
		// Any other pod may have been evicted since the record was written.
		isHeld := b.Reason != rules.NoEvictionSeen && b.Reason != rules.EvictedLater
		if isHeld && b.Pod.Namespace == p.Namespace && b.Pod.Name == p.Name {
			return fmt.Sprintf("The node %s is being drained (%s), and %s %s. %s", o.Name(), causeOf(o), p.Key(), b.Why, b.Next)
		}
	}
	return ""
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
	case o.Outcome == lifecycle.OutcomeInProgress:
		return "had not been evicted when the record was last written"
	default:
		return "was not evicted or stopped"
	}
	if !p.Finished.IsZero() && !p.Stopped().IsZero() {
		fate += ", and stopped " + phrase.Span(p.Finished.Sub(p.Stopped())) + " later"
	}
	return fate
}
