package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

const (
	// launchTime is how soon after choosing a node Karpenter creates its replacement.
	launchTime = 5 * time.Second
	// commandTime is how close together Karpenter marks the nodes of one command.
	commandTime = time.Second
	maxSiblings = 32
)

// Relation says how two disruptions belong together.
type Relation string

// The relations, as seen from the disruption that holds the [Link].
const (
	SameCommand  Relation = "same-command"
	ReplacedNode Relation = "replaces"
	ReplacedBy   Relation = "replaced-by"
)

// Link points to a related disruption.
type Link struct {
	Relation Relation `json:"relation"`
	TraceID  string   `json:"traceID"`
	Node     string   `json:"node"`
}

// Relate links the nodes of one command, and each node with its replacement. Only Karpenter's log
// names a command; otherwise it is the nodes that it took for one cause in the same second.
func Relate(all []*Disruption) {
	type choice struct {
		*Disruption
		Fact
	}
	var choices []choice
	byClaim := map[string][]*Disruption{}
	for _, d := range all {
		byClaim[d.Claim] = append(byClaim[d.Claim], d)
		if f := d.choice(); f.Kind != "" && d.Cause != CauseRepair { // a repair takes one node
			choices = append(choices, choice{d, f})
		}
	}
	slices.SortFunc(choices, func(a, b choice) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.TraceID, b.TraceID)) })
	siblings := make([][]int, len(choices))
	for i := range choices {
		for j := i + 1; j < min(len(choices), i+1+maxSiblings); j++ {
			a, b := &choices[i], &choices[j]
			same := a.Disruption.Cause == b.Disruption.Cause && b.At.Sub(a.At) <= commandTime
			if a.Stamp != "" && b.Stamp != "" {
				same = a.Stamp == b.Stamp
			}
			if same && a.Name() != b.Name() {
				siblings[i], siblings[j] = append(siblings[i], j), append(siblings[j], i)
			}
		}
	}
	for i, a := range choices {
		a.Links = slices.Grow(a.Links, len(siblings[i]))
		for _, j := range siblings[i] {
			a.Links = append(a.Links, Link{SameCommand, choices[j].TraceID, choices[j].Name()})
		}
	}
	for _, d := range all {
		for _, claim := range d.Replacements {
			for _, next := range byClaim[claim] {
				d.link(ReplacedBy, next)
				next.link(ReplacedNode, d)
			}
		}
	}
}

func (d *Disruption) link(relation Relation, to *Disruption) {
	if l := (Link{relation, to.TraceID, to.Name()}); !slices.Contains(d.Links, l) {
		d.Links = append(d.Links, l)
	}
}

// choice is when Karpenter chose the node of its own accord. Its Stamp is the command, if known.
func (d *Disruption) choice() Fact {
	// Before 1.15 a repair is no command, and a reboot needs no replacement.
	repair := d.Cause == CauseRepair && d.Facts.Has(Chosen) && !d.Facts.Has(RebootRequested)
	if d.Disruptor != Karpenter || d.Cause != CauseUnderutilized && d.Cause != CauseEmpty && d.Cause != CauseDrifted && !repair {
		return Fact{}
	}
	choice := d.Facts.First(Tainted, Chosen)
	choice.Stamp = ""
	for _, f := range d.Facts.All(Chosen) {
		choice.Stamp = max(choice.Stamp, f.Stamp)
	}
	return choice
}

// replacementsOf finds the NodeClaims that were launched for a disruption just after this one was
// chosen. Nothing that Karpenter writes names the pair.
func (t *Tracker) replacementsOf(d *Disruption) []string {
	choice := d.choice()
	if choice.Kind == "" || d.Cause == CauseEmpty {
		return nil
	}
	var claims []string
	for second := choice.At.Unix(); second <= choice.At.Add(launchTime).Unix() && len(claims) == 0; second++ {
		if len(t.launches[second]) > maxSiblings {
			return nil // too many at once to tell which was this node's
		}
		for _, name := range t.launches[second] {
			if claim := t.claims[name]; claim != nil && name != d.Claim && claim.launchedFor(d.Cause, choice.Stamp) {
				claims = append(claims, name)
			}
		}
	}
	slices.Sort(claims)
	return claims
}

func (h *history) launchedFor(cause Cause, command string) bool {
	return !slices.ContainsFunc(h.moments.of(Replacing), func(f Fact) bool {
		return f.Detail != "" && f.Detail != string(cause) || f.Stamp != "" && command != "" && f.Stamp != command
	})
}

func linksFromFacts(facts Facts) []Link {
	var links []Link
	for _, f := range facts.All(Replaces) {
		links = append(links, Link{ReplacedNode, f.Stamp, f.Detail})
	}
	return links
}
