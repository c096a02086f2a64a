package rules

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Birth is a node's birth with its verdict.
type Birth struct {
	lifecycle.Birth
	// Cluster names the cluster, where that is known.
	Cluster  string    `json:"cluster,omitempty"`
	Findings []Finding `json:"findings"`
	// Symptoms is the verdict on the node's NotReady, and on the Pending of its [Birth.ExpectedPods].
	Symptoms Symptoms `json:"symptoms"`
}

// JudgeBirth applies the rules about births as of b.AsOf.
func JudgeBirth(b lifecycle.Birth, s Settings) Birth {
	s = s.ForPool(b.Pool)
	judged := Birth{Birth: b, Findings: []Finding{}, Symptoms: symptomsOfBirth(&b, s)}
	if f, found := stallOf(&b, s); found {
		f.Rule, f.Severity = BirthStalled, s.SeverityOf(BirthStalled, birthStalled.Severity, nil)
		if f.Severity != Off {
			judged.Findings = append(judged.Findings, f)
		}
	}
	return judged
}

// Worst is the highest severity among the findings; empty if there are none.
func (b *Birth) Worst() Severity { return worstOf(b.Findings) }

// ExpectedPods are the DaemonSet pods that show no sign of being broken. They stay once they run, since an alert on a pod outlives that.
func (b *Birth) ExpectedPods() (pods []lifecycle.StartingPod) {
	for _, p := range b.DaemonSetPods {
		if p.Fault == "" {
			pods = append(pods, p)
		}
	}
	return pods
}

// BrokenPods words each DaemonSet pod that is not Ready by its own fault. On a node that went down, none is known to be.
func BrokenPods(b *lifecycle.Birth) (pods []Object, sentences []string) {
	for _, p := range b.DaemonSetPods {
		if p.Waiting && p.Fault != "" && b.Down.IsZero() {
			pods = append(pods, Object{string(lifecycle.ObjectPod), p.Namespace, p.Name})
			sentences = append(sentences, p.Namespace+"/"+p.Name+" "+podFaults[p.Fault])
		}
	}
	return pods, sentences
}

func symptomsOfBirth(b *lifecycle.Birth, settings Settings) Symptoms {
	if b.NodeCreated.IsZero() {
		return Symptoms{Reason: "it has no Node"}
	}
	if b.ReadyUnseen {
		return Symptoms{Reason: "the node may have been Ready, and have failed, before it was first seen"}
	}
	s := Symptoms{From: b.NodeCreated, Until: b.NodeCreated.Add(settings.JoinStall), Reason: "the node is joining"}
	endAt := func(at time.Time, reason string) {
		if !at.IsZero() && !at.After(s.Until) {
			s.Until, s.Reason = at, reason
		}
	}
	if !b.AsOf.Before(s.Until) {
		s.Reason = "the time for joining is over"
	}
	if ready := lifecycle.Earliest(b.Ready, b.End); !ready.IsZero() {
		endAt(ready.Add(lifecycle.PodStartTime), "the node is Ready, and its pods get a minute to start")
	}
	endAt(b.Down, "the node went down or was deleted")
	if b.Silent {
		endAt(b.AsOf, "the kubelet stopped renewing its Lease")
	}
	s.Expected = b.AsOf.Before(s.Until)
	return s
}
