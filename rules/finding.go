package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Severity says who must look, and when.
type Severity string

// The severities.
const (
	Critical Severity = "critical" // pages
	Warning  Severity = "warning"  // a ticket
	Info     Severity = "info"
	// Off is only a setting: the rule reports nothing.
	Off Severity = "off"
)

// ParseSeverity reads a severity that a finding can have.
func ParseSeverity(text string) (Severity, error) {
	if s := Severity(text); s.rank() > 0 {
		return s, nil
	}
	return "", fmt.Errorf("%q is not a severity: use critical, warning or info", text)
}

// AtLeast reports whether a finding's severity is that serious or more.
func (s Severity) AtLeast(floor Severity) bool { return s.rank() > 0 && s.rank() >= floor.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) + 1 }

// Finding is one thing that went wrong.
type Finding struct {
	Rule     Name     `json:"rule"`
	Severity Severity `json:"severity"`
	// Message is one sentence.
	Message string `json:"message"`
	// At is when it went wrong, and Step the step at fault; empty is the whole disruption.
	At   time.Time          `json:"at"`
	Step lifecycle.StepName `json:"step,omitempty"`
	// Ongoing is true while the fault lasts and someone could still end it.
	Ongoing bool `json:"ongoing,omitempty"`
	// Objects are the victims or blockers.
	Objects  []Object   `json:"objects,omitempty"`
	Evidence []Evidence `json:"evidence"`
	// Next is the next thing to do.
	Next string `json:"next"`
}

// Object names an API object.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Evidence is one dated statement that a finding rests on.
type Evidence struct {
	At     time.Time        `json:"at"`
	Text   string           `json:"text"`
	Source lifecycle.Source `json:"source,omitzero"`
}

// NotKnown is a question that the evidence leaves open.
type NotKnown struct {
	Rule     Name   `json:"rule,omitempty"`
	Question string `json:"question"`
	// Collect says what would settle it.
	Collect string `json:"collect"`
}

const (
	collectCause = "Karpenter's log at debug level, the Events, or the API server's audit log"
	collectPods  = "the kubelet's log or the API server's audit log; next time, `nodeobit record`"
	collectDrain = "the Events and `kubectl get nodeclaims,nodes,pods -A -o yaml`; next time, `nodeobit record`"
	collectLease = "`kubectl get leases -n kube-node-lease -o yaml`"
	collectBirth = "Karpenter's log from the node's launch, or its Node or NodeClaim"
)

func cite(f lifecycle.Fact, text string) Evidence { return Evidence{f.At, text, f.Source} }

// citePod cites the first line that shows what the text says, or none.
func citePod(p *lifecycle.Pod, at time.Time, says lifecycle.Says, text string) Evidence {
	return Evidence{at, p.Key() + " " + text, p.Lines.First(says)}
}

// citeAt cites the fact of that time, if it is one of those kinds.
func (e *evaluation) citeAt(at time.Time, text string, kinds ...lifecycle.FactKind) Evidence {
	from, _ := slices.BinarySearchFunc(e.Facts, at, func(f lifecycle.Fact, at time.Time) int { return f.At.Compare(at) })
	for _, f := range e.Facts[from:] {
		if !f.At.Equal(at) {
			break
		}
		if slices.Contains(kinds, f.Kind) {
			return cite(f, text)
		}
	}
	return Evidence{At: at, Text: text}
}

func objectsOf(pods []lifecycle.Pod) []Object {
	objects := make([]Object, len(pods))
	for i, p := range pods {
		objects[i] = Object{string(lifecycle.ObjectPod), p.Namespace, p.Name}
	}
	return objects
}

// Compare orders severities from the least to the most serious.
func (s Severity) Compare(other Severity) int { return cmp.Compare(s.rank(), other.rank()) }
