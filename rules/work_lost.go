package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// WorkLost finds what nothing will run again: a Job that the disruption made fail for good, or a pod with no controller.
const WorkLost Name = "work-lost"

var workLost = Rule{WorkLost, Warning, func(e *evaluation) {
	var lost []loss
	for _, job := range e.FailedJobs {
		lost = append(lost, loss{objectOf(job.Workload), job.At, "failed for good (" + job.Reason + ") on losing its pod", job.Source})
	}
	// Only a pod's own state shows that it has no controller.
	for _, p := range e.workloadPods(func(p *lifecycle.Pod) bool { return p.Owner == "" && !p.Seen.IsZero() && !p.Placeholder }) {
		if at := e.TakenAt(&p); !at.IsZero() {
			object := Object{string(lifecycle.ObjectPod), p.Namespace, p.Name}
			source := p.Lines.First(lifecycle.SaysEvicted | lifecycle.SaysDeleted | lifecycle.SaysKilled | lifecycle.SaysLeft)
			lost = append(lost, loss{object, at, "was stopped, and has no controller to start it again", source})
		}
	}
	for _, l := range lost {
		if severity := e.settings.SeverityOf(WorkLost, Warning, []Object{l.Object}); severity != Off {
			e.verdict.Harms = append(e.verdict.Harms, Harm{
				Workload: lifecycle.Workload{Namespace: l.Namespace, Kind: l.Kind, Name: l.Name}, Rule: WorkLost, Severity: severity, At: l.at,
				Message: l.Namespace + "/" + l.Name + " " + l.text + ".", Next: lossFinding([]loss{l}).Next,
			})
		}
	}
	for _, ofNamespace := range byNamespace(lost, func(l *loss) string { return l.Namespace }) {
		e.report(lossFinding(ofNamespace))
	}
}}

type loss struct {
	Object
	at     time.Time
	text   string
	source lifecycle.Source
}

func lossFinding(lost []loss) Finding {
	// The first object labels the alert, so it is the one that was lost first.
	slices.SortStableFunc(lost, func(a, b loss) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.Name, b.Name)) })
	f := Finding{At: lost[0].at, Step: lifecycle.StepDrain}
	var jobs, pods []string
	for _, l := range lost {
		key := l.Namespace + "/" + l.Name
		f.Objects, f.Evidence = append(f.Objects, l.Object), append(f.Evidence, Evidence{l.at, key + " " + l.text, l.source})
		if l.Kind == "Job" {
			jobs = append(jobs, key)
		} else {
			pods = append(pods, key)
		}
	}
	failed := phrase.Count(len(jobs), "Job") + " failed for good (" + phrase.SomeOf(jobs) + ")"
	destroyed := "the disruption destroyed " + phrase.Count(len(pods), "pod") + " with no controller (" + phrase.SomeOf(pods) + ")"
	const forJobs = "Run the Job again. To have it retried, give it a podFailurePolicy that ignores the condition DisruptionTarget."
	const forPods = "Create the pod again if it is still needed, under a Deployment or a Job, which replace their pods."
	switch {
	case len(pods) == 0:
		f.Message, f.Next = "Work was lost: "+failed+".", forJobs
	case len(jobs) == 0:
		f.Message, f.Next = "Work was lost: "+destroyed+".", forPods
	default:
		f.Message, f.Next = "Work was lost: "+failed+", and "+destroyed+".", forJobs+" "+forPods
	}
	return f
}
