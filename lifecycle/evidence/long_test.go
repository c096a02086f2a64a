package evidence_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Only a long text is parsed ahead. Another first key sends a line the long way.
func TestALongLogReadsTheSameWhetherOrNotItIsParsedAhead(t *testing.T) {
	const copies = 40
	sample, err := os.ReadFile(cases + "/files-consolidation/karpenter.log")
	require.NoError(t, err)
	var log strings.Builder
	for i := range copies {
		renamed := strings.NewReplacer("ip-", fmt.Sprint("ip-", i, "-"), "default-", fmt.Sprint("default-", i, "-")).Replace(string(sample))
		switch i % 4 {
		case 1:
			renamed = strings.ReplaceAll(renamed, "\n", "\r\n\n")
		case 2: // a lost newline
			renamed = strings.Replace(renamed, "}\n", "}", 100)
		case 3: // a wrapper's content is a copy
			wrapped, err := json.Marshal(renamed)
			require.NoError(t, err)
			renamed = string(wrapped) + "\n"
		}
		log.WriteString(renamed)
	}
	ahead := newAudit().of(t, log.String())
	longWay := newAudit().of(t, strings.ReplaceAll(log.String(), `{"level"`, `{"app":"karpenter","level"`))
	require.Len(t, ahead.obituaries, copies)
	assert.Equal(t, longWay.obituaries, ahead.obituaries)
}
