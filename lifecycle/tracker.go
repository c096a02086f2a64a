package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/parallel"
)

// Options are the model's waiting times.
type Options struct {
	// Settle is how long a disruption stays open after its outcome is known and its NodeClaim is gone:
	// the shutdown, the Lease and pod garbage collection can all follow the Node's deletion.
	Settle time.Duration
	// DrainedAfter is how long an emptied, cordoned node must be left alone to count as drained.
	DrainedAfter time.Duration
	// Follow is how long a workload is awaited after it lost a pod to the node. The disruption stays open meanwhile.
	Follow time.Duration
}

// DefaultOptions returns the documented defaults.
func DefaultOptions() Options {
	return Options{Settle: time.Minute, DrainedAfter: 10 * time.Minute, Follow: 10 * time.Minute}
}

// Tracker collects observations and derives disruptions from them. It is not safe for concurrent use.
type Tracker struct {
	options Options
	now     time.Time

	nodes   map[string][]*history // one for each UID, and one for evidence that has none
	claims  map[string]*history
	leases  map[string]*lease
	clocks  map[string]*kubeletClock
	volumes map[string][]Volume
	budgets map[string]map[string]*budget // by namespace and name
	// selecting finds the budgets that may select a pod.
	selecting budgetIndex
	pods      podStore
	// podsWatched is true once the absence of a pod means that it is not there.
	podsWatched bool
	replicas    replicaStore
	resumed     map[string]*resumption // by trace ID
	vigil       vigil
	// watchBegan is the first arrival of any watch.
	watchBegan time.Time
	delay      watchDelay
	heartbeats heartbeats
	files      files
	fileLists  []completeList

	claimsOfNode    map[string][]string
	claimOfInstance map[string]string
	nodeOfInstance  map[string]string
	launches        map[int64][]string // replacement NodeClaims by the second of their launch

	changed map[Machine]struct{}
}

// NewTracker returns a tracker that knows nothing.
func NewTracker(options Options) *Tracker {
	return &Tracker{
		options: options,
		nodes:   map[string][]*history{}, claims: map[string]*history{}, leases: map[string]*lease{},
		clocks:  map[string]*kubeletClock{},
		volumes: map[string][]Volume{}, budgets: map[string]map[string]*budget{},
		pods:         podStore{byNode: map[string][]storedPod{}, positions: map[string]map[podID]int{}, unplaced: map[podName][]storedPod{}},
		claimsOfNode: map[string][]string{}, claimOfInstance: map[string]string{}, nodeOfInstance: map[string]string{},
		replicas: replicaStore{}, resumed: map[string]*resumption{},
		vigil:    vigil{lists: map[Object]stretch{}, accounts: map[string]account{}},
		launches: map[int64][]string{}, changed: map[Machine]struct{}{},
	}
}

// Now is the latest time in the evidence.
func (t *Tracker) Now() time.Time { return t.now }

// Observe adds evidence. Neither order nor repetition changes what follows from it.
func (t *Tracker) Observe(o Observation) {
	t.now = Latest(t.now, o.Seen)
	if o.Source.File != "" {
		t.files.note(&o)
	}
	if o.Source.Watched {
		t.observeWatch(&o)
		t.learnClock(&o)
	}
	if o.About.Name() != "" {
		t.observeMachine(&o)
	}
	if o.Pod != nil {
		t.observePod(t.redated(*o.Pod, &o), o.Source)
	}
	if o.Budget != nil {
		t.observeBudget(*o.Budget, o.Seen)
	}
	if o.Volume != nil {
		t.observeVolume(*o.Volume)
	}
	if o.Census != nil {
		t.census(*o.Census, o.Seen)
		if o.Source.File != "" {
			t.fileLists = append(t.fileLists, completeList{*o.Census, o.Seen})
		}
	}
}

// observeWatch learns how late the watch is.
func (t *Tracker) observeWatch(o *Observation) {
	t.watchBegan = Earliest(t.watchBegan, o.Seen)
	if isListed := o.Seen.Sub(t.watchBegan) <= Tolerance; !o.Written.IsZero() && (!isListed || o.Written.After(o.Seen)) {
		t.delay.learn(o.Written, o.Seen)
	}
}

