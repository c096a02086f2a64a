package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestEvictionHeld(t *testing.T) {
	held := func(at time.Duration) string {
		return said(t, "eviction-held", serving().EditPod("a", story.Surged(0)).At(at).Pod("other"))
	}
	const want = "^info: Deployment shop/web is on a node that is being drained.*holds its pod a .*another 4m.*`kubectl get pods -n shop`$"
	assert.Regexp(t, want, held(time.Minute))
	assert.Empty(t, held(6*time.Minute), "the hold has run out")
	assert.Empty(t, said(t, "eviction-held", serving()))
}
