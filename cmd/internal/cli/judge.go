package cli

import (
	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

func (a *audit) judge(cmd *cobra.Command, paths []string) ([]rules.Obituary, []rules.Birth, error) {
	evidence := tracker.NewAudit(a.model)
	a.input.logged = logged{}
	observe, finish := parallel.Relay(evidence.Observe)
	err := a.input.read(cmd, paths, a.translator, observe)
	finish()
	if err != nil {
		return nil, nil, err
	}
	all := parallel.Map(evidence.Disruptions(), func(d lifecycle.Disruption) rules.Obituary { return rules.Judge(d, a.settings) })
	births := parallel.Map(evidence.Births(), func(b lifecycle.Birth) rules.Birth { return rules.JudgeBirth(b, a.settings) })
	return a.input.logged.among(all), births, nil
}
