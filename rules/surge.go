package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// Surge holds the eviction of a Deployment's last ready pod until another serves. Package surge decides that as it
// happens; Due looks back, at the outages that it would have prevented.
var Surge = Action{
	Name: kube.SurgeAction, Step: lifecycle.StepDrain, What: "hold the eviction of a Deployment's last ready pod",
	Due: func(o *Obituary, s Settings) (due Due) {
		if !slices.ContainsFunc(o.Impact, hasOwnOutage) {
			return due
		}
		lost, departure := takenFrom(&o.Disruption), surge.DepartureOf(&o.Disruption)
		var outages []string
		for i := range o.Impact {
			impact := &o.Impact[i]
			if l := lost[impact.Workload]; o.Planned && l.causedOutage(impact) && l.whyNoSurge(impact, departure, s) == "" {
				due.Since = lifecycle.Earliest(due.Since, l.drained)
				outages = append(outages, fmt.Sprintf("%s (%s)", impact.Key(), phrase.Span(impact.Down())))
			}
		}
		due.What = "prevent the outage of " + phrase.SomeOf(outages)
		return due
	},
}

func hasOwnOutage(i lifecycle.Impact) bool { return len(i.Outages) > 0 && i.Outages[0].LastPodOn == "" }

// podsTaken is how a disruption took one workload's pods.
type podsTaken struct {
	// drained is when a drain took the first.
	drained time.Time
	// pod is one that was there when the disruption began: the last to be evicted, if any was.
	pod *lifecycle.Pod
}

func takenFrom(d *lifecycle.Disruption) map[lifecycle.Workload]podsTaken {
	lost := map[lifecycle.Workload]podsTaken{}
	for i := range d.Pods {
		p := &d.Pods[i]
		l := lost[p.Workload()]
		l.drained = lifecycle.Earliest(l.drained, p.DrainedAt())
		if !p.Rejected && (l.pod == nil || p.Evicted.After(l.pod.Evicted)) {
			l.pod = p
		}
		lost[p.Workload()] = l
	}
	return lost
}

// causedOutage reports whether an eviction, which a webhook can refuse, left the workload with no pod that served.
func (l podsTaken) causedOutage(i *lifecycle.Impact) bool {
	return hasOwnOutage(*i) && l.pod != nil && !l.pod.Evicted.IsZero() && l.pod.Evicted.Before(i.Outages[0].Start.Add(lifecycle.Tolerance))
}

// whyNoSurge says why surge could not have prevented the outage; empty if it could.
func (l podsTaken) whyNoSurge(i *lifecycle.Impact, departure surge.Departure, s Settings) string {
	p := l.pod
	traits := surge.Traits{Kind: i.Kind, Strategy: i.Strategy, OptedOut: p.OptedOut, NoReadinessProbe: p.NoReadinessProbe}
	switch {
	case traits.WhyNot() != "":
		return traits.WhyNot()
	case p.MountsClaim:
		return surge.UnknownClaim
	case i.Obstacle.Reason == lifecycle.QuotaFull:
		return surge.QuotaFull
	case i.IsDown():
		return "no new pod has turned ready"
	}
	length := s.ForNamespace(i.Namespace).SurgeLimit
	own := surge.Bound{At: l.drained.Add(length), Reason: "surge waits for " + phrase.Span(length) + " at most"}
	switch limit := departure.Limit(own, l.drained, p.GracePeriod()); {
	case !limit.At.After(l.drained):
		return "after its grace period of " + phrase.Span(p.GracePeriod()) + ", " + limit.Reason
	case i.Outages[0].End.After(limit.At):
		return "its new pod was too slow, and " + limit.Reason
	}
	return ""
}

// adviseProtection says which action prevents such an outage, or why none can.
func (e *evaluation) adviseProtection(i *lifecycle.Impact, l podsTaken) string {
	switch {
	case !e.Planned || l.pod == nil:
		return ""
	case e.skipsTolerating(l.pod):
		return "Or " + e.settings.howToProtect(i.Namespace, DrainTolerating.Name, Surge.Name) + "."
	case !l.causedOutage(i):
		return ""
	case !l.pod.HeldUntil.IsZero():
		return "The action surge held its pod, but had to let it go before another was ready."
	}
	if reason := l.whyNoSurge(i, surge.DepartureOf(e.Disruption), e.settings); reason != "" {
		return "The action surge cannot prevent this: " + reason + "."
	}
	if e.settings.enforces(Surge.Name) && storedAsOff(e.Actions, Surge.Name) == nil {
		return "" // what it withheld has the reason
	}
	return "Or " + e.settings.howToProtect(i.Namespace, Surge.Name) + "."
}

// UnheldPods returns, for each workload that an eviction left with no pod that served, the pod that surge did not hold.
func (o *Obituary) UnheldPods() (pods []*lifecycle.Pod) {
	if !slices.ContainsFunc(o.Impact, hasOwnOutage) {
		return nil
	}
	lost := takenFrom(&o.Disruption)
	for i := range o.Impact {
		impact := &o.Impact[i]
		if l := lost[impact.Workload]; l.causedOutage(impact) && l.pod.HeldUntil.IsZero() {
			pods = append(pods, l.pod)
		}
	}
	return pods
}

// SurgedPods returns the pods that serve although their Deployments do not count them, so that these read as short of pods.
func (o *Obituary) SurgedPods() (pods []*lifecycle.Pod) {
	if o.Outcome != lifecycle.OutcomeInProgress || isDownNow(o) {
		return nil
	}
	for i := range o.Pods {
		p := &o.Pods[i]
		if !p.Surged.IsZero() && p.Began().IsZero() && p.ReadySince.After(p.Unready) {
			pods = append(pods, p)
		}
	}
	return pods
}