// redated returns the pod with its kubelet's stamps corrected.
func (t *Tracker) redated(p Pod, o *Observation) Pod {
	c := t.correctorFor(p.Node, o.Seen)
	switch {
	case p.Watched, o.Source.Watched && o.ByKubelet:
		c.redatePod(&p, new(t.pods.get(&p)))
	case p.Unready.Sub(p.Created) <= Tolerance: // a new pod starts unready
		p.Unready = time.Time{}
	}
	return p
}

// stored packs a fact of the observation. What a watch shows of a Node is put on the API server's clock.
func (t *Tracker) stored(f Fact, o *Observation) storedFact {
	if !o.Source.Watched || o.StateOf != ObjectNode && !o.ByKubelet {
		return store(f)
	}
	offset := t.correctorFor(o.About.Node, o.Seen).redate(&f)
	s := store(f)
	s.offset = offset
	if o.StateOf == ObjectNode {
		s.arrival = arrival{toMillis(o.Seen), uint32(o.Version)}
	}
	return s
}

func (t *Tracker) observeMachine(o *Observation) {
	h := t.historyOf(o.About, o.StateOf)
	known, news := h.Subject, o.StateOf == ObjectNode || o.StateOf == ObjectClaim
	h.merge(o.About)
	h.traits.merge(o.Traits)
	if h.Subject != known {
		t.join(h.Subject)
		news = true
	}
	switch o.StateOf {
	case ObjectNode, ObjectClaim:
		h.seen, h.watched = Latest(h.seen, o.Seen), h.watched || o.Source.Watched
		if clock := t.clocks[o.About.Node]; clock != nil && (clock.measured() || clock.guessed) {
			h.clockOffset = clock.offset
		}
	case ObjectLease:
		t.observeLease(o)
	}
	for _, f := range o.Facts {
		if f.Source.Kind == "" {
			f.Source = o.Source
		}
		news = h.addStored(t.stored(f, o)) || news
		if second := f.At.Unix(); f.Kind == Replacing && len(t.launches[second]) <= maxSiblings && !slices.Contains(t.launches[second], h.Claim) {
			t.launches[second] = append(t.launches[second], h.Claim)
		}
	}
	if o.Action != nil && !slices.Contains(h.actions, *o.Action) {
		h.actions, news = append(h.actions, *o.Action), true
	}
	if news {
		t.changed[t.machineOf(h.Subject)] = struct{}{}
	}
}

// historyOf files evidence under the most exact name that it has. NodeClaim names are never reused.
func (t *Tracker) historyOf(about Subject, stateOf Object) *history {
	if about.Claim != "" && (stateOf == ObjectClaim || about.NodeUID == "" && stateOf != ObjectNode) {
		if t.claims[about.Claim] == nil {
			t.claims[about.Claim] = &history{}
		}
		return t.claims[about.Claim]
	}
	for _, h := range slices.Backward(t.nodes[about.Node]) {
		if h.NodeUID == about.NodeUID {
			return h
		}
	}
	h := &history{}
	t.nodes[about.Node] = append(t.nodes[about.Node], h)
	return h
}

// join links a Node and its NodeClaim, whichever was seen first.
func (t *Tracker) join(s Subject) {
	if s.ProviderID != "" {
		if s.Node != "" {
			t.nodeOfInstance[s.ProviderID] = s.Node
		}
		if s.Claim != "" {
			t.claimOfInstance[s.ProviderID] = s.Claim
		}
		s.Node, s.Claim = t.nodeOfInstance[s.ProviderID], t.claimOfInstance[s.ProviderID]
	}
	if s.Node == "" || s.Claim == "" || t.isClaimOf(s.Node, s.Claim) {
		return
	}
	t.claimsOfNode[s.Node] = append(t.claimsOfNode[s.Node], s.Claim)
	t.historyOf(Subject{Claim: s.Claim}, ObjectClaim).merge(Subject{Node: s.Node, Claim: s.Claim, ProviderID: s.ProviderID})
	t.changed[Machine{Claim: s.Claim}] = struct{}{}
}

