package lifecycle

import (
	"cmp"
	"slices"
	"time"
	"unique"
)

// storedPod is a [Pod] in under a quarter of the memory: siblings share their profile, and the few
// pods that have a fate keep it apart.
type storedPod struct {
	// id is the name and then the UID. One string for both halves the objects that a garbage collection visits.
	id                                    string
	nameLength                            int
	shared                                unique.Handle[sharedState]
	created, readySince, seen, aliveUntil millis
	fate                                  *Fate
}

type sharedState struct {
	Profile
	phase   Phase
	watched bool
}

type millis int64

func toMillis(t time.Time) millis {
	if t.IsZero() {
		return 0
	}
	return millis(t.UnixMilli())
}

func (m millis) time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

func pack(p Pod) storedPod {
	stored := storedPod{
		id: p.Name + p.UID, nameLength: len(p.Name), shared: unique.Make(sharedState{p.Profile, p.Phase, p.Watched}),
		created: toMillis(p.Created), readySince: toMillis(p.ReadySince), seen: toMillis(p.Seen), aliveUntil: toMillis(p.AliveUntil),
	}
	if p.Fate != (Fate{}) {
		stored.fate = new(p.Fate)
	}
	return stored
}

func (s *storedPod) unpack(node string) Pod {
	shared := s.shared.Value()
	p := Pod{
		Name: s.name(), UID: s.uid(), Node: node, Profile: shared.Profile, Phase: shared.phase, Watched: shared.watched,
		Created: s.created.time(), ReadySince: s.readySince.time(), Seen: s.seen.time(), AliveUntil: s.aliveUntil.time(),
	}
	if s.fate != nil {
		p.Fate = *s.fate
	}
	return p
}

func (s *storedPod) name() string { return s.id[:s.nameLength] }
func (s *storedPod) uid() string  { return s.id[s.nameLength:] }

func (s *storedPod) removed() bool { return s.fate != nil && s.fate.Removed }

type podName struct{ namespace, name string }

// manyPods is the number of pods on one node from which finding one by a scan costs more than an index.
const manyPods = 256

// podStore holds pods by node. A node has few, so a slice serves where a map would double the memory.
type podStore struct {
	byNode map[string][]storedPod
	// positions indexes the nodes that have many pods. It is made again after any is dropped.
	positions map[string]map[podID]int
	// unplaced is evidence that names no node, as most Events about pods do.
	unplaced map[podName][]storedPod
}

type podID struct{ namespace, name, uid string }

func (s *storedPod) podID() podID { return podID{s.shared.Value().Namespace, s.name(), s.uid()} }

func indexOf(pods []storedPod, p *Pod) int {
	for i := range pods {
		if known := &pods[i]; known.name() == p.Name && known.uid() == p.UID && known.shared.Value().Namespace == p.Namespace {
			return i
		}
	}
	return -1
}

// find returns the pod's index on its node, or -1.
func (s *podStore) find(p *Pod) int {
	pods := s.byNode[p.Node]
	if len(pods) < manyPods {
		return indexOf(pods, p)
	}
	if s.positions[p.Node] == nil {
		s.positions[p.Node] = map[podID]int{}
	}
	positions := s.positions[p.Node]
	for i := len(positions); i < len(pods); i++ {
		positions[pods[i].podID()] = i
	}
	if i, known := positions[podID{p.Namespace, p.Name, p.UID}]; known {
		return i
	}
	return -1
}

// get returns what is known of the pod, or the zero Pod.
func (s *podStore) get(p *Pod) Pod {
	if i := s.find(p); i >= 0 {
		return s.byNode[p.Node][i].unpack(p.Node)
	}
	return Pod{}
}

func (s *podStore) add(p Pod) {
	if p.Node == "" {
		key := podName{p.Namespace, p.Name}
		s.unplaced[key] = upsert(s.unplaced[key], indexOf(s.unplaced[key], &p), p)
		return
	}
	s.byNode[p.Node] = upsert(s.byNode[p.Node], s.find(&p), p)
}

func upsert(pods []storedPod, i int, p Pod) []storedPod {
	if i < 0 {
		return append(pods, pack(p))
	}
	pods[i] = pack(pods[i].unpack(p.Node).merge(p))
	return pods
}

// on returns the node's pods in name order, each joined with the evidence that lacked its UID or node.
func (s *podStore) on(node string) []Pod {
	stored := s.byNode[node]
	all := make([]Pod, len(stored))
	for i := range stored {
		all[i] = stored[i].unpack(node)
	}
	// Among namesakes the oldest comes first, and evidence without a UID last.
	slices.SortFunc(all, func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(min(len(b.UID), 1), min(len(a.UID), 1)), a.Created.Compare(b.Created), cmp.Compare(a.UID, b.UID))
	})
	pods := all[:0]
	for _, p := range all {
		if i := namesake(pods, &p); p.UID == "" && i >= 0 {
			pods[i] = pods[i].merge(p)
		} else {
			pods = append(pods, p)
		}
	}
	for i := range pods {
		s.joinUnplaced(&pods[i])
	}
	return pods
}

