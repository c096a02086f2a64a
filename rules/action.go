package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// ActionName is an action's name, the same in --enforce and in every output.
type ActionName string

// Action is one thing that nodeobit can do to a cluster. One action is one name, one file, one test
// and one section of docs/enforcement.md.
type Action struct {
	Name ActionName
	// Step is the step that it is recorded under; empty is the whole disruption.
	Step lifecycle.StepName
	// What says what it does, as a command.
	What string
	// Due says whether and when a judged disruption calls for it.
	Due func(*Obituary, Settings) Due
}

// Due says when an action is called for.
type Due struct {
	// Since is when it first had something to do; zero if it never had.
	Since time.Time
	// Now is true if its preconditions are met as of the obituary.
	Now bool
	// What, if set, says it more exactly than the action's own.
	What string
	// Done is true if the evidence shows that it was taken.
	Done bool
}

// Actions lists the actions.
func Actions() []Action {
	return []Action{ReleaseNode, HoldDaemonSets, DrainFirst, CollectLeases, Announce, Surge, PreStop, DrainTolerating, AwaitBalancers}
}

// ActionNames lists their names.
func ActionNames() (names []ActionName) {
	for _, a := range Actions() {
		names = append(names, a.Name)
	}
	return names
}

// enforces reports whether the action is on.
func (s Settings) enforces(name ActionName) bool { return slices.Contains(s.Enforced, name) }

// allActions adds what the actions that are off would have done, and what only the evidence shows. The rest speak for themselves.
func allActions(o *Obituary, s Settings) []lifecycle.Action {
	// A stored note that an action was off is worked out again, since there may be more to say by now.
	actions := slices.DeleteFunc(slices.Clone(o.Actions), wasOff)
	for _, a := range Actions() {
		stored := storedAsOff(o.Actions, a.Name)
		isReported := slices.ContainsFunc(actions, func(had lifecycle.Action) bool { return had.Name == string(a.Name) })
		var due Due
		if !isReported {
			due = a.Due(o, s)
		}
		action := lifecycle.Action{Name: string(a.Name), Step: a.Step, At: due.Since, Detail: cmp.Or(due.What, a.What)}
		switch {
		case due.Done:
			action.Result = lifecycle.ActionDone
		case !due.Since.IsZero() && (stored != nil || !s.enforces(a.Name)):
			action.Result, action.Detail = lifecycle.ActionWithheld, action.Detail+isOff
		case stored != nil:
			action = *stored
		default:
			continue
		}
		actions = append(actions, action)
	}
	slices.SortStableFunc(actions, func(a, b lifecycle.Action) int { return a.At.Compare(b.At) })
	return actions
}

const isOff = " (the action is off)"

func wasOff(a lifecycle.Action) bool { return strings.HasSuffix(a.Detail, isOff) }

// storedAsOff returns the fullest note that the action was off, or nil.
func storedAsOff(actions []lifecycle.Action, name ActionName) (fullest *lifecycle.Action) {
	for i := range actions {
		if a := &actions[i]; a.Name == string(name) && wasOff(*a) && (fullest == nil || len(a.Detail) > len(fullest.Detail)) {
			fullest = a
		}
	}
	return fullest
}

// lostLately is how long a lost node counts: a large cluster always has a few that are long dead.
const lostLately = 30 * time.Minute

// LostUntil is until when the node counts as lost, if it went down unplanned and is not back. Many such
// pause every action.
func (o *Obituary) LostUntil() time.Time {
	if len(o.Outages) == 0 {
		return time.Time{}
	}
	last := o.Outages[len(o.Outages)-1]
	unplanned := !o.Planned || o.Symptoms.From.IsZero() && last.Shutdown.IsZero()
	if !unplanned || !last.End.IsZero() {
		return time.Time{}
	}
	return last.Start.Add(lostLately)
}

// outlasted reports whether the disruption went on for long enough after that time for an action to matter.
func (o *Obituary) outlasted(at time.Time) bool {
	return o.End.IsZero() || o.End.After(at.Add(lifecycle.Tolerance))
}
