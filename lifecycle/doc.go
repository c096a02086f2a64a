// Package lifecycle has the model's values: what evidence says, an [Observation], and what follows from it, a [Disruption].
//
//	kube, evidence ─> Observation ─> tracker (the store) ─> internal/derive ─> Disruption
//
// The values answer questions about themselves and change nothing. No part of the model has a client, an exporter or a clock.
package lifecycle
