package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/rules"
)

func joinActions(names []rules.ActionName) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}

// actionList is a flag of names, separated by commas, that can be repeated.
type actionList struct {
	names *[]rules.ActionName
	known []rules.ActionName
}

func (l *actionList) String() string { return joinActions(*l.names) }
func (l *actionList) Type() string   { return "names" }

func (l *actionList) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		name := rules.ActionName(strings.TrimSpace(word))
		switch {
		case name == "" || slices.Contains(*l.names, name):
		case slices.Contains(l.known, name):
			*l.names = append(*l.names, name)
		default:
			return fmt.Errorf("%q is not one of %s", name, joinActions(l.known))
		}
	}
	return nil
}
