package tight_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/internal/tight"
)

func TestSliceGivesUpRoomOnlyWhenMostlyEmpty(t *testing.T) {
	roomy := append(make([]int, 0, 100), 1, 2)
	assert.Equal(t, roomy, tight.Slice(roomy))
	assert.Less(t, cap(tight.Slice(roomy)), 10)
	full := make([]int, 60, 100)
	assert.Same(t, &full[0], &tight.Slice(full)[0])
}

func TestMapKeepsItsEntriesAndStaysWritable(t *testing.T) {
	assert.Equal(t, map[int]int{1: 2}, tight.Map(map[int]int{1: 2}))
	assert.NotNil(t, tight.Map(map[int]int(nil)))
}
