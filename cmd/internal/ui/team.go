package ui

import (
	"context"
	"time"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/internal/delay"
)

const (
	teamPoll    = 2 * time.Second
	teamTimeout = 10 * time.Second
)

// Team shows the WorkloadDisruptions of one namespace, and nothing else.
type Team struct {
	Namespace string
	Read      func(context.Context) ([]v1alpha1.WorkloadDisruption, error)
}

// Run keeps the board current until the context ends. A namespace has few of them, so it lists them anew.
func (t Team) Run(ctx context.Context, board *Board) {
	var known []v1alpha1.WorkloadDisruption
	var contact time.Time
	for ctx.Err() == nil {
		u := update{entries: map[string]*entry{}}
		if found, err := t.read(ctx); err != nil {
			u.status = lostSince(contact, err)
		} else {
			u.status = Status{Live, "Live. These are the WorkloadDisruptions of the namespace " + t.Namespace + ": you may read no other record."}
			for i := range known {
				u.entries[known[i].Name] = nil
			}
			for i := range found {
				u.entries[found[i].Name] = new(teamEntry(&found[i]))
			}
			known, contact = found, time.Now()
		}
		u.frame.Team = &report.Team{Records: known}
		board.apply(u)
		delay.For(ctx, teamPoll)
	}
}

func (t Team) read(ctx context.Context) ([]v1alpha1.WorkloadDisruption, error) {
	ctx, cancel := context.WithTimeout(ctx, teamTimeout)
	defer cancel()
	return t.Read(ctx)
}

func teamEntry(d *v1alpha1.WorkloadDisruption) entry {
	return newEntry(report.TeamCard(d),
		func() report.Details { return report.TeamDetails(d) },
		func(r *report.Report) { r.Team.Records = append(r.Team.Records, *d) })
}

func lostSince(contact time.Time, cause error) Status {
	text := "nodeobit has lost the cluster, and keeps trying."
	if !contact.IsZero() {
		text += " The page is as of " + contact.UTC().Format(time.TimeOnly) + " UTC."
	}
	return Status{Lost, text + " The cause: " + cause.Error()}
}
