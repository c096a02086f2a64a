// Package podstore keeps every pod of a cluster in little memory, and merges the evidence about each.
package podstore

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
)

type podName struct{ namespace, name string }

// manyPods is the number of pods on one node from which finding one by a scan costs more than an index.
const manyPods = 256

// Store holds pods by node. A node has few, so a slice serves where a map would double the memory.
type Store struct {
	parts
	byNode map[string][]storedPod
	// positions indexes the nodes that have many pods. It is made again after any is dropped.
	positions map[string]map[podID]int
	// unplaced is evidence that names no node, as most Events about pods do.
	unplaced map[podName][]storedPod
	// known is room for the pod that is being amended.
	known lifecycle.Pod
}

// New returns an empty store.
func New() *Store {
	return &Store{byNode: map[string][]storedPod{}, positions: map[string]map[podID]int{}, unplaced: map[podName][]storedPod{}}
}

func (s *Store) indexOf(pods []storedPod, p *lifecycle.Pod) int {
	id := idOf(p)
	for i := range pods {
		if known := &pods[i]; known.tail == id.tail && s.idOf(known) == id {
			return i
		}
	}
	return -1
}

// find returns the pod's index on its node, or -1.
func (s *Store) find(p *lifecycle.Pod) int {
	pods := s.byNode[p.Node]
	if len(pods) < manyPods {
		return s.indexOf(pods, p)
	}
	if s.positions[p.Node] == nil {
		s.positions[p.Node] = map[podID]int{}
	}
	positions := s.positions[p.Node]
	for i := len(positions); i < len(pods); i++ {
		positions[s.idOf(&pods[i])] = i
	}
	if i, known := positions[idOf(p)]; known {
		return i
	}
	return -1
}

// Add merges evidence about a pod.
func (s *Store) Add(p *lifecycle.Pod) { s.Amend(p, func(*lifecycle.Pod) {}) }

// Amend is like Add, but first shows the function what is known of the pod, so that it can correct the evidence.
func (s *Store) Amend(p *lifecycle.Pod, correct func(known *lifecycle.Pod)) {
	if p.Node == "" {
		key := podName{p.Namespace, p.Name}
		s.unplaced[key] = s.upsert(s.unplaced[key], s.indexOf(s.unplaced[key], p), p, correct)
		return
	}
	s.byNode[p.Node] = s.upsert(s.byNode[p.Node], s.find(p), p, correct)
}

func (s *Store) upsert(pods []storedPod, i int, p *lifecycle.Pod, correct func(known *lifecycle.Pod)) []storedPod {
	known := &s.known
	if i < 0 {
		*known = lifecycle.Pod{}
		correct(known)
		return tight.Insert(pods, len(pods), s.pack(p, storedPod{}))
	}
	*known = s.unpack(&pods[i], p.Node)
	correct(known)
	*known = merge(*known, *p)
	pods[i] = s.pack(known, pods[i])
	return pods
}

// On returns the node's pods in name order, each joined with the evidence that lacked its UID or node.
func (s *Store) On(node string) []lifecycle.Pod { return s.OnInto(nil, node) }

// OnInto is like On, but takes over the buffer if that is large enough.
func (s *Store) OnInto(buffer []lifecycle.Pod, node string) []lifecycle.Pod {
	stored := s.byNode[node]
	all := slices.Grow(buffer[:0], len(stored))[:len(stored)]
	for i := range stored {
		all[i] = s.unpack(&stored[i], node)
	}
	// Among namesakes the oldest comes first, and evidence without a UID last.
	sort.Slice(all, func(i, j int) bool { // by index, since a Pod is too large to pass by value
		a, b := &all[i], &all[j]
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name),
			cmp.Compare(min(len(b.UID), 1), min(len(a.UID), 1)), a.Created.Compare(b.Created), strings.Compare(a.UID, b.UID)) < 0
	})
	pods := all[:0]
	for n := range all {
		if i := namesake(pods, &all[n]); all[n].UID == "" && i >= 0 {
			pods[i] = merge(pods[i], all[n])
		} else {
			pods = append(pods, all[n])
		}
	}
	for i := range pods {
		s.joinUnplaced(&pods[i])
	}
	return pods
}

// joinUnplaced adds the loose evidence about the pod.
func (s *Store) joinUnplaced(pod *lifecycle.Pod) {
	for _, stored := range s.unplaced[podName{pod.Namespace, pod.Name}] {
		if _, uid := s.idOf(&stored).nameAndUID(); pod.UID != "" && uid != "" && uid != pod.UID {
			continue
		}
		if loose := s.unpack(&stored, pod.Node); samePod(pod, &loose) {
			*pod = merge(*pod, loose)
		}
	}
}

// Adopt moves the loose evidence that has the UID of one of the node's watched pods onto it. It can be no other's.
func (s *Store) Adopt(node string) {
	for i := 0; i < len(s.byNode[node]) && len(s.unplaced) > 0; i++ {
		pod := &s.byNode[node][i]
		if !s.isWatched(pod) {
			continue
		}
		id := s.idOf(pod)
		s.dropUnplaced(id.podName(), func(loose *storedPod) bool {
			isSame := s.idOf(loose) == id
			if isSame {
				s.Add(new(s.unpack(loose, node)))
			}
			return isSame
		})
	}
}

func (s *Store) dropUnplaced(name podName, isUnwanted func(*storedPod) bool) {
	if kept := s.drop(s.unplaced[name], isUnwanted); len(kept) > 0 {
		s.unplaced[name] = kept
	} else {
		delete(s.unplaced, name)
	}
}

// namesake finds, at the end of sorted pods, the latest of that name that the evidence can be about.
func namesake(pods []lifecycle.Pod, evidence *lifecycle.Pod) int {
	for i := len(pods) - 1; i >= 0 && pods[i].Name == evidence.Name && pods[i].Namespace == evidence.Namespace; i-- {
		if at := evidence.FirstSign(); at.IsZero() || !pods[i].Created.After(at.Add(lifecycle.Tolerance)) {
			return i
		}
	}
	return -1
}

// samePod decides by UID or else by time, since a StatefulSet reuses its pods' names.
func samePod(p, evidence *lifecycle.Pod) bool {
	if p.UID != "" && evidence.UID != "" {
		return p.UID == evidence.UID
	}
	at := evidence.FirstSign()
	if at.IsZero() {
		return true
	}
	return !p.Created.After(at.Add(lifecycle.Tolerance)) && (p.Gone.IsZero() || !at.After(p.Gone.Add(lifecycle.Tolerance)))
}
