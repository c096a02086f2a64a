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

// endAfter is for how long a rotation must be gone to count as called off. A node's record follows its taint by a few seconds,
// and meanwhile the node is neither waiting nor under way.
const endAfter = 10 * time.Second

// rotationFeed is what a [feed] knows of the rotations.
type rotationFeed struct {
	records selection
	due     time.Time
	// said has each pool as it was last told, and failure the last error.
	said    map[string]saidRotation
	failure string
}

// saidRotation also has when the rotation was last there.
type saidRotation struct {
	rules.Rotation
	seen time.Time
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
	for _, line := range r.news(all, began) {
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
func (r *rotationFeed) news(all []rules.Rotation, at time.Time) (lines []string) {
	if r.said == nil {
		r.said = map[string]saidRotation{}
	}
	for _, now := range all {
		last, wasSaid := r.said[now.Pool]
		if line := report.RotationLine(&now); !wasSaid || line != report.RotationLine(&last.Rotation) {
			lines = append(lines, line)
		}
		r.said[now.Pool] = saidRotation{now, at}
	}
	for _, pool := range slices.Sorted(maps.Keys(r.said)) {
		last := r.said[pool]
		if at.Sub(last.seen) < endAfter {
			continue
		}
		if !last.IsFinished() {
			lines = append(lines, report.RotationEndLine(&last.Rotation))
		}
		delete(r.said, pool)
	}
	return lines
}
