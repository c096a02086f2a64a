package cli

import (
	"maps"
	"slices"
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
	// said has each pool as it was last told, and failure the last error.
	said    map[string]rules.Rotation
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
	if err != nil {
		f.warnOnce(err)
		return nil
	}
	for _, line := range r.news(all) {
		if err := f.table.Say(line); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) warnOnce(err error) {
	if err.Error() != f.rotations.failure && f.cmd.Context().Err() == nil {
		f.rotations.failure = err.Error()
		warn(f.cmd.ErrOrStderr(), "cannot tell of the pools' rotations: %v", err)
	}
}

// news has a line for each rotation that has changed, and for each that has gone before it was finished.
func (r *rotationFeed) news(all []rules.Rotation) (lines []string) {
	before := r.said
	r.said = map[string]rules.Rotation{}
	for _, now := range all {
		last, wasSaid := before[now.Pool]
		if line := report.RotationLine(&now); !wasSaid || line != report.RotationLine(&last) {
			lines = append(lines, line)
		}
		r.said[now.Pool] = now
		delete(before, now.Pool)
	}
	for _, pool := range slices.Sorted(maps.Keys(before)) {
		if last := before[pool]; !last.IsFinished() {
			lines = append(lines, report.RotationEndLine(&last))
		}
	}
	return lines
}