// joinUnplaced adds the loose evidence about the pod.
func (s *podStore) joinUnplaced(pod *Pod) {
	for _, stored := range s.unplaced[podName{pod.Namespace, pod.Name}] {
		if pod.UID != "" && stored.uid() != "" && stored.uid() != pod.UID {
			continue
		}
		if loose := stored.unpack(pod.Node); samePod(pod, &loose) {
			*pod = pod.merge(loose)
		}
	}
}

// adopt moves the loose evidence that has the UID of one of the node's watched pods onto it. It can be no other's.
func (s *podStore) adopt(node string) {
	for _, pod := range s.byNode[node] {
		shared := pod.shared.Value()
		key := podName{shared.Namespace, pod.name()}
		i := slices.IndexFunc(s.unplaced[key], func(loose storedPod) bool { return loose.id == pod.id })
		if i < 0 || !shared.watched {
			continue
		}
		s.add(s.unplaced[key][i].unpack(node))
		if s.unplaced[key] = slices.Delete(s.unplaced[key], i, i+1); len(s.unplaced[key]) == 0 {
			delete(s.unplaced, key)
		}
	}
}

// namesake finds, at the end of sorted pods, the latest of that name that the evidence can be about.
func namesake(pods []Pod, evidence *Pod) int {
	for i := len(pods) - 1; i >= 0 && pods[i].Name == evidence.Name && pods[i].Namespace == evidence.Namespace; i-- {
		if at := evidence.firstSign(); at.IsZero() || !pods[i].Created.After(at.Add(Tolerance)) {
			return i
		}
	}
	return -1
}

// samePod decides by UID or else by time, since a StatefulSet reuses its pods' names.
func samePod(p, evidence *Pod) bool {
	if p.UID != "" && evidence.UID != "" {
		return p.UID == evidence.UID
	}
	at := evidence.firstSign()
	if at.IsZero() {
		return true
	}
	return !p.Created.After(at.Add(Tolerance)) && (p.Gone.IsZero() || !at.After(p.Gone.Add(Tolerance)))
}

func (p *Pod) firstSign() time.Time { return cmp.Or(p.Created, p.began(), p.AliveUntil) }

// census marks the watched pods that a complete list lacked, and reports each.
func (s *podStore) census(began, at time.Time, missing func(*Pod)) {
	for node, pods := range s.byNode {
		for i := range pods {
			if stored := &pods[i]; stored.shared.Value().watched && stored.seen < toMillis(began) && !stored.removed() {
				p := stored.unpack(node)
				p.Gone, p.Removed = cmp.Or(p.Gone, at), true
				*stored = pack(p)
				missing(&p)
			}
		}
	}
}

// lastSeenBefore is when a watch last told of any pod before that time.
func (s *podStore) lastSeenBefore(limit time.Time) time.Time {
	last, before := millis(0), toMillis(limit)
	for _, pods := range s.byNode {
		for i := range pods {
			if stored := &pods[i]; stored.seen < before && stored.shared.Value().watched {
				last = max(last, stored.seen)
			}
		}
	}
	return last.time()
}

// forget drops the node's pods that were removed before that time, and the hearsay that old.
func (s *podStore) forget(node string, before time.Time) {
	delete(s.positions, node)
	if pods := slices.DeleteFunc(s.byNode[node], func(p storedPod) bool { return p.obsolete(before) }); len(pods) > 0 {
		s.byNode[node] = pods
	} else {
		delete(s.byNode, node)
	}
}

func (s *storedPod) obsolete(before time.Time) bool {
	if s.shared.Value().watched && !s.removed() {
		return false
	}
	last := max(s.seen, s.aliveUntil, s.created).time()
	if s.fate != nil {
		last = Latest(last, s.fate.began(), s.fate.Gone)
	}
	return last.Before(before)
}

// place moves loose evidence onto the node's pods, so that it can expire without being lost.
func (s *podStore) place(node string) {
	for _, p := range s.on(node) {
		if len(s.unplaced[podName{p.Namespace, p.Name}]) > 0 {
			s.add(p)
		}
	}
}

// limit drops the removed pods past that many, latest first: the early ones are the drain's.
func (s *podStore) limit(node string, most int) {
	delete(s.positions, node)
	pods := s.byNode[node]
	for i := len(pods) - 1; i >= 0 && len(pods) > most; i-- {
		if pods[i].removed() {
			pods = slices.Delete(pods, i, i+1)
			s.byNode[node] = pods
		}
	}
}
