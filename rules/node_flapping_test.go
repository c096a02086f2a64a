package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestNodeFlapping(t *testing.T) {
	messages := func(times int, every time.Duration) (found []string) {
		s := story.New()
		for i := range times {
			start := mnt + time.Duration(i)*every
			s.At(start).NotReady().At(start + 20*sec).Ready()
		}
		for _, d := range s.At(24 * time.Hour).Disruptions() {
			for _, f := range rules.Judge(d, rules.DefaultSettings()).Findings {
				if f.Rule == rules.NodeFlapping {
					found = append(found, f.Message)
				}
			}
		}
		return found
	}
	assert.Equal(t, []string{"The node left Ready and came back 3 times in 1m40s."}, messages(3, 40*sec))
	assert.Equal(t, []string{"The node left Ready and came back 3 times in 8m20s."}, messages(3, 4*mnt))
	assert.Empty(t, messages(2, 40*sec))
	assert.Empty(t, messages(5, time.Hour))
}
