package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

func (a *audit) judge(cmd *cobra.Command, paths []string) (all []rules.Obituary, now time.Time, err error) {
	evidence := lifecycle.NewAudit(a.model)
	a.input.logged = logged{}
	observe, finish := parallel.Relay(evidence.Observe)
	err = a.input.read(cmd, paths, a.translator, observe)
	if finish(); err != nil {
		return nil, now, err
	}
	disruptions, now := evidence.Disruptions()
	all = parallel.Map(disruptions, func(d lifecycle.Disruption) rules.Obituary { return rules.Judge(d, a.settings) })
	return a.input.logged.among(all), now, nil
}
