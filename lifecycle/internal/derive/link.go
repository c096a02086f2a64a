package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// launchTime is how soon after choosing a node Karpenter creates its replacement.
	launchTime = 5 * time.Second
	// commandTime is how close together Karpenter marks the nodes of one command.
	commandTime = time.Second
	// MostInCommand is how many nodes are linked at most, as those of one command.
	MostInCommand = 32
)

// Relate links the nodes of one command, and each node with its replacement. Only Karpenter's log
// names a command; otherwise it is the nodes that it took for one cause in the same second.
func Relate(all []*lifecycle.Disruption) {
	choices := choicesOf(all)
	for i, d := range choices {
		d.Links = appendSameCommand(d.Links, choices, i)
	}
	RelateReplacements(all)
}

// RelateReplacements links each node with its replacement.
func RelateReplacements(all []*lifecycle.Disruption) { eachReplacement(all, link) }

// RelateTo gives the disruption its links to the others, which it leaves as they are.
func RelateTo(d *lifecycle.Disruption, others []*lifecycle.Disruption) {
	all := append([]*lifecycle.Disruption{d}, others...)
	choices := choicesOf(all)
	if i := slices.IndexFunc(choices, func(c choice) bool { return c.Disruption == d }); i >= 0 {
		d.Links = appendSameCommand(d.Links, choices, i)
	}
	eachReplacement(all, func(from *lifecycle.Disruption, relation lifecycle.Relation, to *lifecycle.Disruption) {
		if from == d {
			link(d, relation, to)
		}
	})
}

func eachReplacement(all []*lifecycle.Disruption, visit func(from *lifecycle.Disruption, _ lifecycle.Relation, to *lifecycle.Disruption)) {
	byClaim := make(map[string][]*lifecycle.Disruption, len(all))
	for _, d := range all {
		byClaim[d.Claim] = append(byClaim[d.Claim], d)
	}
	for _, d := range all {
		for _, claim := range d.Replacements {
			for _, next := range byClaim[claim] {
				visit(d, lifecycle.ReplacedBy, next)
				visit(next, lifecycle.ReplacedNode, d)
			}
		}
	}
}

func link(d *lifecycle.Disruption, relation lifecycle.Relation, to *lifecycle.Disruption) {
	l := lifecycle.Link{Relation: relation, TraceID: to.TraceID, Node: to.Name()}
	if !slices.Contains(d.Links, l) {
		d.Links = append(d.Links, l)
	}
}

type choice struct {
	*lifecycle.Disruption
	at      time.Time
	command string
}

// choicesOf returns the oldest first.
func choicesOf(all []*lifecycle.Disruption) (choices []choice) {
	for _, d := range all {
		if f := choiceOf(d); f.Kind != "" && d.Cause != lifecycle.CauseRepair { // a repair takes one node
			choices = append(choices, choice{d, f.At, f.Stamp})
		}
	}
	slices.SortFunc(choices, func(a, b choice) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.TraceID, b.TraceID)) })
	return choices
}

func appendSameCommand(links []lifecycle.Link, choices []choice, own int) []lifecycle.Link {
	found := make([]lifecycle.Link, 0, 2*MostInCommand)
	a := &choices[own]
	for i := max(own-MostInCommand, 0); i < min(len(choices), own+1+MostInCommand); i++ {
		b := &choices[i]
		same := a.Cause == b.Cause && b.at.Sub(a.at).Abs() <= commandTime
		if a.command != "" && b.command != "" {
			same = a.command == b.command
		}
		if same && a.Name() != b.Name() {
			found = append(found, lifecycle.Link{Relation: lifecycle.SameCommand, TraceID: b.TraceID, Node: b.Name()})
		}
	}
	return append(links, found...)
}

// choiceOf is when Karpenter chose the node of its own accord. Its Stamp is the command, if known.
func choiceOf(d *lifecycle.Disruption) lifecycle.Fact {
	// Before 1.15 a repair is no command, and a reboot needs no replacement.
	repair := d.Cause == lifecycle.CauseRepair && d.Facts.Has(lifecycle.Chosen) && !d.Facts.Has(lifecycle.RebootRequested)
	voluntary := d.Cause == lifecycle.CauseUnderutilized || d.Cause == lifecycle.CauseEmpty || d.Cause == lifecycle.CauseDrifted
	if d.Disruptor != lifecycle.Karpenter || !voluntary && !repair {
		return lifecycle.Fact{}
	}
	choice := d.Facts.First(lifecycle.Tainted, lifecycle.Chosen)
	choice.Stamp = ""
	for _, f := range d.Facts.All(lifecycle.Chosen) {
		choice.Stamp = max(choice.Stamp, f.Stamp)
	}
	return choice
}

func addReplacements(d *draft) {
	linkBirth(d, lifecycle.OwnBirth, d.Subject)
	for _, launch := range replacementsOf(d) {
		d.Replacements = append(d.Replacements, launch.Claim)
		linkBirth(d, lifecycle.ReplacementBirth, launch.Subject)
		if d.Outcome == lifecycle.OutcomeCancelled && launch.Watched && !lifecycle.Precedes(launch.Initialized, d.End) {
			d.NotJoined = append(d.NotJoined, launch.Claim)
		}
	}
	for _, f := range d.Facts.All(lifecycle.Replaces) {
		d.Links = append(d.Links, lifecycle.Link{Relation: lifecycle.ReplacedNode, TraceID: f.Stamp, Node: f.Detail})
	}
}

// linkBirth leaves out a NodeClaim whose UID is not known, since the birth's ID follows from that.
func linkBirth(d *draft, relation lifecycle.Relation, of lifecycle.Subject) {
	if id := of.BirthTraceID(); id != "" && (of.Claim == "" || of.ClaimUID != "") {
		d.BirthLinks = append(d.BirthLinks, lifecycle.Link{Relation: relation, TraceID: id, Node: of.Name()})
	}
}

// replacementsOf finds the NodeClaims that were launched for a disruption just after this one was
// chosen. Nothing that Karpenter writes names the pair.
func replacementsOf(d *draft) []Launch {
	choice := choiceOf(d.Disruption)
	if choice.Kind == "" || d.Cause == lifecycle.CauseEmpty {
		return nil
	}
	isForAnother := func(f lifecycle.Fact) bool {
		return f.Detail != "" && f.Detail != string(d.Cause) || f.Stamp != "" && choice.Stamp != "" && f.Stamp != choice.Stamp
	}
	var claims []Launch
	for second, last := choice.At.Unix(), choice.At.Add(launchTime).Unix(); second <= last; second++ {
		launches, earlier := d.life.in.Cluster.LaunchedAt(second), claims
		if len(earlier)+len(launches) > MostInCommand {
			break // too many at once to tell which was this node's
		}
		for _, launch := range launches {
			// One command's NodeClaims are created together, but Karpenter can tell of each a second after the last.
			isOfCommand := len(earlier) == 0 || !launch.Created.IsZero() && launch.Created.Equal(earlier[0].Created)
			if isOfCommand && len(launch.Replacing) > 0 && launch.Claim != d.Claim && !slices.ContainsFunc(launch.Replacing, isForAnother) {
				claims, last = append(claims, launch), min(choice.At.Add(launchTime).Unix(), second+1)
			}
		}
	}
	slices.SortFunc(claims, func(a, b Launch) int { return cmp.Compare(a.Claim, b.Claim) })
	return slices.CompactFunc(claims, func(a, b Launch) bool { return a.Claim == b.Claim })
}
