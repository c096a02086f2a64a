package rules_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDrainFirst(t *testing.T) {
	const timedOut = -45 * mnt // the story's NodeClaim was made an hour before its start
	unregistered := func() *story.Story { return story.New().At(-59*mnt).Condition("Registered", metav1.ConditionFalse, "") }
	runDueCases(t, rules.DrainFirst, map[string]dueCase{
		"it ran a workload": {unregistered().Pod("web", story.Grace(90)).At(timedOut).DeleteClaim(), timedOut - 3*mnt - 90*sec, false},

		"it ran only a DaemonSet": {story: unregistered().Pod("cni", story.OwnedBy("DaemonSet", "cni")).At(timedOut).DeleteClaim()},
		"it was drained in time":  {story: unregistered().Pod("web").At(-48 * mnt).Evict("web").Finish("web").At(timedOut).DeleteClaim()},
		"it had registered":       {story: terminating()},
	})
}

func TestPlanDrainFitsTheLongestGracePeriod(t *testing.T) {
	for grace, want := range map[int64][2]time.Duration{
		30:            {5 * mnt, 11*mnt + 30*sec},
		600:           {2 * mnt, 2 * mnt},
		3600:          {mnt, mnt},
		math.MaxInt64: {mnt, mnt},
	} {
		pods := []lifecycle.Pod{
			{Profile: lifecycle.Profile{Role: lifecycle.RoleWorkload, Grace: 5}},
			{Profile: lifecycle.Profile{Role: lifecycle.RoleWorkload, Grace: grace}},
			{Profile: lifecycle.Profile{Role: lifecycle.RoleDaemonSet, Grace: 700}},
		}
		plan := rules.PlanDrain(story.Start, pods, story.Start, rules.DefaultSettings())
		assert.Equal(t, want, [2]time.Duration{plan.Warn.Sub(story.Start), plan.Drain.Sub(story.Start)}, "grace %d", grace)
		assert.Len(t, plan.Pods, 2)
	}
}
