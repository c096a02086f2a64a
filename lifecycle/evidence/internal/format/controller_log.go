package format

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
)

// controllerFiles are source files whose lines show a process to be Cluster Autoscaler or a controller manager.
var controllerFiles = []string{
	"static_autoscaler.go", "event_sink_logging_wrapper.go", "node_lifecycle_controller.go", "controller_utils.go",
}

// signs are, by source file, the words of the lines that tell of a node's end and say too little to show it.
var signs = map[string]string{
	"gc_controller.go":       "orphaned Pod",
	"scale_down.go":          "currently being deleted",
	"eligibility.go":         "currently being deleted",
	"static_autoscaler.go":   "Removing unregistered node",
	"auto_scaling_groups.go": "Terminating EC2 instance",
}

// controllerLog reads the logs of Cluster Autoscaler, kube-controller-manager and a cloud's controller manager. It is
// given the klog lines that are no kubelet's, and keeps those that matter until the other files can give them a year.
type controllerLog struct {
	*collect.File
	processes map[process]*controller
}

// controller is what one process logged.
type controller struct {
	// isKnown is true once a line shows that the process acts on nodes, and watchesNodes if it has the node controller.
	isKnown, watchesNodes bool
	// wouldTell is false for a controller manager below -v=2, which says nothing of a node that goes.
	wouldTell bool
	lines     []controllerLine
	last      controllerLine
	clock     wallClock
}

// controllerLine has a statement, an Event or neither.
type controllerLine struct {
	at        stamp.Stamp
	line      int
	statement disruptor.Statement
	event     *corev1.Event
}

// read reports whether the line said something.
func (f *controllerLog) read(l *kubeletLine, from frame.Origin) bool {
	p := process{from.Host, l.pid}
	c := f.processes[p]
	if c == nil {
		c = &controller{}
		f.processes[process{p.host, strings.Clone(p.pid)}] = c
	}
	if c.clock.near.IsZero() && strings.Contains(l.body, " is unneeded since ") {
		c.clock.near = stamp.Last([]byte(l.body)).Time
	}
	c.clock.learn(l, from, f.Year)
	line := controllerLine{at: l.at, line: from.Line}
	if line.at.After(c.last.at.Time) {
		c.last = line
	}
	source := l.sourceFile()
	statement, states := statementIn(l)
	c.isKnown = c.isKnown || states || slices.Contains(controllerFiles, source)
	c.wouldTell = c.wouldTell || states || source == "static_autoscaler.go" || source == "event_sink_logging_wrapper.go"
	if words := signs[source]; words != "" && strings.Contains(l.body, words) {
		c.isKnown = true
		f.NoteSign(from.Line)
	}
	c.watchesNodes = c.watchesNodes || source == "node_lifecycle_controller.go" || source == "controller_utils.go"
	if e := eventIn(l); e != nil && f.Understands(e) {
		line.event = e
	} else if line.statement = statement; !states {
		return false
	}
	c.lines = append(c.lines, line)
	return true
}

func (l *kubeletLine) sourceFile() string {
	file, _, _ := strings.Cut(path.Base(l.caller), ":")
	return file
}

func statementIn(l *kubeletLine) (disruptor.Statement, bool) {
	line := disruptor.LogLine{Message: cmp.Or(l.message, l.body), Node: l.node, Status: l.status}
	if !strings.Contains(line.Message, "ode") && !strings.Contains(line.Message, "All pods") { // the patterns are slow
		return disruptor.Statement{}, false
	}
	if s, ok := disruptor.ReadAutoscalerLine(line); ok {
		return s, true
	}
	return disruptor.ReadControllerLine(line)
}

// readBare reads a message whose header a log viewer has replaced with its own time.
func (f *controllerLog) readBare(line []byte, from frame.Origin) error {
	if len(line) > frame.MaxKlogLine || from.Stamp.IsZero() { // without a time it is a quotation in prose
		return frame.ErrOtherFormat
	}
	l := kubeletLine{body: string(line)}
	if quote := bytes.IndexByte(line, '"'); quote >= 0 && bytes.Contains(line, []byte(`" `)) && bytes.Contains(line, []byte(`="`)) {
		l.readBody(l.body[quote:])
	}
	if e := eventIn(&l); e != nil {
		return emitEvent(f.File, e, f.Instant(from.Stamp), from.Line)
	}
	if statement, ok := statementIn(&l); ok {
		return emitStatement(f.File, statement, f.Instant(from.Stamp), from.Line)
	}
	return frame.ErrOtherFormat
}

// end reports whether all the lines of the process are accounted for. A kubelet logs its Events too, and its own lines say more.
func (f *controllerLog) end(p process, isKubelet bool) (isKnown bool) {
	c := f.processes[p]
	if c == nil {
		return false
	}
	if isKubelet {
		c.lines = slices.DeleteFunc(c.lines, func(l controllerLine) bool { return l.event != nil })
	}
	if c.wouldTell {
		f.MarkUsable()
	} else if c.isKnown || len(c.lines) > 0 {
		f.SawAside(time.Time{})
	}
	if c.isKnown && !isKubelet || len(c.lines) > 0 {
		f.AtFinish(func(latest time.Time) { f.finish(c, latest) })
	}
	return c.isKnown
}

func (f *controllerLog) finish(c *controller, latest time.Time) {
	near, yearFrom := c.clock.year(f.File, c.last.at, latest)
	zone, zoneFrom := cmp.Or(f.Zone, c.clock.zone, time.UTC), "as the usual zone (set --log-zone if not)"
	switch {
	case f.Zone != nil:
		zoneFrom = "from --log-zone"
	case c.clock.zone != nil:
		zoneFrom = "from the dates in the file"
	}
	for _, l := range append(c.lines, c.last) {
		at := l.at.UTC()
		if !l.at.Zoned {
			at = nearest(l.at.Time, zone, near)
			noteCalendar(f.File, nearest(c.last.at.Time, zone, near).In(zone).Year(), yearFrom, zone, zoneFrom)
		}
		f.Begin(l.line)
		if err := f.emit(c, l, at); err != nil {
			f.Skip(err, l.line, nil)
		}
	}
}

func (f *controllerLog) emit(c *controller, l controllerLine, at time.Time) error {
	switch {
	case l.event == nil && !c.wouldTell:
		f.SawAside(at)
		return nil
	case l.event == nil:
		return emitStatement(f.File, l.statement, at, l.line)
	case l.event.Reason == "DeletingNode":
		l.event.Source.Component = "cloud-node-lifecycle-controller"
	case c.watchesNodes:
		l.event.Source.Component = "node-controller"
	}
	return emitEvent(f.File, l.event, at, l.line)
}
