package action

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// countedFor is only to save work: the write path and the Events' names keep a workload from being told twice.
const countedFor = time.Minute

// owedEvents has the Events that are yet to be posted. In an overload they can outlast their disruptions.
type owedEvents struct {
	// counted has, by trace ID, how many displaced pods a disruption had when it was last added.
	counted *cache.Expiring

	mutex  sync.Mutex
	byNode map[string][]*notice
}

// notice is what one disruption has to tell, and to whom.
type notice struct {
	about                       lifecycle.Subject
	traceID, eventType, message string
	targets                     []target
	since                       time.Time
	// isBegun is true once an Event was tried.
	isBegun bool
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

func newOwedEvents() *owedEvents {
	return &owedEvents{counted: cache.NewExpiring(), byNode: map[string][]*notice{}}
}

// add replaces what the disruption owed, if it has displaced more pods since.
func (e *owedEvents) add(o *rules.Obituary) {
	displaced := o.Displaced()
	if counted, _ := e.counted.Get(o.TraceID); counted == len(displaced) || len(displaced) == 0 {
		return
	}
	e.counted.Set(o.TraceID, len(displaced), countedFor)
	n := &notice{
		about: lifecycle.Subject{Node: o.Node, NodeUID: o.NodeUID}, traceID: o.TraceID, eventType: corev1.EventTypeWarning,
		message: o.Announcement(), targets: make([]target, len(displaced)), since: time.Now(),
	}
	if o.Planned {
		n.eventType = corev1.EventTypeNormal
	}
	for i, pod := range displaced {
		n.targets[i] = target{pod.Workload(), pod.Name, pod.UID}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	all := e.byNode[o.Node]
	if i := slices.IndexFunc(all, func(old *notice) bool { return old.traceID == n.traceID }); i >= 0 {
		n.since, n.isBegun, all[i] = all[i].since, all[i].isBegun, n
	} else {
		e.byNode[o.Node] = append(all, n)
	}
}

// take hands the node's notices to the one worker that reconciles it.
func (e *owedEvents) take(node string) []*notice {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	all := e.byNode[node]
	delete(e.byNode, node)
	return all
}

func (e *owedEvents) putBack(n *notice) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(n.targets) > 0 {
		e.byNode[n.about.Node] = append(e.byNode[n.about.Node], n)
	}
}

// nodes names those that have a notice which need not wait.
func (e *owedEvents) nodes(mustWait func(since time.Time) bool) (names []string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.byNode = tight.Map(e.byNode)
	for name, all := range e.byNode {
		if !mustWait(all[0].since) {
			names = append(names, name)
		}
	}
	return names
}
