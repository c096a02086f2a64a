// Package skip counts what a file has that could not be used, by reason.
package skip

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const mostReasons = 20

// The reasons that several packages give.
var (
	ErrUnreadable = errors.New("text in no format that is read")
	ErrNoTime     = Lost("an entry with no date and time")
	ErrForPeople  = errors.New("kubectl's output for people, which leaves out what is needed here: " +
		"run `kubectl get events -A -o json` and `kubectl get nodes,nodeclaims -o json` instead")
	ErrOtherProgram = errors.New("lines of a program whose log is not read")
)

var errOthers = errors.New("for other reasons")

// loss is a reason to skip what was evidence, as opposed to text that never was any.
type loss string

// Lost returns a reason to skip what was evidence. No gate may pass without it.
func Lost(why string) error { return loss(why) }

func (l loss) Error() string { return string(l) }

func isLoss(why error) bool {
	return errors.As(why, new(loss)) || errors.As(why, new(loosejson.Error))
}

// Skipped counts what could not be used for one reason.
type Skipped struct {
	File, Reason     string
	Count, FirstLine int
	// Sample is how the first one begins, without its values.
	Sample string
	// Lost is true if it was evidence that is cut off, broken, too large or in doubt. A verdict without it proves nothing.
	Lost bool
	// Telling counts those of them that speak of a disruption.
	Telling int
}

func (s Skipped) String() string {
	text := fmt.Sprint("skipped ", s.Count)
	if s.FirstLine > 0 { // whole files have no line
		text += fmt.Sprint(", first at line ", s.FirstLine)
	}
	if s.Sample != "" {
		text += fmt.Sprintf(" (%q)", s.Sample) // --redact drops what is quoted
	}
	text += ": " + s.Reason
	if s.Telling > 0 {
		text += fmt.Sprintf("; a disruption is spoken of in %d of them", s.Telling)
	}
	return text
}

// List is what was skipped of one file.
type List []Skipped

// For returns the count for that reason, and starts it if need be.
func (l *List) For(why error, file string, line int, text []byte) *Skipped {
	i := l.index(why)
	if i < 0 && len(*l) >= mostReasons && !isLoss(why) {
		why = errOthers
		i = l.index(why)
	}
	if i < 0 {
		i = len(*l)
		*l = append(*l, Skipped{File: file, Reason: why.Error(), FirstLine: line, Sample: sample(text), Lost: isLoss(why)})
	}
	found := &(*l)[i]
	found.FirstLine = min(found.FirstLine, line)
	return found
}

func (l *List) index(why error) int {
	return slices.IndexFunc(*l, func(s Skipped) bool { return s.Reason == why.Error() })
}

// Explain says why a file had nothing usable. A specific reason says more than that the lines were unreadable.
func (l *List) Explain() string {
	if len(*l) == 0 {
		return "it has no entries"
	}
	i := slices.IndexFunc(*l, func(s Skipped) bool { return s.Lost })
	if i < 0 {
		i = slices.IndexFunc(*l, func(s Skipped) bool { return s.Reason != ErrUnreadable.Error() })
	}
	return (*l)[max(i, 0)].String()
}
