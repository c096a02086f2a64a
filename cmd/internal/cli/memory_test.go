package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHeapGetsRoomOnlyWithinItsBudget(t *testing.T) {
	assert.Equal(t, 10, gcPercent(0, 10<<20))
	assert.Equal(t, 100, gcPercent(135<<20, 0))
	assert.Equal(t, 100, gcPercent(135<<20, 60<<20))
	assert.Equal(t, 50, gcPercent(135<<20, 90<<20))
	assert.Equal(t, 25, gcPercent(135<<20, 400<<20))
}

func TestOnlyALargeAuditGetsALargeHeap(t *testing.T) {
	assert.EqualValues(t, 80<<20, auditHeap(0))
	assert.EqualValues(t, 80<<20, auditHeap(400<<20))
	assert.EqualValues(t, 170<<20, auditHeap(100<<30))
}
