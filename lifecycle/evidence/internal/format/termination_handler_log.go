package format

import (
	"cmp"
	"regexp"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// handlersOwn are messages that show a log to be aws-node-termination-handler's, and tell of no disruption.
var handlersOwn = regexp.MustCompile(`^(Kubernetes AWS Node Termination Handler|aws-node-termination-handler arguments|` +
	`Started (watching|monitoring) for|Pods on node$|event store statistics|` +
	`Startup Metadata Retrieved|(Trying to get|Got) token from IMDSv2)`)

// terminationHandlerLog reads the log of aws-node-termination-handler, from its console or as JSON.
type terminationHandlerLog struct {
	*collect.File
	isHandlers bool
}

func newTerminationHandlerLog(file *collect.File) frame.Format {
	f := &terminationHandlerLog{File: file}
	return frame.Format{Entry: f.readJSON, Pairs: f.readConsole}
}

// handlerNotice has the fields that are read of the handler's InterruptionEvent.
type handlerNotice struct {
	Kind        string `json:"Kind"`
	Description string `json:"Description"`
	Node        string `json:"NodeName"`
	ProviderID  string `json:"ProviderID"`
}

var noticeDecoder = loosejson.NewDecoder[handlerNotice]()

// readJSON takes only the messages that it knows: any other could be a log shipper's envelope.
func (f *terminationHandlerLog) readJSON(entry frame.Entry, from frame.Origin) error {
	if !entry.Has("level", "node_name", "event") || hasCapitalLevel(entry) {
		return frame.ErrOtherFormat
	}
	return f.read(entry, from, false)
}

func (f *terminationHandlerLog) readConsole(entry frame.Entry, from frame.Origin) error {
	return f.read(entry, from, f.isHandlers)
}

func (f *terminationHandlerLog) read(entry frame.Entry, from frame.Origin, takesAny bool) error {
	const longestMessage = 200
	raw := entry.Get("message")
	if raw == nil || len(raw) > longestMessage && !takesAny {
		return frame.ErrOtherFormat
	}
	var notice handlerNotice
	if event := entry.Get("event"); event != nil && event[0] == '{' {
		_ = noticeDecoder.Decode(event, &notice) // the line's own keys may still say enough
	}
	line := disruptor.LogLine{
		Message: entry.Text("message"), Node: cmp.Or(entry.Text("node_name", "node-name"), notice.Node),
		Notice: cmp.Or(entry.Text("kind"), notice.Kind), Description: cmp.Or(entry.Text("reason"), notice.Description),
	}
	statement, known := disruptor.ReadTerminationHandlerLine(line)
	if !known && !takesAny && !handlersOwn.MatchString(line.Message) {
		return frame.ErrOtherFormat
	}
	f.isHandlers = true
	statement.ProviderID = cmp.Or(entry.Text("provider-id"), notice.ProviderID)
	return emitStatement(f.File, statement, f.Instant(entry.Stamp().Within(from.Stamp)), from.Line)
}
