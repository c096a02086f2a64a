package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestExpectedSymptoms(t *testing.T) {
	byHand := func() *story.Story {
		return story.Unmanaged().Pod("web").At(mnt).Cordon(true).Evict("web").Finish("web")
	}
	down := func() *story.Story { return terminating().At(72 * sec).ShutDown() }
	for name, s := range map[string]*story.Story{
		"ahead of the symptom":      terminating(),
		"NotReady":                  down(),
		"Unknown":                   down().At(2 * mnt).Unknown().At(11 * mnt),
		"straight to Unknown":       terminating().Lease(watch.Modified, true).At(2 * mnt).Unknown(),
		"while its pods outlive it": down().At(3 * mnt).Gone().At(5 * mnt),
		"gone just in time":         down().At(11 * mnt).Gone().At(12 * mnt),
		"the end written much later": draining().Evict("web").At(70*sec).Finish("web").At(75*sec).ShutDown().At(90*sec).
			Condition("Drained", "True", "").Terminate(),
		"drained by hand":                byHand().At(5 * mnt).ShutDown(),
		"the call written just after it": draining().Evict("web").At(70 * sec).Finish("web").At(71 * sec).ShutDown().At(72 * sec).Terminate(),
	} {
		assert.True(t, obituaryOf(t, s).Symptoms.Expected, name)
	}
	for name, s := range map[string]*story.Story{
		"only tainted":                 story.New().Choose("Empty"),
		"still draining":               draining(),
		"lost in the midst of a drain": draining().At(2 * mnt).Unknown().At(4 * mnt).Terminate(),
		"failed first":                 story.New().Unknown().At(mnt).Choose("Empty").Delete().Terminate(),
		"NotReady first":               story.New().NotReady().At(sec).Delete().Terminate(),
		"an unannounced shutdown":      story.New().ShutDown(),
		"emptied by the shutdown":      draining().At(70*sec).ShutDown().Kill("web", false).Terminate(),
		"silent before the call": draining().Lease(watch.Modified, true).At(90*sec).DeletePod("web", 0).Finish("web").Terminate().
			At(110 * sec).Unknown(),
		"silent before the call, and heard again": draining().Lease(watch.Modified, true).At(90*sec).DeletePod("web", 0).Finish("web").
			Terminate().
			At(110*sec).Unknown().At(3*mnt).Lease(watch.Modified, true).NotReady(),
		"down for too long":              down().At(72*sec + 10*mnt + sec),
		"never goes down":                terminating().At(12 * mnt),
		"overstayed, then gone":          down().At(12 * mnt).Gone(),
		"long gone":                      down().At(3 * mnt).Gone().At(7 * mnt),
		"recovered":                      down().At(2 * mnt).Ready(),
		"uncordoned":                     byHand().At(2 * mnt).Cordon(false),
		"a new node of that name":        down().At(2 * mnt).Gone().At(130 * sec).Join(true),
		"repaired, which is not planned": story.New().Deadline(0).Delete().Terminate(),
	} {
		symptoms := obituaryOf(t, s).Symptoms
		assert.False(t, symptoms.Expected, name)
		assert.NotEmpty(t, symptoms.Reason, name)
	}
}

func TestADrainedNodeThatTookPodsAgainCanFail(t *testing.T) {
	all := story.Unmanaged().Pod("web").At(mnt).Cordon(true).Evict("web").Finish("web").At(2*mnt).Pod("agent", story.TolerateAll).
		At(300 * mnt).NotReady().Disruptions()
	o := rules.Judge(all[len(all)-1], rules.DefaultSettings())
	assert.True(t, o.FailedFirst)
	assert.False(t, o.Symptoms.Expected)
}

func TestSymptomsAreExpectedOfANodeDrainedLongAgo(t *testing.T) {
	all := story.Unmanaged().Pod("web").At(mnt).Cordon(true).Evict("web").Finish("web").At(300 * mnt).ShutDown().Disruptions()
	if assert.Len(t, all, 2) {
		assert.False(t, rules.Judge(all[0], rules.DefaultSettings()).Symptoms.Expected)
		assert.True(t, rules.Judge(all[1], rules.DefaultSettings()).Symptoms.Expected)
	}
}
