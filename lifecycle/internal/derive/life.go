package derive

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// joinTime is how long before or after its Node's creation a joining kubelet leaves its first
// traces: an ownerless Lease, a NotReady condition.
const joinTime = 30 * time.Second

// life is one machine from its creation to its end: a Node, its NodeClaim, or both.
type life struct {
	in *Input
	lifecycle.Subject
	traits      lifecycle.Traits
	node, claim *Evidence // either may be empty, never nil
	facts       lifecycle.Facts
	actions     []lifecycle.Action
	// begin is the first sign of this life, and superseded that of the next under the same name.
	begin, superseded time.Time
	extent            extent
	// podsOfName has the pods of every life under the name, and ownPods those of this one.
	podsOfName func() *podSweep
	ownPods    *podSweep
	isFirst    bool
}

// noEvidence is never changed.
var noEvidence = &Evidence{}

// livesOf sorts out the evidence under one name, oldest life first.
func livesOf(in *Input) []*life {
	var lives []*life
	nameOnly := noEvidence
	for _, h := range in.Nodes {
		if h.NodeUID == "" && h.Seen.IsZero() {
			nameOnly = h
			continue
		}
		lives = append(lives, &life{node: h, claim: noEvidence, begin: cmp.Or(h.Facts.First(lifecycle.Created).At, h.FirstSign)})
	}
	sortLives(lives)
	lives = withClaims(lives, in.Claims)
	if len(lives) == 0 && in.Machine.Node != "" {
		lives = append(lives, &life{node: noEvidence, claim: noEvidence})
	}
	sortLives(lives)
	// Most machines are never disrupted, so their pods are unpacked late.
	podsOfName := sync.OnceValue(func() *podSweep { return newPodSweep(in.Cluster.PodsOn(in.Machine.Node)) })
	for i, l := range lives {
		l.in, l.podsOfName, l.isFirst = in, podsOfName, i == 0
		l.Subject = l.node.JoinedWith(l.claim.Subject)
		l.Node, l.NodeUID = in.Machine.Node, l.node.NodeUID
		l.traits = l.node.Traits().JoinedWith(l.claim.Traits())
		room := len(l.node.Facts) + len(l.claim.Facts) + len(nameOnly.Facts)/len(lives)
		l.facts = append(append(in.Scratch.Facts(room), l.node.Facts...), l.claim.Facts...)
		l.actions = slices.Concat(l.node.Actions, l.claim.Actions)
		if i > 0 {
			l.follow(lives[i-1])
		}
	}
	for _, l := range lives {
		l.extent = extentOf(l)
	}
	share(nameOnly, lives)
	for _, l := range lives {
		l.orderFacts()
	}
	return lives
}

// withClaims gives each NodeClaim to the life of the Node that it launched, or else a life of its own.
func withClaims(lives []*life, claims []*Evidence) []*life {
	byClaim, byInstance := map[string][]*life{}, map[string][]*life{}
	var unnamed []*life
	for _, l := range lives {
		if l.node.Claim != "" {
			byClaim[l.node.Claim] = append(byClaim[l.node.Claim], l)
		} else {
			byInstance[l.node.ProviderID] = append(byInstance[l.node.ProviderID], l)
			unnamed = append(unnamed, l)
		}
	}
	for _, claim := range claims {
		candidates := [][]*life{byClaim[claim.Claim], unnamed}
		if claim.ProviderID != "" {
			candidates = [][]*life{byClaim[claim.Claim], byInstance[claim.ProviderID], byInstance[""]}
		}
		if l := firstOf(claim, candidates); l != nil {
			l.claim = claim
			continue
		}
		begin := cmp.Or(claim.Facts.First(lifecycle.Created, lifecycle.Registered).At, claim.FirstSign)
		lives = append(lives, &life{node: noEvidence, claim: claim, begin: begin})
	}
	return lives
}

func firstOf(claim *Evidence, candidates [][]*life) *life {
	for _, lives := range candidates {
		// A Node whose name was taken again before the NodeClaim began is not its own.
		from := sort.Search(len(lives), func(i int) bool { return lives[i].begin.After(claim.FirstSign.Add(-joinTime)) })
		for _, l := range lives[max(from-1, 0):] {
			if l.isOf(claim) {
				return l
			}
		}
	}
	return nil
}

func sortLives(lives []*life) {
	slices.SortFunc(lives, func(a, b *life) int {
		return cmp.Or(a.begin.Compare(b.begin), cmp.Compare(a.node.NodeUID, b.node.NodeUID), cmp.Compare(a.claim.Claim, b.claim.Claim))
	})
}

// isOf reports whether this life's Node is the one that the NodeClaim launched.
func (l *life) isOf(claim *Evidence) bool {
	switch {
	case l.claim.Claim != "":
		return false
	case l.node.Claim != "":
		return l.node.Claim == claim.Claim
	case l.node.ProviderID != "" && claim.ProviderID != "":
		return l.node.ProviderID == claim.ProviderID
	}
	claimGone, nodeGone := claim.Facts.First(lifecycle.ClaimGone).At, l.node.Facts.First(lifecycle.NodeGone).At
	return (nodeGone.IsZero() || claim.FirstSign.Before(nodeGone.Add(joinTime))) &&
		(claimGone.IsZero() || l.begin.Before(claimGone.Add(joinTime)))
}

// follow draws the line between two lives. If this one's creation was not seen, it is put where the
// last one had settled.
func (l *life) follow(previous *life) {
	gone := previous.facts.First(lifecycle.NodeGone, lifecycle.ClaimGone).At
	if !gone.IsZero() && !l.facts.Has(lifecycle.Created, lifecycle.Registered) {
		l.begin = lifecycle.Earliest(l.begin, gone.Add(l.in.Options.Settle))
	}
	previous.superseded = l.begin
}

// share gives each fact that came with only a name to the life that had the name then.
func share(nameOnly *Evidence, lives []*life) {
	if len(lives) == 0 {
		return
	}
	lifeAt := func(at time.Time) *life {
		next := sort.Search(len(lives), func(i int) bool { return lives[i].begin.After(at) })
		return lives[max(next-1, 0)]
	}
	for _, f := range nameOnly.Facts {
		at := f.At
		if f.Kind == lifecycle.LeaseOwnerless {
			at = at.Add(joinTime)
		}
		l := lifeAt(at)
		l.facts = append(l.facts, f)
	}
	for _, a := range nameOnly.Actions {
		l := lifeAt(a.At)
		l.actions = append(l.actions, a)
	}
	last := lives[len(lives)-1]
	last.traits = last.traits.JoinedWith(nameOnly.Traits())
	last.ProviderID = cmp.Or(last.ProviderID, nameOnly.ProviderID)
}

// pods returns the pods of this life.
func (l *life) pods() []lifecycle.Pod { return l.sweep().pods }

func (l *life) sweep() *podSweep {
	if l.ownPods != nil {
		return l.ownPods
	}
	var from time.Time
	if !l.isFirst {
		from = l.begin.Add(-lifecycle.Tolerance)
	}
	pods := l.podsOfName().pods // the only life under a name needs no copy
	if !l.isFirst || !l.superseded.IsZero() {
		pods = l.podsOfName().between(from, l.superseded)
	}
	for i := range pods {
		if p := &pods[i]; p.Watched && !l.extent.end.IsZero() && p.Gone.After(l.extent.end) { // by a list of much later
			p.Gone, p.Removed = time.Time{}, false
		}
	}
	l.ownPods = newPodSweep(pods)
	return l.ownPods
}
