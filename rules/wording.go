package rules

import (
	"fmt"
	"regexp"
	"strings"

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
func kubectl(words string, names ...string) string { return command("kubectl "+words, names...) }

// WhyCommand asks nodeobit about a workload.
func WhyCommand(workload Object) string {
	return command("nodeobit why %s -n %s", strings.ToLower(workload.Kind)+"/"+workload.Name, workload.Namespace)
}

func command(words string, names ...string) string {
	quoted := make([]any, len(names))
	for i, name := range names {
		if !shellSafe.MatchString(name) {
			name = "'" + phrase.InShellQuotes(name) + "'"
		}
		quoted[i] = name
	}
	return "`" + fmt.Sprintf(words, quoted...) + "`"
}
