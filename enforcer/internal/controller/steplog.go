package controller

import (
	"context"
	"hash/maphash"
	"log/slog"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// stepLog logs each of a controller's steps as it begins and ends. It needs no lock: a controller has one worker.
type stepLog struct {
	log   *slog.Logger
	owner lifecycle.Controller
	// logged has the hashes of each machine's [stepState]s, in order.
	logged map[lifecycle.Machine][]uint64
}

// stepState leaves out the times, which later evidence can sharpen.
type stepState struct {
	traceID string
	name    lifecycle.StepName
	pod     string
	open    bool
}

var stepSeed = maphash.MakeSeed()

func (l *stepLog) update(ctx context.Context, m lifecycle.Machine, disruptions []ledger.Verdict) {
	var states []uint64
	for _, d := range disruptions {
		for _, step := range d.Steps {
			if !d.Pinned || step.Name.Owner() != l.owner || !l.log.Enabled(ctx, levelOf(step)) {
				continue
			}
			state := maphash.Comparable(stepSeed, stepState{d.TraceID, step.Name, step.Pod, step.Open})
			states = append(states, state)
			if _, isLogged := slices.BinarySearch(l.logged[m], state); !isLogged {
				l.write(ctx, d, step)
			}
		}
	}
	if len(states) > 0 {
		slices.Sort(states)
		l.logged[m] = states
	} else if l.logged[m] != nil {
		delete(l.logged, m)
		l.logged = tight.Map(l.logged)
	}
}

func levelOf(step lifecycle.Step) slog.Level {
	if step.Name == lifecycle.StepEvict {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

func (l *stepLog) write(ctx context.Context, d ledger.Verdict, step lifecycle.Step) {
	level, log := levelOf(step), l.log.With("node", d.Name(), "step", step.Name, "traceID", d.TraceID)
	if step.Name == lifecycle.StepEvict {
		log = log.With("pod", step.Pod)
	}
	if step.Open {
		log.Log(ctx, level, "step began")
	} else {
		log.Log(ctx, level, "step ended", "took", step.End.Sub(step.Start).Round(time.Millisecond).String())
	}
}
