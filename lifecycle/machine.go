package lifecycle

import "cmp"

// Subject identifies a machine.
type Subject struct {
	Node       string `json:"node"`
	NodeUID    string `json:"nodeUID,omitempty"`
	Claim      string `json:"nodeClaim"`
	ClaimUID   string `json:"nodeClaimUID,omitempty"`
	ProviderID string `json:"providerID,omitempty"`
}

// Name is the Node's name or, if there never was one, the NodeClaim's.
func (s Subject) Name() string { return cmp.Or(s.Node, s.Claim) }

// Machine returns the key that the subject is stored under.
func (s Subject) Machine() Machine {
	if s.Node != "" {
		return Machine{Node: s.Node}
	}
	return Machine{Claim: s.Claim}
}

// JoinedWith joins what two observations know. Of two values the greater is kept, so that their order cannot matter.
func (s Subject) JoinedWith(o Subject) Subject {
	return Subject{max(s.Node, o.Node), max(s.NodeUID, o.NodeUID), max(s.Claim, o.Claim),
		max(s.ClaimUID, o.ClaimUID), max(s.ProviderID, o.ProviderID)}
}

// Machine is a Node's name or, while it has no Node, a NodeClaim's. Node names are reused, so one
// Machine can have many lives.
type Machine struct{ Node, Claim string }

// Traits describe a machine.
type Traits struct {
	Pool           string `json:"pool,omitempty"`
	InstanceType   string `json:"instanceType,omitempty"`
	CapacityType   string `json:"capacityType,omitempty"`
	Region         string `json:"region,omitempty"`
	Zone           string `json:"zone,omitempty"`
	KubeletVersion string `json:"kubeletVersion,omitempty"`
}

// JoinedWith joins what two observations know, as [Subject.JoinedWith] does.
func (t Traits) JoinedWith(o Traits) Traits {
	return Traits{max(t.Pool, o.Pool), max(t.InstanceType, o.InstanceType), max(t.CapacityType, o.CapacityType),
		max(t.Region, o.Region), max(t.Zone, o.Zone), max(t.KubeletVersion, o.KubeletVersion)}
}

// Fargate is the [Traits.CapacityType] of a node that EKS makes for one pod, and removes after it.
const Fargate = "fargate"
