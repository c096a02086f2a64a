package cli

import (
	"time"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/rules"
)

// restFor is how many times as long as a look at the cluster took it is left alone, so that a large one is seldom listed.
const restFor = 10

// rotationFeed is what a [feed] knows of the rotations.
type rotationFeed struct {
	records selection
	due     time.Time
	// said has the last line about each pool, and failure the last error.
	said    map[string]string
	failure string
}

// note takes nil for a record that cannot be read.
func (r *rotationFeed) note(o *rules.Obituary) {
	if o == nil {
		return
	}
	if turn, isTurn := rules.TurnOf(o); isTurn {
		r.records.turns[o.TraceID] = turn
	}
}

// showRotations writes a line for each that has changed. No record changes when a pool is paused, so it has to ask.
func (f *feed) showRotations() error {
	r, began := &f.rotations, time.Now()
	if !f.forPeople() || began.Before(r.due) {
		return nil
	}
	all, err := f.list.rotations(f.cmd.Context(), r.records)
	r.due = began.Add(max(restFor*time.Since(began), time.Second))
	if err != nil && err.Error() != r.failure && f.cmd.Context().Err() == nil {
		r.failure = err.Error()
		warn(f.cmd.ErrOrStderr(), "cannot tell of the pools' rotations: %v", err)
	}
	if r.said == nil {
		r.said = map[string]string{}
	}
	for i := range all {
		if line := report.RotationLine(&all[i]); line != r.said[all[i].Pool] {
			r.said[all[i].Pool] = line
			if err := f.table.Say(line); err != nil {
				return err
			}
		}
	}
	return nil
}
