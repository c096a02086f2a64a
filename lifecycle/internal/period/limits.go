package period

import "time"

// The lengths of time that the store and the derivation must agree on.
const (
	// MissedRenewal is how long after its last renewal a kubelet that went silent had surely stopped.
	MissedRenewal = 15 * time.Second
	// LongestLag is how late a watch can be before that time counts as a gap.
	LongestLag = 35 * time.Second
	// ActionLead is how long before its disruption opens an action can belong to it: an unregistered
	// node is drained ahead of its timeout.
	ActionLead = 20 * time.Minute
	// Truncation is what a stamp loses on average by being cut to the second.
	Truncation = time.Second / 2
)
