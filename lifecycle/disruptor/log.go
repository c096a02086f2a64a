package disruptor

import (
	"regexp"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// LogLine is a line of a program's log, in whichever syntax it came. A field that the line lacks is empty.
type LogLine struct {
	Message string
	Node    string
	// Status is what the node controller says of the node, and Notice the kind of a termination handler's event.
	Status, Notice string
	// Description is the termination handler's sentence about its notice.
	Description string
}

// Statement is what a log line says of one machine. Its facts have no time yet.
type Statement struct {
	Node, ProviderID string
	Facts            []lifecycle.Fact
}

// sentence is a log message with the node's name in it, as the pattern's first group.
type sentence struct {
	pattern *regexp.Regexp
	facts   []lifecycle.Fact
}

func says(pattern string, facts ...lifecycle.Fact) sentence {
	return sentence{regexp.MustCompile(pattern), facts}
}

// readSentences takes the node from the line's own field if the pattern finds none.
func readSentences(all []sentence, line LogLine) (Statement, bool) {
	for _, s := range all {
		m := s.pattern.FindStringSubmatch(line.Message)
		if m == nil {
			continue
		}
		if len(m) > 1 && m[1] != "" {
			line.Node = m[1]
		}
		return Statement{Node: line.Node, Facts: s.facts}, true
	}
	return Statement{}, false
}

// drainBegun is for a disruptor that sets no taint. A choice would read as withdrawn by any dump of the Node.
func drainBegun(actor string, cause lifecycle.Cause) []lifecycle.Fact {
	return []lifecycle.Fact{
		{Kind: lifecycle.Cordoned, Actor: actor},
		{Kind: lifecycle.Draining, Actor: actor, Cause: cause},
	}
}

func uncordoned(actor string) lifecycle.Fact {
	return lifecycle.Fact{Kind: lifecycle.Cordoned, Off: true, Actor: actor}
}
