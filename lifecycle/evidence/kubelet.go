package evidence

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// happening is what a kubelet's line tells of.
type happening int

const (
	nothing happening = iota
	knownBefore
	registered
	turnedReady
	turnedNotReady
	shutdownBegan
	shutdownCancelled
	nodeMissing
	podAdded
	podDeleted
	podRemoved
	podRejected
	podKilled // by the shutdown manager
	podEnded
	hookOverran
	containerKilled // for any reason
)

var happenings = map[string]happening{
	"Node was previously registered":                                      knownBefore,
	"Successfully registered node":                                        registered,
	"Recording event message for node":                                    turnedReady,
	"Fast updating node status as it just became ready":                   turnedReady,
	"Node became not ready":                                               turnedNotReady,
	"Shutdown manager detected new shutdown event":                        shutdownBegan,
	"Shutdown manager detected new shutdown event, isNodeShuttingDownNow": shutdownBegan,
	"Shutdown manager processing shutdown event":                          shutdownBegan,
	"Error updating node status, will retry":                              nodeMissing,
	"SyncLoop ADD":                                                        podAdded,
	"SyncLoop DELETE":                                                     podDeleted,
	"SyncLoop REMOVE":                                                     podRemoved,
	"Pod admission denied":                                                podRejected,
	"Shutdown manager killing pod with gracePeriod":                       podKilled,
	"Shutdown manager finished killing pod":                               podEnded,
	"PreStop hook not completed in grace period":                          hookOverran,
	"Killing container with a grace period":                               containerKilled,
}

func isKubeletMessage(message string) bool { return happenings[message] != nothing }

func (l *kubeletLine) happening() happening {
	switch h := happenings[l.message]; {
	case h == shutdownBegan && (l.event == "false" || l.event == "cancelled"):
		return shutdownCancelled
	case h == turnedReady && l.event != "" && l.event != "NodeReady",
		h == podRejected && l.reason != "NodeShutdown",
		// The kubelet's cache says "node"; only the API server's "nodes" proves it.
		h == nodeMissing && !missingNode.MatchString(l.failed),
		// A kubelet that has just started has not gone down.
		h == turnedNotReady && !l.shuttingDown() && (strings.Contains(l.condition, "not initialized") || strings.Contains(l.condition, " yet")):
		return nothing
	default:
		return h
	}
}

func (l *kubeletLine) shuttingDown() bool {
	return strings.Contains(l.condition, disruptor.ShuttingDown)
}

var errNoNode = errors.New("what a kubelet says of a node that it never names")

// process tells apart the kubelets in one file.
type process struct{ host, pid string }

// kubelet is what one process logged. It is kept to the end: few of its lines name the node, none
// has a year, and they can come in any order.
type kubelet struct {
	file *file
	host string
	// names has each change of the node that its lines name.
	names   []naming
	entries map[entryKey]kubeletEntry
	clock   wallClock
	// last and beforeLast are its two latest lines: one alone could bear a stray time.
	last, beforeLast kubeletEntry
}

type naming struct {
	line int
	node string
}

type entryKey struct {
	what            happening
	pod             reference
	node, container string
	second          int64
}

type kubeletEntry struct {
	entryKey
	at       stamp
	line     int
	grace    int64
	hasGrace bool
}

func (f *file) addKubeletLine(l *kubeletLine, from origin) {
	if !l.isKubelets() {
		f.addOtherLine(process{from.host, l.pid}, from)
		return
	}
	f.usable = true
	k := f.kubeletOf(process{from.host, l.pid})
	if m := missingNode.FindStringSubmatch(l.failed); m != nil {
		l.node = m[1]
	}
	if l.node != "" && (len(k.names) == 0 || k.names[len(k.names)-1].node != l.node) {
		k.names = append(k.names, naming{from.line, l.node})
	}
	k.clock.learn(l, from, f.Year)
	e := kubeletEntry{entryKey{what: l.happening(), node: l.node, container: l.container}, l.at, from.line, l.grace, l.hasGrace}
	if e.at.After(k.last.at.Time) {
		k.last, k.beforeLast = e, k.last
	} else if e.at.After(k.beforeLast.at.Time) {
		k.beforeLast = e
	}
	switch {
	case e.what >= podAdded:
		for _, e.pod = range l.pods {
			k.add(e)
		}
	case e.what != nothing:
		if k.add(e); l.shuttingDown() {
			e.what = shutdownBegan
			k.add(e)
		}
	}
}

