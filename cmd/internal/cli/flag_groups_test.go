package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelpHasEachFlagOnceAndNoLongList(t *testing.T) {
	const longestList = 20
	for _, cmd := range Commands() {
		var help bytes.Buffer
		require.Zero(t, Main(t.Context(), []string{"nodeobit", cmd.Name(), "--help"}, nil, &help, nil))
		listed := map[string]int{}
		for paragraph := range strings.SplitSeq(help.String(), "\n\n") {
			inList := 0
			for line := range strings.Lines(paragraph) {
				if len(line) > 8 && line[6:8] == "--" {
					listed[strings.Fields(line[8:])[0]]++
					inList++
				}
			}
			assert.LessOrEqual(t, inList, longestList, "%s:\n%s", cmd.Name(), paragraph)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				assert.Equal(t, 1, listed[flag.Name], "%s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}
