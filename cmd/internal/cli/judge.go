package cli

import (
	"sync"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

func (a *audit) judge(cmd *cobra.Command, paths []string) (report.Report, error) {
	evidence := tracker.NewAudit(a.model)
	evidence.NeedsCommands = func(disruptions int) bool { return !a.isTableOf(disruptions) }
	a.input.logged = logged{}
	observe, finish := parallel.Relay(evidence.Observe)
	err := a.input.read(cmd, paths, a.translator, observe)
	finish()
	if err != nil {
		return report.Report{}, a.input.failed(cmd, err)
	}
	all := a.judgeAll(evidence)
	births := parallel.Map(evidence.Births(), func(b lifecycle.Birth) rules.Birth { return rules.JudgeBirth(b, a.settings) })
	r := report.Report{Obituaries: a.input.logged.among(all), Births: births}
	r.Rotations = a.rotations(r, evidence.Fleets())
	return r, nil
}

// isTableOf reports whether that many disruptions are only listed. A table shows no links, but aliases are numbered along them.
func (a *audit) isTableOf(disruptions int) bool {
	return a.output == "text" && !a.full && !a.send && !a.redact && !a.filter.IsSet() && disruptions > report.MostInFull
}

// judgeAll judges each disruption as soon as it is derived, so that a table's need not all be in memory whole.
func (a *audit) judgeAll(evidence *tracker.Audit) []rules.Obituary {
	var mutex sync.Mutex
	judged := map[*lifecycle.Disruption]*rules.Obituary{}
	evidence.Derived = func(d *lifecycle.Disruption) *lifecycle.Disruption {
		o := new(rules.Judge(*d, a.settings))
		mutex.Lock()
		judged[&o.Disruption] = o
		count := len(judged)
		mutex.Unlock()
		// A logged obituary can stand for several of these, and leave too few for a table.
		if a.isTableOf(count) && len(a.input.logged) == 0 {
			report.TrimForTable(o)
		}
		return &o.Disruption
	}
	return parallel.Map(evidence.Disruptions(), func(d *lifecycle.Disruption) rules.Obituary { return *judged[d] })
}

// rotations are as the evidence of each cluster leaves them.
func (a *audit) rotations(r report.Report, fleets []tracker.Fleet) (all []rules.Rotation) {
	turns := map[string]rules.Turn{}
	for i := range r.Obituaries {
		if turn, isTurn := rules.TurnOf(&r.Obituaries[i]); isTurn {
			turns[turn.TraceID] = turn
		}
	}
	births := make([]*lifecycle.Birth, len(r.Births))
	for i := range r.Births {
		births[i] = &r.Births[i].Birth
	}
	for _, f := range fleets {
		// Only NodeClaims show what is still to go, and a log of some nodes' ends would read as a rotation that has finished.
		if !f.HasClaims {
			continue
		}
		fleet := rules.Fleet{KnownSince: f.WatchedSince, AsOf: f.AsOf, Pools: f.Pools, Births: births,
			Protected: func(node string) []lifecycle.ProtectedPod { return f.Protected[node] }}
		for _, id := range f.TraceIDs {
			if turn, isTurn := turns[id]; isTurn {
				fleet.Turns = append(fleet.Turns, turn)
			}
		}
		all = append(all, rules.Rotations(fleet, a.settings)...)
	}
	return all
}