// addOtherLine counts a line that only its process's other lines can show to be a kubelet's.
func (f *file) addOtherLine(p process, from origin) {
	if strings.Contains(from.program, "kubelet") {
		f.usable = true
		return
	}
	if f.others == nil {
		f.others = map[process]*Skipped{}
	}
	if f.others[p] == nil {
		f.others[process{p.host, strings.Clone(p.pid)}] = &Skipped{FirstLine: from.line}
	}
	f.others[p].Count++
}

func (f *file) skipOtherPrograms() {
	for p, lines := range f.others {
		if f.processes[p] == nil {
			f.count(errOtherProgram, lines.FirstLine, nil).Count += lines.Count
		}
	}
}

func (f *file) kubeletOf(p process) *kubelet {
	if f.processes == nil {
		f.processes = map[process]*kubelet{}
	}
	if f.processes[p] == nil {
		f.processes[p] = &kubelet{file: f, host: p.host, entries: map[entryKey]kubeletEntry{}}
		f.kubelets = append(f.kubelets, f.processes[p])
	}
	return f.processes[p]
}

// add keeps one of the lines that can repeat for ever: the first that misses the Node, and a
// crashing container's last.
func (k *kubelet) add(e kubeletEntry) {
	keepLast := e.what == containerKilled || e.what == hookOverran
	if e.what != nodeMissing && !keepLast {
		e.second = e.at.Unix()
	}
	if known, ok := k.entries[e.entryKey]; !ok || e.at.After(known.at.Time) == keepLast {
		k.entries[e.entryKey] = e
	}
}

// nodeAt names the node of a line: as the process does, or else the journal, or else the rest of the file.
func (k *kubelet) nodeAt(line int) string {
	if len(k.names) > 0 {
		next, _ := slices.BinarySearchFunc(k.names, line+1, func(n naming, line int) int { return cmp.Compare(n.line, line) })
		return k.names[max(next-1, 0)].node
	}
	var only string
	for _, other := range k.file.processes {
		for _, n := range other.names {
			if other.host != k.host {
				break
			}
			if only != "" && only != n.node {
				return k.file.names.ofHost(k.host)
			}
			only = n.node
		}
	}
	return cmp.Or(only, k.file.names.ofHost(k.host))
}

func (r *Reader) finishKubelet(k *kubelet) {
	entries := slices.Collect(maps.Values(k.entries))
	if len(k.names) == 0 {
		k.names = []naming{{node: k.nodeAt(0)}}
	}
	for i := range entries {
		entries[i].node = cmp.Or(entries[i].node, k.nodeAt(entries[i].line))
	}
	date := k.calendar(entries)
	for i := range entries {
		entries[i].at.Time = date(entries[i].at)
	}
	slices.SortFunc(entries, func(a, b kubeletEntry) int {
		return cmp.Or(cmp.Compare(a.node, b.node), a.at.Compare(b.at.Time), cmp.Compare(a.what, b.what), cmp.Compare(a.line, b.line), cmp.Compare(a.pod.Name, b.pod.Name))
	})
	if len(entries) > 0 && entries[0].node == "" {
		r.note("%s: no line of this kubelet names its node, so it only tells of pods that other files place; "+
			"export it with `journalctl -u kubelet -o short-iso-precise`", k.file.name)
		for _, e := range entries {
			if e.node == "" && factKinds[e.what] != "" {
				k.file.skip(errNoNode, origin{line: e.line}, nil)
			}
		}
	}
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].node == entries[0].node {
			n++
		}
		k.tell(entries[:n])
		entries = entries[n:]
	}
	for _, e := range []kubeletEntry{k.beforeLast, k.last} {
		if !e.at.IsZero() && e.what == nothing {
			k.file.begin(e.line)
			k.file.saw(date(e.at))
		}
	}
}

