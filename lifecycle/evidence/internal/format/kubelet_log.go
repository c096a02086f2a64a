package format

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// kubeletLog reads the logs of kubelets, as klog or JSON.
type kubeletLog struct {
	*collect.File
	processes map[process]*kubelet
	// others counts the klog lines of each process that may not be a kubelet.
	others map[process]*otherLines
	// controllers is offered those lines.
	controllers controllerLog
}

type otherLines struct{ first, count, telling int }

func newKubeletLog(file *collect.File) frame.Format {
	f := &kubeletLog{File: file, processes: map[process]*kubelet{}, others: map[process]*otherLines{}}
	f.controllers = controllerLog{file, map[process]*controller{}}
	return frame.Format{Klog: f.readKlog, Entry: f.readEntry, Text: f.readBare, End: f.skipOtherPrograms}
}

var (
	kubeletFiles = []string{"kubelet", "kuberuntime", "nodeshutdown", "nodelease.go", "setters.go", "pod_workers.go"}
	heartbeat    = regexp.MustCompile(`(?i)lastHeartbeatTime"?: ?"?([^"]{19,40})`)
	missingNode  = regexp.MustCompile(`nodes "([^"]+)" not found`)
)

// kubeletLine has the fields that are read of a kubelet's log, and of a controller's.
type kubeletLine struct {
	// at has no year unless it is zoned.
	at                    stamp.Stamp
	pid, caller           string
	message               string
	node, container       string
	pods                  []reference
	event, reason, failed string
	condition             string
	grace                 int64
	hasGrace              bool

	// body is all after the header. The rest are keys that only controllers write.
	body, status string
	keys         eventKeys
}

// isKubelets tells its lines from those of the other programs that use klog.
func (l *kubeletLine) isKubelets() bool {
	file := path.Base(l.caller)
	return isKubeletMessage(l.message) && !strings.HasPrefix(file, "controller_utils") ||
		slices.ContainsFunc(kubeletFiles, func(prefix string) bool { return strings.HasPrefix(file, prefix) }) ||
		l.node != "" && l.message == "" // --hostname-override
}

// readKlog takes every line, since only the other lines of its process may show that it is a kubelet's.
func (f *kubeletLog) readKlog(line frame.KlogLine, from frame.Origin) error {
	l := kubeletLine{at: stamp.Stamp{Time: line.Wall}, pid: line.PID, caller: line.Caller, body: line.Body}
	l.readBody(line.Body)
	f.addKubeletLine(&l, from)
	return nil
}

// readBare reads a message whose header a log viewer has replaced with its own time.
func (f *kubeletLog) readBare(line []byte, from frame.Origin) error {
	var l kubeletLine
	if len(line) <= frame.MaxKlogLine {
		l.readBody(string(line[max(0, bytes.IndexByte(line, '"')):]))
	}
	if !isKubeletMessage(l.message) {
		if strings.Contains(from.Program, "kubelet") { // a further line of one of its messages
			return nil
		}
		return f.controllers.readBare(line, from)
	}
	l.at = stamp.At(f.Instant(from.Stamp))
	if l.at.IsZero() {
		return skip.ErrNoTime
	}
	f.addKubeletLine(&l, from)
	return nil
}

func (l *kubeletLine) readBody(body string) {
	if name, ok := strings.CutPrefix(body, "FLAG: --hostname-override="); ok {
		l.node = strings.Trim(name, `"`)
		return
	}
	if !strings.HasPrefix(body, `"`) {
		return
	}
	l.message, body = cutValue(body)
	for {
		key, rest, ok := strings.Cut(strings.TrimLeft(body, " "), "=")
		if !ok {
			return
		}
		if key == "condition" { // the last key, and before 1.28 not JSON
			l.condition = rest
			return
		}
		var value string
		value, body = cutValue(rest)
		l.set(key, value)
	}
}

func cutValue(text string) (value, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		value, _ = strconv.Unquote(quoted)
		return value, text[len(quoted):]
	}
	if end := strings.IndexByte(text, ']'); strings.HasPrefix(text, "[") && end > 0 {
		return text[:end+1], text[end+1:]
	}
	value, rest, _ = strings.Cut(text, " ")
	return value, rest
}

func (l *kubeletLine) set(key, value string) {
	value = strings.Clone(value) // it outlives its line
	switch key {
	case "node":
		l.node = value
	case "pod", "pods":
		for pod := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(`[]", `, r) }) {
			l.pods = append(l.pods, referenceTo(pod))
		}
	case "containerName":
		l.container = value
	case "event":
		l.event = value
	case "reason":
		l.reason = value
	case "err":
		l.failed = value
	case "gracePeriod":
		grace, err := strconv.ParseInt(strings.TrimRight(value, `"|`), 10, 32)
		l.grace, l.hasGrace = grace, err == nil
	case "status":
		l.status = value
	default:
		l.keys.set(key, value)
	}
}

// readEntry reads a line of --logging-format=json.
func (f *kubeletLog) readEntry(entry frame.Entry, from frame.Origin) error {
	if !entry.Has("msg") || !entry.Has("ts") || !entry.Has("caller", "v", "err") {
		return frame.ErrOtherFormat
	}
	if len(entry.Raw) > frame.MaxKlogLine {
		return frame.ErrLongKlogLine
	}
	l := kubeletLine{message: entry.Text("msg"), caller: entry.Text("caller"), condition: string(entry.Get("condition"))}
	l.at = stamp.At(f.Instant(entry.Stamp().Within(from.Stamp)))
	if l.at.IsZero() {
		return skip.ErrNoTime
	}
	for _, m := range entry.Members {
		l.set(string(m.Key), flatten(m.Value))
	}
	from.Host = cmp.Or(entry.Text("_HOSTNAME", "hostname"), from.Host)
	f.addKubeletLine(&l, from)
	return nil
}

// flatten writes a JSON value as klog would.
func flatten(raw []byte) string {
	one := func(raw []byte) string {
		var r reference
		if len(raw) == 0 || raw[0] != '{' || referenceDecoder.Decode(raw, &r) != nil {
			return string(loosejson.Text(raw))
		}
		return strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
	}
	if !bytes.HasPrefix(raw, []byte("[")) {
		return one(raw)
	}
	var all []string
	for element := range loosejson.Elements(raw) {
		all = append(all, one(element))
	}
	return strings.Join(all, " ")
}
