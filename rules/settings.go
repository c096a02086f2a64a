package rules

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Settings are the rules' thresholds.
type Settings struct {
	// GraceSlack is by how much a grace period may fall short: a deadline rounds it down.
	GraceSlack       time.Duration
	DrainStall       time.Duration
	VolumeStall      time.Duration
	TerminationStall time.Duration
	// DaemonSetRecreations is how often a DaemonSet's pod must be made again to be cycling.
	DaemonSetRecreations int
	// StormPods is how many of a workload's new pods the dying node must throw out to make a storm.
	StormPods int
	// OutageSlack is for how long a workload may have no pod that serves.
	OutageSlack time.Duration
	ShortLife   time.Duration
	// Overstay is how long symptoms are expected: after the node went down or, until it does,
	// after its drain or terminate call.
	Overstay time.Duration
	// Linger is how long they are expected after the Node is gone, as its pods outlive it.
	Linger time.Duration
	// JoinStall is how long a new Node may take to turn Ready, and so the longest that its symptoms are expected.
	JoinStall time.Duration
	// BirthStall is how long a whole birth may take.
	BirthStall time.Duration
	// RotationStall is how long a pool with drifted nodes may go without losing one.
	RotationStall time.Duration
	// RegistrationTimeout is how long Karpenter waits for a NodeClaim to register.
	RegistrationTimeout time.Duration
	// SurgeLimit is the longest that surge holds an eviction.
	SurgeLimit time.Duration
	// PreStopSleep is the sleep that pre-stop gives a pod.
	PreStopSleep time.Duration
	// BalancerWait is how long await-balancers keeps a node after it was taken out of its load balancers.
	BalancerWait time.Duration
	// Enforced names the actions that are on.
	Enforced []ActionName
	// Severities overrides rules' severities.
	Severities map[Name]Severity
	// Pools and Namespaces hold what differs for the nodes of a pool and for the pods of a namespace.
	Pools, Namespaces map[string]Override
}

// Override changes a copy of the settings. It must replace Severities, not write to it.
type Override func(*Settings)

// DefaultSettings returns the documented defaults.
func DefaultSettings() Settings {
	return Settings{
		GraceSlack:           2 * time.Second,
		DrainStall:           10 * time.Minute,
		VolumeStall:          5 * time.Minute,
		TerminationStall:     10 * time.Minute,
		DaemonSetRecreations: 2,
		StormPods:            5,
		ShortLife:            10 * time.Minute,
		Overstay:             10 * time.Minute,
		Linger:               3 * time.Minute,
		JoinStall:            5 * time.Minute,
		BirthStall:           10 * time.Minute,
		RotationStall:        30 * time.Minute,
		RegistrationTimeout:  lifecycle.RegistrationTimeout,
		SurgeLimit:           5 * time.Minute,
		PreStopSleep:         5 * time.Second,
		BalancerWait:         time.Minute,
	}
}

// ForPool returns the settings for that pool's nodes.
func (s Settings) ForPool(pool string) Settings { return s.with(s.Pools[pool]) }

// ForNamespace returns the settings for that namespace's pods. After [Settings.ForPool], the namespace wins.
func (s Settings) ForNamespace(namespace string) Settings { return s.with(s.Namespaces[namespace]) }

func (s Settings) with(override Override) Settings {
	if override == nil {
		return s
	}
	changed := s
	override(&changed)
	return changed
}

// SeverityOf returns the severity of a finding about those objects: the highest that any of their
// namespaces gives it, or else the usual one. It is [Off] if nothing is to be reported.
func (s Settings) SeverityOf(name Name, usual Severity, about []Object) Severity {
	highest := Off
	if len(about) == 0 {
		about = []Object{{}}
	}
	for _, object := range about {
		severity, set := s.ForNamespace(object.Namespace).Severities[name]
		if !set {
			severity = usual
		}
		if severity.rank() > highest.rank() {
			highest = severity
		}
	}
	return highest
}
