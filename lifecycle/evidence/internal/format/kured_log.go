package format

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

// kuredsOwn are the beginnings of messages that show a log to be kured's. Other programs write "Draining node" too.
var kuredsOwn = regexp.MustCompile(`^(Kubernetes Reboot Daemon|Node ID: |Reboot (required|not required|schedule|command|method)|` +
	`Lock (Annotation|already held|TTL)|(Acquired|Holding|Releasing) (reboot )?lock|` +
	`Waiting for reboot|Triggering reboot for|Commanding reboot)`)

// kuredLog reads kured's log, as logfmt or JSON. Its lines are kept to the end, since they can come in any order.
type kuredLog struct {
	*collect.File
	isKureds bool
	steps    []kuredStep
}

type kuredStep struct {
	at      time.Time
	line    int
	message string
}

func newKuredLog(file *collect.File) frame.Format {
	f := &kuredLog{File: file}
	return frame.Format{Entry: f.read, Pairs: f.read, End: f.end}
}

func (f *kuredLog) read(entry frame.Entry, from frame.Origin) error {
	const mostKeys = 3 // time, level and msg
	if !entry.Has("level") || !entry.Has("msg", "message") || hasCapitalLevel(entry) {
		return frame.ErrOtherFormat
	}
	message := strings.TrimSpace(entry.Text("msg", "message"))
	isOwn, isStep := kuredsOwn.MatchString(message), disruptor.IsKuredStep(message)
	if !isOwn && !isStep && (!f.isKureds || len(entry.Members) > mostKeys || !entry.Has("msg")) {
		return frame.ErrOtherFormat
	}
	f.isKureds = f.isKureds || isOwn
	at := f.Instant(entry.Stamp().Within(from.Stamp))
	switch {
	case at.IsZero():
		return skip.ErrNoTime
	case isStep:
		f.steps = append(f.steps, kuredStep{at, from.Line, message})
	default:
		f.Saw(at)
	}
	return nil
}

func (f *kuredLog) end() {
	slices.SortStableFunc(f.steps, func(a, b kuredStep) int { return a.at.Compare(b.at) })
	var log disruptor.KuredLog
	for _, step := range f.steps {
		f.Begin(step.line)
		err := skip.ErrOtherProgram
		if statement, _ := log.Read(disruptor.LogLine{Message: step.message}); f.isKureds {
			err = emitStatement(f.File, statement, step.at, step.line)
		}
		if err != nil {
			f.Skip(err, step.line, []byte(step.message))
		}
	}
}
