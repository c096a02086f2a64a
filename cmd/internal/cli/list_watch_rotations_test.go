package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/rules"
)

func TestTheFeedSaysWhenARotationIsCalledOff(t *testing.T) {
	var feed rotationFeed
	both := []rules.Rotation{{Pool: "a", Done: 1, ToGo: 1}, {Pool: "b", Done: 2}}
	assert.Len(t, feed.news(both), 2)
	assert.Empty(t, feed.news(both))
	assert.Equal(t, []string{"Rotation of pool a: no drifted node is left."}, feed.news(nil))
	assert.Empty(t, feed.news(nil))
}