// tell observes one node's entries, oldest first.
func (k *kubelet) tell(entries []kubeletEntry) {
	var shutdown time.Time
	restarted := slices.ContainsFunc(entries, func(e kubeletEntry) bool { return e.what == knownBefore })
	pods := map[reference]lifecycle.Observation{}
	var order []reference
	for _, e := range entries {
		k.file.begin(e.line)
		k.file.saw(e.at.Time)
		// A pod's lines are observed as one, so a stray one must be left out here. The clock says that it was.
		if k.file.isFuture(e.at.Time) && e.what >= podAdded && pods[e.pod].Pod != nil && !k.file.isFuture(pods[e.pod].Seen) {
			continue
		}
		o := lifecycle.Observation{Seen: e.at.Time, Source: k.file.source(origin{line: e.line})}
		switch kind := factKinds[e.what]; {
		case e.what >= podAdded:
			if _, known := pods[e.pod]; !known {
				order = append(order, e.pod)
			}
			// Without UIDs, only the last pod of a name can be told of.
			if pods[e.pod].Pod == nil || e.what == podAdded && pods[e.pod].Pod.Removed {
				o.Pod = &lifecycle.Pod{Name: e.pod.Name, Node: e.node, Profile: lifecycle.Profile{Namespace: e.pod.Namespace}}
				pods[e.pod] = o
			}
			e.befalls(pods[e.pod].Pod, shutdown, o.Source)
		case e.what == shutdownCancelled:
			shutdown = time.Time{}
		case kind == "", e.what == registered && restarted, e.what == shutdownBegan && !shutdown.IsZero():
		default:
			if e.what == shutdownBegan {
				shutdown = e.at.Time
			}
			o.About, o.Facts = lifecycle.Subject{Node: e.node}, []lifecycle.Fact{{Kind: kind, At: e.at.Time, Inferred: e.what == nodeMissing}}
			k.file.emit(o)
		}
	}
	for _, pod := range order {
		k.file.begin(pods[pod].Source.Line)
		k.file.emit(pods[pod])
	}
}

var factKinds = map[happening]lifecycle.FactKind{
	registered: lifecycle.Created, turnedReady: lifecycle.Ready, turnedNotReady: lifecycle.NotReady,
	shutdownBegan: lifecycle.Shutdown, nodeMissing: lifecycle.NodeGone,
}

// befalls adds the entry to what is known of its pod. The shutdown is zero until one has begun.
func (e kubeletEntry) befalls(p *lifecycle.Pod, shutdown time.Time, source lifecycle.Source) {
	at, before := e.at.Time, p.Fate
	switch e.what {
	case podAdded:
		p.Created = cmp.Or(p.Created, at)
	case podDeleted:
		if shutdown.IsZero() {
			p.Deleted.At = cmp.Or(p.Deleted.At, at)
		}
	case podRemoved:
		p.Gone, p.Removed = cmp.Or(p.Gone, at), true
	case podRejected:
		p.Gone, p.Rejected = at, true
	case podEnded:
		p.Gone = cmp.Or(p.Gone, at)
	default:
		if p.AliveUntil = at; e.what != podKilled && shutdown.IsZero() {
			break
		}
		p.Killed.At = cmp.Or(p.Killed.At, at)
		// A container is killed with what its preStop hook left of the grace period.
		if e.hasGrace && (e.what != containerKilled || at.Sub(shutdown) < time.Second) {
			p.Killed.Granted, p.Killed.Known = max(p.Killed.Granted, e.grace), true
		}
	}
	if before == (lifecycle.Fate{}) && p.Fate != before {
		p.Source = source
	}
}
