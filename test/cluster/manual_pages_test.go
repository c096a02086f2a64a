package cluster_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/programs"
)

var (
	fencedBlock   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inlineCommand = regexp.MustCompile("`((?:nodeobit|kubectl|helm|make|go) [^ `]+ [^`]+|nodeobit ui)`")
	lineComment   = regexp.MustCompile(`\s+# .*`)
	// A number, a time or a duration.
	quantity = regexp.MustCompile(`\b\d[\d.:hms-]*`)
)

// example is a command of the manual, with the lines that the page shows under it.
type example struct {
	command string
	shown   []string
}

// manualPage has a page's commands, and the files that it asks its reader to save. Such a file starts with its name as a comment.
type manualPage struct {
	examples []example
	files    map[string]string
}

func readManualPage(t *testing.T, name string) manualPage {
	text, err := os.ReadFile(filepath.Join(programs.Root(t), name))
	require.NoError(t, err)
	page := manualPage{files: map[string]string{}}
	for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
		switch language, body := block[1], block[2]; language {
		case "sh", "console":
			page.addCommands(language, body)
		case "yaml":
			first, _, _ := strings.Cut(body, "\n")
			page.files[strings.TrimPrefix(first, "# ")] = body
		default:
			require.Failf(t, "a block that no test checks", "%s:\n%s", name, block[0])
		}
	}
	for _, inline := range inlineCommand.FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(text), ""), -1) {
		page.examples = append(page.examples, example{command: inline[1]})
	}
	return page
}

func (p *manualPage) addCommands(language, body string) {
	for line := range strings.Lines(body) {
		command, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		if prompted || language == "sh" {
			p.examples = append(p.examples, example{command: lineComment.ReplaceAllString(command, "")})
			continue
		}
		last := &p.examples[len(p.examples)-1]
		last.shown = append(last.shown, line)
	}
}

// assertShown wants the page's text in the output, in order.
// Quantities and the wrapping of lines may differ, and "..." stands for anything.
func (e example) assertShown(t *testing.T, output string) {
	t.Helper()
	general := func(text string) string {
		return quantity.ReplaceAllString(strings.Join(strings.Fields(text), " "), "N")
	}
	rest := general(output)
	for part := range strings.SplitSeq(general(strings.Join(e.shown, "")), "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.TrimSpace(part)); !found {
			assert.Failf(t, "the manual shows other output", "%s\nshows: %s\nprints:\n%s", e.command, part, output)
			return
		}
	}
}
