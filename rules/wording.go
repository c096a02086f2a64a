package rules

import (
	"fmt"
	"regexp"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

var shellSafe = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/:-]*$`)

func podNames(pods []lifecycle.Pod) string {
	names := make([]string, len(pods))
	for i := range pods {
		names[i] = pods[i].Key()
	}
	return phrase.SomeOf(names)
}

// kubectl writes a command to paste. Names from the evidence stay text in a shell.
func kubectl(words string, names ...string) string {
	quoted := make([]any, len(names))
	for i, name := range names {
		if !shellSafe.MatchString(name) {
			name = "'" + phrase.InShellQuotes(name) + "'"
		}
		quoted[i] = name
	}
	return "`kubectl " + fmt.Sprintf(words, quoted...) + "`"
}
