package evidence

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// leapYear holds a klog time until its year is known.
const leapYear = "2000"

// maxKubeletLine bounds a line, in which every word could be a pod to remember.
const maxKubeletLine = 1 << 20

var (
	errLongKubeletLine = lost("a klog line of more than 1 MiB")

	kubeletFiles = []string{"kubelet", "kuberuntime", "nodeshutdown", "nodelease.go", "setters.go", "pod_workers.go"}
	heartbeat    = regexp.MustCompile(`(?i)lastHeartbeatTime"?: ?"?([^"]{19,40})`)
	missingNode  = regexp.MustCompile(`nodes "([^"]+)" not found`)
)

// kubeletLine has the fields that are read of a kubelet's log.
type kubeletLine struct {
	// at has no year unless it is zoned.
	at                    stamp
	pid, caller           string
	message               string
	node, container       string
	pods                  []reference
	event, reason, failed string
	condition             string
	grace                 int64
	hasGrace              bool
}

// isKubelets tells its lines from those of the other programs that use klog.
func (l *kubeletLine) isKubelets() bool {
	file := path.Base(l.caller)
	return isKubeletMessage(l.message) && !strings.HasPrefix(file, "controller_utils") ||
		slices.ContainsFunc(kubeletFiles, func(prefix string) bool { return strings.HasPrefix(file, prefix) }) ||
		l.node != "" && l.message == "" // --hostname-override
}

func klogStart(line []byte) int {
	for i, b := range line {
		if (b == 'I' || b == 'W' || b == 'E' || b == 'F') && startsLike(line[i+1:], "dddd dd:dd:dd.d") {
			return i
		}
	}
	return -1
}

// readKlog reads `I1203 09:01:59.602338 2220 file.go:265] "message" key=value ...`.
func (f *file) readKlog(line []byte, from origin) error {
	if len(line) > maxKubeletLine {
		return errLongKubeletLine
	}
	header, body, whole := strings.Cut(string(line), "]")
	words := strings.Fields(header)
	if len(words) != 4 || !whole {
		return errUnreadable
	}
	if body = strings.TrimSpace(body); strings.HasPrefix(body, "{") && json.Valid([]byte(body)) { // as eventrouter logs an Event
		f.unwrap([]byte(body), from)
		return nil
	}
	wall, err := time.Parse("2006 0102 15:04:05", leapYear+" "+words[0][1:]+" "+words[1])
	if err != nil {
		return errNoTime
	}
	l := kubeletLine{at: stamp{Time: wall}, pid: words[2], caller: words[3]}
	l.readBody(body)
	f.addKubeletLine(&l, from)
	return nil
}

// readBareKubelet reads a message whose header a log viewer has replaced with its own time.
func (f *file) readBareKubelet(line []byte, from origin) error {
	if len(line) > maxKubeletLine {
		return errUnreadable
	}
	var l kubeletLine
	if l.readBody(string(line[max(0, bytes.IndexByte(line, '"')):])); !isKubeletMessage(l.message) {
		return errUnreadable
	}
	if l.at = zonedAt(f.instant(from.stamp)); l.at.IsZero() {
		return errNoTime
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
	}
}

// readKubeletRecord reads a line of --logging-format=json.
func (f *file) readKubeletRecord(r record, from origin) error {
	if !r.has("msg") || !r.has("ts") || !r.has("caller", "v", "err") {
		return errNoShape
	}
	if len(r.raw) > maxKubeletLine {
		return errLongKubeletLine
	}
	l := kubeletLine{message: r.text("msg"), caller: r.text("caller"), condition: string(r.get("condition"))}
	if l.at = zonedAt(f.instant(stampIn(r).within(from.stamp))); l.at.IsZero() {
		return errNoTime
	}
	for _, m := range r.members {
		l.set(string(m.key), flatten(m.value))
	}
	from.host = cmp.Or(r.text("_HOSTNAME", "hostname"), from.host)
	f.addKubeletLine(&l, from)
	return nil
}

// flatten writes a JSON value as klog would.
func flatten(raw []byte) string {
	one := func(raw []byte) string {
		var r reference
		if len(raw) == 0 || raw[0] != '{' || r.UnmarshalJSON(raw) != nil {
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
