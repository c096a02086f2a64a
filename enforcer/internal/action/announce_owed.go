package action

import (
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// owedFor is how long Events are still tried once their disruption was last seen open. An overload postpones none for so long.
	owedFor = 5 * time.Minute
	// retryEvents is the pause after Events that were refused. Each look at a verdict that rests derives it anew.
	retryEvents = 10 * time.Second
)

// notice is what one disruption has to tell, and to whom. In an overload it can outlast the disruption.
type notice struct {
	about                       lifecycle.Subject
	traceID, eventType, message string
	// owed are the targets that are yet to be told, and known has the hashes of the keys of those and of all that were.
	owed  []target
	known []uint64
	// displaced is how many pods that makes.
	displaced int
	// since is when it began to owe what it does now.
	since, lastOpen, notBefore time.Time
	// isTried is true once an Event was tried, and isReported once one was posted.
	isTried, isReported bool
}

// target is a displaced pod's workload, or the pod if it has none that can be found.
type target struct {
	lifecycle.Workload
	pod, podUID string
}

func (t target) key() string {
	if ownerVersions[t.Kind] == "" {
		return t.Namespace + "/" + t.pod
	}
	return t.Kind + "/" + t.Key()
}

// withNoticeOf adds what an open disruption owes to its node's notices.
func withNoticeOf(all []*notice, o *rules.Obituary) []*notice {
	i := slices.IndexFunc(all, func(n *notice) bool { return n.traceID == o.TraceID })
	if i < 0 {
		about := lifecycle.Subject{Node: o.Node, NodeUID: o.NodeUID}
		i, all = len(all), append(all, &notice{about: about, traceID: o.TraceID})
	}
	n := all[i]
	if n.lastOpen = time.Now(); len(n.owed) == 0 {
		n.since = n.lastOpen
	}
	if o.CountDisplaced() == n.displaced {
		return all
	}
	displaced := o.Displaced()
	n.displaced, n.message, n.eventType = len(displaced), o.Announcement(), corev1.EventTypeWarning
	if o.Planned {
		n.eventType = corev1.EventTypeNormal
	}
	for _, pod := range displaced {
		t := target{pod.Workload(), pod.Name, pod.UID}
		if hash := xxhash.Sum64String(t.key()); !slices.Contains(n.known, hash) {
			n.known, n.owed = append(n.known, hash), append(n.owed, t)
		}
	}
	return all
}

// notices are by node. They are safe for concurrent use, since only one worker at a time reconciles a node.
type notices struct {
	mutex  sync.Mutex
	byNode map[string][]*notice
}

func (s *notices) take(node string) []*notice {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := s.byNode[node]
	delete(s.byNode, node)
	return all
}

func (s *notices) hasEveryPodOf(o *rules.Obituary) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	displaced := o.CountDisplaced()
	return slices.ContainsFunc(s.byNode[o.Node], func(n *notice) bool { return n.traceID == o.TraceID && n.displaced == displaced })
}

func (s *notices) putBack(node string, all []*notice) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(all) > 0 {
		s.byNode[node] = all
	}
}

// due names the nodes that owe an Event which need not wait. It forgets old notices, also on a replica that has lost the lead.
func (s *notices) due(postpones func(since time.Time) bool) (nodes []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isDue := func(n *notice) bool { return len(n.owed) > 0 && time.Now().After(n.notBefore) && !postpones(n.since) }
	for node, all := range s.byNode {
		all = slices.DeleteFunc(all, func(n *notice) bool { return time.Since(n.lastOpen) > owedFor })
		if s.byNode[node] = all; len(all) == 0 {
			delete(s.byNode, node)
		} else if slices.ContainsFunc(all, isDue) {
			nodes = append(nodes, node)
		}
	}
	s.byNode = tight.Map(s.byNode)
	return nodes
}
