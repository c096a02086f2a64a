package doctor

import (
	"errors"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
)

func TestJudgeScope(t *testing.T) {
	in := func(cluster model.LabelValue) model.LabelSet { return model.LabelSet{"cluster": cluster} }
	watchdog := func(cluster model.LabelValue) alert { return alert{in(cluster)} }
	onNode := func(cluster model.LabelValue) alert { return alert{in(cluster).Merge(model.LabelSet{"node": "a"})} }
	prod := []model.LabelSet{in("prod")}
	for name, c := range map[string]struct {
		scope    model.LabelSet
		expected []model.LabelSet
		firing   []alert
		want     Status
	}{
		"nothing to compare with":                     {in("prod"), nil, nil, Unknown},
		"no name, and no label":                       {in(""), nil, []alert{watchdog("")}, OK},
		"no name, but an external label":              {in(""), nil, []alert{watchdog("prod")}, Failed},
		"a name, but no label":                        {in("prod"), []model.LabelSet{{}}, nil, Failed},
		"Watchdog lacks the label that a scrape adds": {in("prod"), prod, []alert{watchdog("")}, OK},
		"only Watchdog matches":                       {in(""), nil, []alert{watchdog(""), onNode("prod")}, Failed},
		"only other clusters' alerts fire":            {in("prod"), prod, []alert{onNode("staging")}, OK},
		"only another cluster's alert matches":        {in("staging"), prod, []alert{onNode("staging")}, Unknown},
		"one label of two is missing":                 {model.LabelSet{"cluster": "prod", "region": "eu"}, prod, nil, Failed},
	} {
		assert.Equal(t, c.want, judgeScope(c.scope, c.expected, c.firing, nil).Status, name)
	}
	assert.Equal(t, "Alertmanager could not be asked: it is away.", judgeScope(in(""), nil, nil, errors.New("it is away")).Message)
}
