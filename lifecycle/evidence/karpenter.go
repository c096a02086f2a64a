package evidence

import (
	"bytes"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// karpenterLine has the fields that are read of Karpenter's log, from 0.32 on.
type karpenterLine struct {
	Logger     string `json:"logger"`
	Message    string `json:"message"`
	Controller string `json:"controller"`
	karpenterNode
	// Name and Namespace are the reconciled object's, of ControllerKind. "deleting pod" repeats them for the pod.
	ControllerKind string `json:"controllerKind"`
	Name           string `json:"name"`
	Namespace      string `json:"namespace"`

	Pool       reference `json:"NodePool"`
	Lease      reference `json:"Lease"`
	Pod        reference `json:"Pod"`
	ProviderID string    `json:"provider-id"`
	Zone       string    `json:"zone"`

	OldNode  reference `json:"node"`
	OldClaim reference `json:"nodeclaim"`
	OldPool  reference `json:"nodepool"`
	OldLease reference `json:"lease"`

	Reason      string          `json:"reason"`
	Command     string          `json:"command"`
	CommandID   string          `json:"command-id"`
	Nodes       string          `json:"nodes"`
	Disrupted   []karpenterNode `json:"disrupted-nodes"`
	MessageKind string          `json:"messageKind"`
	Condition   string          `json:"condition"`

	Deadline     string `json:"karpenter.sh/nodeclaim-termination-timestamp"`
	PodDeadline  string `json:"nodeclaim.terminationTime"`
	PodGrace     int64  `json:"pod.terminationGracePeriodSeconds"`
	GrantedGrace *int64 `json:"delete.gracePeriodSeconds"`
}

type karpenterNode struct {
	Node         reference `json:"Node"`
	Claim        reference `json:"NodeClaim"`
	InstanceType string    `json:"instance-type"`
	CapacityType string    `json:"capacity-type"`
}

// reference is a logged object: {"name", "namespace"}, or "namespace/name".
type reference struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r *reference) UnmarshalJSON(raw []byte) error {
	if raw[0] != '{' {
		*r = referenceTo(string(loosejson.Text(raw)))
		return nil
	}
	c := loosejson.At(raw)
	for key := range c.Members() {
		switch string(key) {
		case "name":
			r.Name = string(loosejson.Text(c.Raw()))
		case "namespace":
			r.Namespace = string(loosejson.Text(c.Raw()))
		}
	}
	return c.Err()
}

func referenceTo(text string) reference {
	if namespace, name, ok := strings.Cut(text, "/"); ok {
		return reference{namespace, name}
	}
	return reference{Name: text}
}

var karpenterDecoder = loosejson.NewDecoder[karpenterLine]()

// plainState is what the short way keeps from one line to the next, to spare work and garbage.
type plainState struct {
	at     []byte
	stamp  stamp
	line   karpenterLine
	cursor loosejson.Cursor
}

// readPlainKarpenter reads a line as Karpenter wrote it. It decodes only those that matter: the
// message comes early, and most are about something else.
func (f *file) readPlainKarpenter(line []byte, from origin) bool {
	at, message, rest := karpenterHead(line)
	if len(at) == 0 || !bytes.Equal(at, f.plain.at) { // lines come in bursts
		f.plain.at, f.plain.stamp = append(f.plain.at[:0], at...), parseStamp(at)
	}
	if from.stamp = f.plain.stamp; !from.stamp.zoned {
		return false
	}
	if meaningOf(message) == nil {
		f.saw(from.stamp.Time)
		return !bytes.Contains(rest, []byte(`{"level":`)) // unless a newline was lost
	}
	f.plain.line, f.plain.cursor = karpenterLine{}, loosejson.At(line)
	return karpenterDecoder.Read(&f.plain.cursor, &f.plain.line) == nil && f.plain.cursor.Peek() == 0 && f.readKarpenter(&f.plain.line, from) == nil
}

// karpenterHead reads the keys that zap writes first, always in this order. It returns nothing for any other line.
func karpenterHead(line []byte) (at, message, rest []byte) {
	rest = line
	next := func(opening string) (value []byte, ok bool) {
		if len(rest) < len(opening) || string(rest[:len(opening)]) != opening {
			return nil, false
		}
		end := bytes.IndexByte(rest[len(opening):], '"')
		if end >= 0 {
			value, rest = rest[len(opening):][:end], rest[len(opening)+end+1:]
		}
		return value, end >= 0
	}
	next(`{"level":"`)
	at, _ = next(`,"time":"`)
	_, signed := next(`,"logger":"controller`)
	next(`,"caller":"`)
	if message, ok := next(`,"message":"`); ok && signed {
		return at, message, rest
	}
	return nil, nil, nil
}

func (f *file) readKarpenterRecord(r record, from origin) error {
	message := loosejson.Text(r.get("message", "msg"))
	signed := strings.HasPrefix(r.text("logger"), "controller") || r.has("commit") && r.has("controller")
	if message == nil || !signed && (meaningOf(message) == nil || r.has(contentKeys[0])) {
		return errNoShape
	}
	var l karpenterLine
	if err := karpenterDecoder.Decode(r.raw, &l); err != nil {
		return err
	}
	l.Message, from.stamp = string(message), stampIn(r).within(from.stamp)
	return f.readKarpenter(&l, from)
}

// consoleStart finds the logger's name in a line of zap's console encoder:
// time, level, logger, caller, message and JSON, with tabs or spaces between them.
func consoleStart(line []byte) int {
	for i := 0; ; i++ {
		next := bytes.Index(line[i:], []byte("controller"))
		if i += next; next < 0 {
			return -1
		}
		before := bytes.TrimRight(line[:i], " \t")
		for _, level := range []string{"DEBUG", "INFO", "WARN", "ERROR", "debug", "info", "warn", "error"} {
			if len(before) < i && bytes.HasSuffix(before, []byte(level)) && bytes.ContainsAny(before, "0123456789") {
				return i
			}
		}
	}
}

func (f *file) readConsole(line []byte, from origin) error {
	logger, rest := cutWord(line)
	if caller, after := cutWord(rest); bytes.Contains(caller, []byte(".go:")) {
		rest = after
	}
	return f.readMessageAndFields(string(logger), rest, from)
}

func (f *file) readMessageAndFields(logger string, text []byte, from origin) error {
	l := karpenterLine{Logger: logger}
	if start := jsonStart(text); start >= 0 && meaningOf(bytes.TrimSpace(text[:start])) != nil {
		if err := karpenterDecoder.Decode(text[start:], &l); err != nil {
			return loosejson.ErrBroken
		}
		text = text[:start]
	}
	l.Message = string(bytes.TrimSpace(text))
	return f.readKarpenter(&l, from)
}

// readBareKarpenter reads a decision that lost everything but its message, which names the nodes.
func (f *file) readBareKarpenter(line []byte, from origin) error {
	start := bytes.Index(line, []byte("disrupting "))
	if start < 0 || !decision.Match(line[start:]) {
		return errUnreadable
	}
	return f.readMessageAndFields("", bytes.TrimRight(line[start:], `"`), from)
}

func cutWord(text []byte) (word, rest []byte) {
	end := bytes.IndexAny(text, " \t")
	if end < 0 {
		return text, nil
	}
	return text[:end], bytes.TrimLeft(text[end:], " \t")
}
