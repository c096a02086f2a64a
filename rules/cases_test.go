package rules_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	sec = time.Second
	mnt = time.Minute
)

// ruleCase is a story and what one rule must make of it.
type ruleCase struct {
	story *story.Story
	// says are parts of the finding's text. With none, there must be no finding.
	says     []string
	severity rules.Severity
	ongoing  bool
}

func says(parts ...string) []string { return parts }

func obituaryOf(t *testing.T, s *story.Story) rules.Obituary {
	t.Helper()
	disruptions := s.Disruptions()
	require.NotEmpty(t, disruptions, "the story has no disruption")
	return rules.Judge(disruptions[0], rules.DefaultSettings())
}

func runCases(t *testing.T, rule rules.Name, severity rules.Severity, cases map[string]ruleCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			o := obituaryOf(t, c.story)
			found := slices.DeleteFunc(o.Findings, func(f rules.Finding) bool { return f.Rule != rule })
			if len(c.says) == 0 {
				assert.Empty(t, found)
				return
			}
			require.Len(t, found, 1)
			f := found[0]
			require.NotEmpty(t, f.Evidence)
			require.NotEmpty(t, f.Next)
			assert.False(t, f.At.IsZero())
			text := []string{f.Message, f.Next}
			for _, e := range f.Evidence {
				assert.False(t, e.At.IsZero(), e.Text)
				text = append(text, e.Text)
			}
			for _, part := range c.says {
				assert.Contains(t, strings.Join(text, "\n"), part)
			}
			if c.severity == "" {
				c.severity = severity
			}
			assert.Equal(t, c.severity, f.Severity)
			assert.Equal(t, c.ongoing, f.Ongoing)
		})
	}
}

// draining is a node with the pod web, which Karpenter began to drain a minute into the story.
func draining(options ...story.PodOption) *story.Story {
	return story.New().Pod("web", options...).At(mnt).Choose("Underutilized").Delete()
}

// terminating is that node, drained in 10 seconds and then terminated.
func terminating() *story.Story {
	return draining().Evict("web").At(70 * sec).Finish("web").Terminate()
}
