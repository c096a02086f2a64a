package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// dueCase is a story and what one action must make of it.
type dueCase struct {
	story *story.Story
	// since is how far into the story the action had something to do; 0 if it never had.
	since time.Duration
	now   bool
}

func runDueCases(t *testing.T, action rules.Action, cases map[string]dueCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			o := obituaryOf(t, c.story)
			due := action.Due(&o, rules.DefaultSettings())
			assert.Equal(t, c.now, due.Now)
			if c.since == 0 {
				assert.Zero(t, due.Since)
			} else {
				assert.WithinDuration(t, story.Start.Add(c.since), due.Since, sec)
			}
		})
	}
}

func withKubelet(s *story.Story, version string) *story.Story {
	return s.EditNode(func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = version })
}

func TestActionsThatAreOffSayWhatTheyWouldHaveDone(t *testing.T) {
	d := withKubelet(terminating(), "v1.34.1").At(3 * mnt).Gone().Disruptions()[0]
	resultsOf := func(s rules.Settings) (results []string) {
		for _, a := range rules.Judge(d, s).Actions {
			results = append(results, a.Name+" "+string(a.Result))
		}
		return results
	}
	settings := rules.DefaultSettings()
	assert.Equal(t, []string{"announce withheld", "release-node withheld", "await-balancers withheld"}, resultsOf(settings))
	require.Empty(t, d.Actions, "judging must not change the disruption")

	settings.Enforced = []rules.ActionName{rules.ReleaseNode.Name, rules.AwaitBalancers.Name}
	assert.Equal(t, []string{"announce withheld"}, resultsOf(settings))

	d.Actions = []lifecycle.Action{{Name: "announce", At: d.Start, Result: lifecycle.ActionDone}}
	assert.Equal(t, []string{"announce done"}, resultsOf(settings), "an earlier process had it on")
}

func TestLost(t *testing.T) {
	for name, c := range map[string]struct {
		story *story.Story
		lost  bool
	}{
		"silent with no notice":    {story.New().Unknown(), true},
		"silent during its drain":  {draining().At(2 * mnt).Unknown(), true},
		"back again":               {story.New().Unknown().At(mnt).Ready(), false},
		"long dead":                {story.New().Unknown().At(31 * mnt), false},
		"shutting down as planned": {terminating().At(72 * sec).ShutDown().At(2 * mnt).Unknown(), false},
		"still up":                 {draining(), false},
	} {
		o := obituaryOf(t, c.story)
		assert.Equal(t, c.lost, o.LostUntil().After(o.AsOf), name)
	}
}
