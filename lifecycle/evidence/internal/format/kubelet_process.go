package format

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
)

var errNoNode = errors.New("what a kubelet says of a node that it never names")

// process tells apart the kubelets in one file.
type process struct{ host, pid string }

// kubelet is what one process logged. It is kept to the end: few of its lines name the node, none
// has a year, and they can come in any order.
type kubelet struct {
	file *kubeletLog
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
	at       stamp.Stamp
	line     int
	grace    int64
	hasGrace bool
}

func (f *kubeletLog) addKubeletLine(l *kubeletLine, from frame.Origin) {
	if !l.isKubelets() {
		f.addOtherLine(l, from)
		return
	}
	f.MarkUsable()
	k := f.kubeletOf(process{from.Host, l.pid})
	if m := missingNode.FindStringSubmatch(l.failed); m != nil {
		l.node = m[1]
	}
	if l.node != "" && (len(k.names) == 0 || k.names[len(k.names)-1].node != l.node) {
		k.names = append(k.names, naming{from.Line, l.node})
	}
	k.clock.learn(l, from, f.Year)
	e := kubeletEntry{entryKey{what: l.happening(), node: l.node, container: l.container}, l.at, from.Line, l.grace, l.hasGrace}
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
		k.add(e)
		if l.shuttingDown() {
			e.what = shutdownBegan
			k.add(e)
		}
	}
}

// addOtherLine counts a line that only its process's other lines can show to be a kubelet's.
func (f *kubeletLog) addOtherLine(l *kubeletLine, from frame.Origin) {
	if strings.Contains(from.Program, "kubelet") {
		f.MarkUsable()
		return
	}
	p := process{from.Host, l.pid}
	if f.processes[p] != nil && !slices.Contains(controllerFiles, l.sourceFile()) { // k3s has the controllers in its kubelet's process
		return
	}
	if f.others[p] == nil {
		f.others[process{p.host, strings.Clone(p.pid)}] = &otherLines{first: from.Line}
	}
	if f.controllers.read(l, from) {
		return
	}
	f.others[p].count++
	if skip.SpeaksOfDisruption([]byte(cmp.Or(l.body, l.message))) {
		f.others[p].telling++
	}
}

func (f *kubeletLog) skipOtherPrograms() {
	byFirstLine := func(a, b process) int { return cmp.Compare(f.others[a].first, f.others[b].first) }
	for _, p := range slices.SortedFunc(maps.Keys(f.others), byFirstLine) {
		lines, isKubelet := f.others[p], f.processes[p] != nil
		if isController := f.controllers.end(p, isKubelet); !isController && !isKubelet && lines.count > 0 {
			f.SkipLines(skip.ErrOtherProgram, lines.first, lines.count, lines.telling)
		}
	}
	f.others = nil
}

func (f *kubeletLog) kubeletOf(p process) *kubelet {
	if f.processes[p] == nil {
		f.processes[p] = &kubelet{file: f, host: p.host, entries: map[entryKey]kubeletEntry{}}
		f.AtFinish(f.processes[p].finish)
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
				return k.file.NodeOfHost(k.host)
			}
			only = n.node
		}
	}
	return cmp.Or(only, k.file.NodeOfHost(k.host))
}

// finish dates and observes the entries. They are near the latest time in the other evidence, if nothing better dates them.
func (k *kubelet) finish(latest time.Time) {
	entries := slices.Collect(maps.Values(k.entries))
	if len(k.names) == 0 {
		k.names = []naming{{node: k.nodeAt(0)}}
	}
	for i := range entries {
		entries[i].node = cmp.Or(entries[i].node, k.nodeAt(entries[i].line))
	}
	date := k.calendar(entries, latest)
	for i := range entries {
		entries[i].at.Time = date(entries[i].at)
	}
	slices.SortFunc(entries, func(a, b kubeletEntry) int {
		return cmp.Or(cmp.Compare(a.node, b.node), a.at.Compare(b.at.Time), cmp.Compare(a.what, b.what), cmp.Compare(a.line, b.line),
			cmp.Compare(a.pod.Name, b.pod.Name))
	})
	if len(entries) > 0 && entries[0].node == "" {
		k.file.Note("%s: no line of this kubelet names its node, so it only tells of pods that other files place; "+
			"export it with `journalctl -u kubelet -o short-iso-precise`", k.file.Name)
		for _, e := range entries {
			if e.node == "" && factKinds[e.what] != "" {
				k.file.Skip(errNoNode, e.line, nil)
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
			k.file.Begin(e.line)
			k.file.Saw(date(e.at))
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
		k.file.Begin(e.line)
		k.file.Saw(e.at.Time)
		// A pod's lines are observed as one, so a stray one must be left out here. The clock says that it was.
		if k.file.IsFuture(e.at.Time) && e.what >= podAdded && pods[e.pod].Pod != nil && !k.file.IsFuture(pods[e.pod].Seen) {
			continue
		}
		o := lifecycle.Observation{Seen: e.at.Time, Source: k.file.Source(e.line)}
		kind := factKinds[e.what]
		switch {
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
			o.About = lifecycle.Subject{Node: e.node}
			o.Facts = []lifecycle.Fact{{Kind: kind, At: e.at.Time, Inferred: e.what == nodeMissing}}
			k.file.Emit(o)
		}
	}
	for _, pod := range order {
		k.file.Begin(pods[pod].Source.Line)
		k.file.Emit(pods[pod])
	}
}

var factKinds = map[happening]lifecycle.FactKind{
	registered: lifecycle.Created, turnedReady: lifecycle.Ready, turnedNotReady: lifecycle.NotReady,
	shutdownBegan: lifecycle.Shutdown, nodeMissing: lifecycle.NodeGone,
}

// befalls adds the entry to what is known of its pod. The shutdown is zero until one has begun.
func (e kubeletEntry) befalls(p *lifecycle.Pod, shutdown time.Time, source lifecycle.Source) {
	at, before := e.at.Time, p.Fate
	defer p.NoteLine(at, source)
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
		p.AliveUntil = at
		if e.what != podKilled && shutdown.IsZero() {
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
