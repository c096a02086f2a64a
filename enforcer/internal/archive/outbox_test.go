package archive

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
)

func TestTheOutboxBoundsWhatHasNoRecord(t *testing.T) {
	box, large := newOutbox(), &v1alpha1.NodeDisruption{Spans: &v1alpha1.Spans{Data: make([]byte, 1<<20)}}
	for i := range 100 {
		box.add(fmt.Sprint("unstored-", i), large, nil)
	}
	assert.Len(t, box.all(), mostInMemory/sizeOf(large))
	box.add("stored", nil, nil)
	assert.True(t, box.remove("stored"), "a name always fits")

	for _, d := range box.all() {
		box.finish(d)
	}
	assert.Zero(t, box.size)
	assert.Empty(t, box.all())
}

func TestATraceThatGrowsWhileItIsSentKeepsWaiting(t *testing.T) {
	box := newOutbox()
	box.add("growing", nil, nil)
	sending, _ := box.get("growing")
	box.add("growing", nil, nil)
	box.finish(sending)

	rest, waits := box.get("growing")
	assert.True(t, waits)
	box.finish(rest)
	assert.Empty(t, box.all())
}