// isClaimOf looks at the latest first: a name that is reused has many.
func (t *Tracker) isClaimOf(node, claim string) bool {
	for _, known := range slices.Backward(t.claimsOfNode[node]) {
		if known == claim {
			return true
		}
	}
	return false
}

func (t *Tracker) machineOf(s Subject) Machine {
	if claim := t.claims[s.Claim]; s.Node == "" && claim != nil {
		return claim.Machine()
	}
	return s.Machine()
}

func (t *Tracker) observePod(p Pod, source Source) {
	t.podsWatched = t.podsWatched || p.Watched
	if p.Fate != (Fate{}) && p.Source.Kind == "" {
		p.Source = source
	}
	t.pods.add(p)
	t.replicas.observe(&p)
	if p.Node != "" {
		t.changed[Machine{Node: p.Node}] = struct{}{}
	}
}

func (t *Tracker) observeVolume(v Volume) {
	t.changed[Machine{Node: v.Node}] = struct{}{}
	volumes := t.volumes[v.Node]
	i := slices.IndexFunc(volumes, func(known Volume) bool { return known.Name == v.Name })
	if i < 0 {
		t.volumes[v.Node] = append(volumes, v)
	} else if known := volumes[i]; v.Seen.After(known.Seen) || v.Seen.Equal(known.Seen) && known.Gone.IsZero() {
		volumes[i] = v // an attachment's name comes back when its volume does
	}
}

// HasChanged reports whether TakeChanged has anything to return.
func (t *Tracker) HasChanged() bool { return len(t.changed) > 0 }

// TakeChanged returns the machines with new evidence since the last call.
func (t *Tracker) TakeChanged() []Machine {
	changed := slices.Collect(maps.Keys(t.changed))
	t.changed = map[Machine]struct{}{}
	return changed
}

// Of derives one machine's disruptions, oldest first.
func (t *Tracker) Of(m Machine, now time.Time) []Disruption {
	found := t.derive(m, now)
	if len(found) > 0 {
		t.pods.adopt(m.Node)
	}
	return found
}

// derive changes nothing, so several can run at once.
func (t *Tracker) derive(m Machine, now time.Time) []Disruption {
	var found []Disruption
	for _, l := range t.lives(m) {
		now := Earliest(now, l.extent.end)
		episodes := l.episodes(now)
		for i, e := range episodes {
			var next time.Time
			if i+1 < len(episodes) {
				next = episodes[i+1].opener.At
			}
			// A NodeClaim that never had a Node is a disruption only if it timed out.
			if d := l.disruption(e, next, now); d.Node != "" || d.Cause == CauseRegistrationTimeout {
				found = append(found, d)
			}
		}
	}
	return found
}

// Disruptions derives every disruption, oldest first, with the links between them.
func (t *Tracker) Disruptions(now time.Time) []Disruption {
	var found []*Disruption // they are too large to sort by value
	for _, ofMachine := range parallel.Map(t.machines(), func(m Machine) []Disruption { return t.derive(m, now) }) {
		for i := range ofMachine {
			found = append(found, &ofMachine[i])
		}
	}
	slices.SortFunc(found, func(a, b *Disruption) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Name(), b.Name()))
	})
	Relate(found)
	all := slices.Grow([]Disruption(nil), len(found))
	for _, d := range found {
		all = append(all, *d)
	}
	return all
}

func (t *Tracker) machines() []Machine {
	set := make(map[Machine]struct{}, len(t.nodes))
	for node := range t.nodes {
		set[Machine{Node: node}] = struct{}{}
	}
	for _, claim := range t.claims {
		set[claim.Machine()] = struct{}{}
	}
	return slices.Collect(maps.Keys(set))
}

// PodsOn returns the pods that are known on a node, with the lately removed ones.
func (t *Tracker) PodsOn(node string) []Pod { return t.pods.on(node) }

// HasAttachments reports whether a VolumeAttachment names the node, whether or not anyone waits for it.
func (t *Tracker) HasAttachments(node string) bool {
	return slices.ContainsFunc(t.volumes[node], func(v Volume) bool { return v.Gone.IsZero() })
}
