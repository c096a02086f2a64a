package format

import (
	"bytes"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// karpenterLog reads Karpenter's log, as JSON or from the console encoder.
type karpenterLog struct {
	*collect.File
	// entry is reused for every line.
	entry karpenterEntry
}

// plainLine is a line as Karpenter wrote it.
type plainLine struct {
	// at is not zoned for a line that must go the long way.
	at stamp.Stamp
	// Most lines mean nothing, and have no fields.
	understand meaning
	fields     *karpenterLine
	// cursor is here only to spare the garbage.
	cursor loosejson.Cursor
}

func newKarpenterLog(file *collect.File) frame.Format {
	f := &karpenterLog{File: file}
	plain := &frame.Ahead[plainLine]{Prefix: `{"level":`, Parse: parsePlain, Read: f.readPlain}
	return frame.Format{Entry: f.readEntry, Console: f.readConsole, Text: f.readBare, JSONLines: plain}
}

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

var karpenterDecoder = loosejson.NewDecoder[karpenterLine]()

// parsePlain decodes only the lines that matter: the message comes early, and most are about something else.
func parsePlain(line []byte, into *plainLine) {
	at, message, rest := leadingKeys(line)
	into.at, into.understand = stamp.Parse(at), meaningOf(message)
	switch {
	case !into.at.Zoned:
	case into.understand == nil:
		into.at.Zoned = !hasLostNewline(rest)
	default:
		if into.fields == nil {
			into.fields = &karpenterLine{}
		}
		*into.fields = karpenterLine{}
		into.cursor = loosejson.At(line)
		into.at.Zoned = karpenterDecoder.Read(&into.cursor, into.fields) == nil && into.cursor.Peek() == 0
	}
}

// hasLostNewline looks for the next line's start. Few lines have a second brace.
func hasLostNewline(rest []byte) bool {
	brace := bytes.IndexByte(rest, '{')
	return brace >= 0 && bytes.Contains(rest[brace:], []byte(`{"level":`))
}

func (f *karpenterLog) readPlain(l *plainLine, line int) bool {
	switch {
	case !l.at.Zoned:
		return false
	case l.understand == nil:
		f.Saw(l.at.Time)
		return true
	}
	return f.readAs(l.understand, l.fields, frame.Origin{Line: line, Stamp: l.at}) == nil
}

// leadingKeys reads the keys that zap writes first, always in this order. It returns nothing for any other line.
func leadingKeys(line []byte) (at, message, rest []byte) {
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

func (f *karpenterLog) readEntry(entry frame.Entry, from frame.Origin) error {
	message := loosejson.Text(entry.Get("message", "msg"))
	signed := strings.HasPrefix(entry.Text("logger"), "controller") || entry.Has("commit") && entry.Has("controller")
	if message == nil || !signed && (meaningOf(message) == nil || entry.Has("log")) {
		return frame.ErrOtherFormat
	}
	var l karpenterLine
	if err := karpenterDecoder.Decode(entry.Raw, &l); err != nil {
		return err
	}
	l.Message, from.Stamp = string(message), entry.Stamp().Within(from.Stamp)
	return f.readKarpenter(&l, from)
}

func (f *karpenterLog) readConsole(line frame.ConsoleLine, from frame.Origin) error {
	l := karpenterLine{Logger: line.Logger}
	text := line.Text
	if start := frame.JSONStart(text); start >= 0 && meaningOf(bytes.TrimSpace(text[:start])) != nil {
		if err := karpenterDecoder.Decode(text[start:], &l); err != nil {
			return loosejson.ErrBroken
		}
		text = text[:start]
	}
	l.Message = string(bytes.TrimSpace(text))
	return f.readKarpenter(&l, from)
}

// readBare reads a decision that lost everything but its message, which names the nodes.
func (f *karpenterLog) readBare(line []byte, from frame.Origin) error {
	start := bytes.Index(line, []byte("disrupting "))
	if start < 0 || !decision.Match(line[start:]) {
		return frame.ErrOtherFormat
	}
	return f.readConsole(frame.ConsoleLine{Text: bytes.TrimRight(line[start:], `"`)}, from)
}
