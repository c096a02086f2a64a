package archive

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheNextState(t *testing.T) {
	events := []event{storedOpen, storedClosed, foundForeign, deleted, finalized, letGo}
	for from, want := range map[state][]state{
		unstored:       {open, closed, foreign, unstored, closing, closed},
		open:           {open, closed, foreign, unstored, closing, closed},
		foreign:        {open, closed, foreign, unstored, foreignClosing, closed},
		closing:        {closing, closed, foreignClosing, closing, closing, closed},
		foreignClosing: {closing, closed, foreignClosing, closing, foreignClosing, closed},
		closed:         {open, closed, closed, closed, closed, closed},
	} {
		for i, e := range events {
			assert.Equal(t, want[i], from.next(e), "state %d, event %d", from, e)
		}
	}
}
