package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/rules"
)

func TestTheFeedSaysWhenARotationIsCalledOff(t *testing.T) {
	var feed rotationFeed
	both := []rules.Rotation{{Pool: "a", Done: 1, ToGo: 1}, {Pool: "b", Done: 2}}
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	assert.Len(t, feed.news(both, at(0)), 2)
	assert.Empty(t, feed.news(nil, at(3)), "its node's record is yet to be written")
	assert.Empty(t, feed.news(both, at(5)))
	assert.Equal(t, []string{"Rotation of pool a: no drifted node is waiting any more."}, feed.news(nil, at(15)))
	assert.Empty(t, feed.news(nil, at(30)))
}
