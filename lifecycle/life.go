package lifecycle

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"time"
)

// joinTime is how long before or after its Node's creation a joining kubelet leaves its first
// traces: an ownerless Lease, a NotReady condition.
const joinTime = 30 * time.Second

// life is one machine from its creation to its end: a Node, its NodeClaim, or both.
type life struct {
	tracker *Tracker
	Subject
	traits      Traits
	node, claim *history // either may be empty, never nil
	facts       Facts
	actions     []Action
	// begin is the first sign of this life, and superseded that of the next under the same name.
	begin, superseded time.Time
	extent            extent
	// podsOfName has the pods of every life under the name, and ownPods those of this one.
	podsOfName func() *podSweep
	ownPods    *podSweep
	isFirst    bool
}

// lives sorts out the evidence under one name, oldest life first.
func (t *Tracker) lives(m Machine) []*life {
	var lives []*life
	nameOnly := &history{}
	for _, h := range t.nodes[m.Node] {
		if h.NodeUID == "" && h.seen.IsZero() {
			nameOnly = h
			continue
		}
		first, _ := h.span()
		lives = append(lives, &life{node: h, claim: &history{}, begin: cmp.Or(h.first(Created).At, first)})
	}
	sortLives(lives)
	lives = withClaims(lives, t.claimsOf(m))
	if len(lives) == 0 && m.Node != "" {
		lives = append(lives, &life{node: &history{}, claim: &history{}})
	}
	sortLives(lives)
	// Most machines are never disrupted, so their pods are unpacked late.
	podsOfName := sync.OnceValue(func() *podSweep { return newPodSweep(t.pods.on(m.Node)) })
	for i, l := range lives {
		l.tracker, l.Subject, l.podsOfName, l.isFirst = t, Subject{Node: m.Node}, podsOfName, i == 0
		for _, h := range []*history{l.node, l.claim} {
			l.merge(h.Subject)
			l.traits.merge(h.traits)
			l.facts, l.actions = append(l.facts, h.timeline()...), append(l.actions, h.actions...)
		}
		l.Node, l.NodeUID = m.Node, l.node.NodeUID
		if i > 0 {
			l.follow(lives[i-1])
		}
	}
	for _, l := range lives {
		l.extent = t.files.extentOf(l)
	}
	share(nameOnly, lives)
	return lives
}

// withClaims gives each NodeClaim to the life of the Node that it launched, or else a life of its own.
func withClaims(lives []*life, claims []*history) []*life {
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
		first, _ := claim.span()
		lives = append(lives, &life{node: &history{}, claim: claim, begin: cmp.Or(claim.first(Created, Registered).At, first)})
	}
	return lives
}

func firstOf(claim *history, candidates [][]*life) *life {
	claimBegin, _ := claim.span()
	for _, lives := range candidates {
		// A Node whose name was taken again before the NodeClaim began is not its own.
		from := sort.Search(len(lives), func(i int) bool { return lives[i].begin.After(claimBegin.Add(-joinTime)) })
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

func (t *Tracker) claimsOf(m Machine) []*history {
	if m.Node == "" {
		if claim := t.claims[m.Claim]; claim != nil && claim.Node == "" {
			return []*history{claim}
		}
		return nil
	}
	var claims []*history
	for _, name := range slices.Sorted(slices.Values(t.claimsOfNode[m.Node])) {
		// Two Nodes can name one instance, and the first to be retired takes the NodeClaim along.
		if claim := t.claims[name]; claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

// isOf reports whether this life's Node is the one that the NodeClaim launched.
func (l *life) isOf(claim *history) bool {
	switch {
	case l.claim.Claim != "":
		return false
	case l.node.Claim != "":
		return l.node.Claim == claim.Claim
	case l.node.ProviderID != "" && claim.ProviderID != "":
		return l.node.ProviderID == claim.ProviderID
	}
	claimBegin, _ := claim.span()
	claimGone, nodeGone := claim.first(ClaimGone).At, l.node.first(NodeGone).At
	return (nodeGone.IsZero() || claimBegin.Before(nodeGone.Add(joinTime))) &&
		(claimGone.IsZero() || l.begin.Before(claimGone.Add(joinTime)))
}

// follow draws the line between two lives. If this one's creation was not seen, it is put where the
// last one had settled.
func (l *life) follow(previous *life) {
	if gone := previous.facts.First(NodeGone, ClaimGone).At; !gone.IsZero() && !l.facts.Has(Created, Registered) {
		l.begin = Earliest(l.begin, gone.Add(l.tracker.options.Settle))
	}
	previous.superseded = l.begin
}

// share gives each fact that came with only a name to the life that had the name then.
func share(nameOnly *history, lives []*life) {
	if len(lives) == 0 {
		return
	}
	lifeAt := func(at time.Time) *life {
		next := sort.Search(len(lives), func(i int) bool { return lives[i].begin.After(at) })
		return lives[max(next-1, 0)]
	}
	for _, f := range nameOnly.timeline() {
		at := f.At
		if f.Kind == LeaseOwnerless {
			at = at.Add(joinTime)
		}
		l := lifeAt(at)
		l.facts = append(l.facts, f)
	}
	for _, a := range nameOnly.actions {
		l := lifeAt(a.At)
		l.actions = append(l.actions, a)
	}
	last := lives[len(lives)-1]
	last.traits.merge(nameOnly.traits)
	last.ProviderID = cmp.Or(last.ProviderID, nameOnly.ProviderID)
	for _, l := range lives {
		l.facts = slices.DeleteFunc(l.facts, l.overruled)
		readyLast(l.facts)
		initializedLast(l.facts)
		sortFacts(l.facts)
	}
}

// initializedLast moves Karpenter's word that a node has been Ready behind the NotReady that the node was born
// with. Two clocks stamp them, and they can be less than a second apart.
func initializedLast(facts Facts) {
	born := slices.IndexFunc(facts, func(f Fact) bool { return f.level() == Ready })
	if born < 0 || facts[born].Kind != NotReady {
		return
	}
	for i := range facts {
		if f := &facts[i]; f.Kind == Initialized && facts[born].At.Sub(f.At) <= 2*Tolerance {
			f.At = Latest(f.At, facts[born].At.Add(time.Millisecond))
		}
	}
}

// overruled drops Events about a level whose every state is watched: they are coarser, and late. It also
// drops what a list of much later only bounds.
func (l *life) overruled(f Fact) bool {
	if f.Inferred && f.Source == watchedState && !l.extent.end.IsZero() {
		return f.At.After(l.extent.end)
	}
	if !l.node.watched || f.Source.Kind != FromEvent {
		return false
	}
	if !f.Source.Watched && !l.isWatched(stretch{f.At.Add(-longestLag), f.At.Add(longestLag)}) {
		return false
	}
	switch f.Kind {
	case Ready, NotReady, Unknown, Cordoned, NodeGone:
		return true
	}
	return false
}

// pods returns the pods of this life.
func (l *life) pods() []Pod { return l.sweep().pods }

func (l *life) sweep() *podSweep {
	if l.ownPods != nil {
		return l.ownPods
	}
	var from time.Time
	if !l.isFirst {
		from = l.begin.Add(-Tolerance)
	}
	pods := l.podsOfName().between(from, l.superseded)
	for i := range pods {
		if p := &pods[i]; p.Watched && !l.extent.end.IsZero() && p.Gone.After(l.extent.end) { // by a list of much later
			p.Gone, p.Removed = time.Time{}, false
		}
	}
	l.ownPods = newPodSweep(pods)
	return l.ownPods
}
