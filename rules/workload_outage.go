package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

const collectReplicas = "the workloads' ready replicas from your metrics; next time, `nodeobit record`"

// WorkloadOutage finds a displaced workload that had no pod that served, or that is not back in time. It is only
// info for a single replica that came back.
const WorkloadOutage Name = "workload-outage"

var workloadOutage = Rule{WorkloadOutage, Warning, func(e *evaluation) {
	e.admitUnseenImpact()
	var hurt []hurtWorkload
	for i := range e.Impact {
		if h := e.harmTo(&e.Impact[i]); h.severity != Off {
			hurt = append(hurt, h)
		}
	}
	if len(hurt) == 0 {
		return
	}
	lost := takenFrom(e.Disruption)
	wasOnlyCalledUnknown := len(e.Outages) > 0 && !slices.ContainsFunc(e.Outages, func(o lifecycle.Outage) bool { return !o.WasFalse() })
	for i := range hurt {
		hurt[i].wasOnlyMarked = wasOnlyCalledUnknown
		if e.Outcome == lifecycle.OutcomeCancelled {
			hurt[i].calledOff = e.End
		}
		at := lost[hurt[i].Workload].drained
		hurt[i].wasDrained = !at.IsZero() && at.Before(hurt[i].since.Add(lifecycle.Tolerance))
		hurt[i].protection = e.adviseProtection(hurt[i].Impact, lost[hurt[i].Workload])
		h := hurt[i]
		e.verdict.Harms = append(e.verdict.Harms,
			Harm{h.Workload, WorkloadOutage, h.severity, h.began(), h.Followed(), h.sentence(), h.next()})
	}
	for _, ofNamespace := range byNamespace(hurt, func(h *hurtWorkload) string { return h.Namespace }) {
		f := outageFinding(ofNamespace)
		e.reportAs(ofNamespace[0].severity, f)
	}
}}

// hurtWorkload is one workload's part in a finding.
type hurtWorkload struct {
	*lifecycle.Impact
	// outages are those that this disruption answers for, and down is their sum.
	outages []lifecycle.WorkloadOutage
	down    time.Duration
	isLate  bool
	// wasDrained is false if its pods went down with the node, so that no budget was asked.
	wasDrained bool
	// wasOnlyMarked is true if the node read as Unknown while its kubelet lived.
	wasOnlyMarked bool
	// calledOff is when the disruption was cancelled, if it was.
	calledOff time.Time
	// protection says what the actions that protect workloads can do about it.
	protection string
	// severity is what the settings make of it, and since when it has had that.
	severity  Severity
	since     time.Time
	isOngoing bool
}

func (e *evaluation) harmTo(i *lifecycle.Impact) hurtWorkload {
	settings, until := e.settings.ForNamespace(i.Namespace), cmp.Or(i.End, e.AsOf)
	h := hurtWorkload{Impact: i, severity: Off, isLate: !i.LateSince.IsZero() && until.Sub(i.Start) > settings.OutageSlack}
	for _, o := range i.Outages {
		// One outage is one finding.
		if o.LastPodOn != "" {
			h.isLate = h.isLate && (i.LateSince.Before(o.Start) || i.LateSince.After(cmp.Or(o.End, until)))
		}
	}
	if h.outages, h.down = i.OwnOutages(e.AsOf); len(h.outages) == 0 || h.down <= settings.OutageSlack {
		h.outages, h.down = nil, 0
	}
	configured, isConfigured := settings.Severities[WorkloadOutage]
	switch {
	case h.down > 0 && (i.Wanted > 1 || isConfigured):
		h.severity, h.since = cmp.Or(configured, Warning), h.outages[0].Start
	case h.isLate:
		h.severity, h.since = cmp.Or(configured, Warning), i.LateSince
	case h.down > 0:
		h.severity, h.since = Info, h.outages[0].Start
	}
	h.isOngoing = i.Followed() && (h.isLate || settings.OutageSlack > 0 && h.down > 0 && i.IsDown())
	return h
}

// began is when the workload went down or, if it never did, lost its first pod.
func (h hurtWorkload) began() time.Time {
	if len(h.outages) > 0 {
		return h.outages[0].Start
	}
	return h.Start
}

// outageFinding sorts the workloads of one namespace, the most serious first.
func outageFinding(hurt []hurtWorkload) Finding {
	// The first object labels the alert, so it is the one that got there first: that cannot change.
	slices.SortStableFunc(hurt, func(a, b hurtWorkload) int {
		return cmp.Or(b.severity.Compare(a.severity), a.since.Compare(b.since))
	})
	f := Finding{At: hurt[0].since}
	for _, h := range hurt {
		f.Objects, f.Ongoing = append(f.Objects, objectOf(h.Workload)), f.Ongoing || h.isOngoing
		f.Evidence = append(f.Evidence, h.evidence()...)
	}
	slices.SortStableFunc(hurt, func(a, b hurtWorkload) int {
		return cmp.Or(b.severity.Compare(a.severity), cmp.Compare(b.downAtMost(), a.downAtMost()))
	})
	sentences := make([]string, len(hurt))
	for i, h := range hurt {
		sentences[i] = h.Key() + " " + h.clause()
	}
	f.Message, f.Next = hurt[0].sentence(), hurt[0].next()
	if len(hurt) > 1 {
		f.Message = fmt.Sprintf("%d workloads were hurt: %s.", len(hurt), phrase.SomeOf(sentences))
		f.Next = "For " + hurt[0].Key() + ": " + f.Next
	}
	return f
}

func (e *evaluation) admitUnseenImpact() {
	left := slices.ContainsFunc(e.Pods, func(p lifecycle.Pod) bool {
		return p.Role != lifecycle.RoleDaemonSet && p.Role != lifecycle.RoleStatic && p.Role != lifecycle.RoleKeeper && !p.Rejected &&
			!lifecycle.Earliest(p.Stopped(), p.Killed.At, p.Left()).IsZero()
	})
	switch {
	case !left:
	case !e.Coverage.Pods:
		e.cannotTell("whether the displaced workloads kept a ready pod", collectReplicas)
	case e.HasGap():
		e.cannotTell("whether the displaced workloads kept a ready pod while nothing watched", collectReplicas)
	}
}

func objectOf(w lifecycle.Workload) Object { return Object{w.Kind, w.Namespace, w.Name} }
