package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	rewatchPause = 2 * time.Second
	upkeepPoll   = 5 * time.Second
)

// feed writes a line for each record that says something new.
type feed struct {
	*list
	cmd   *cobra.Command
	table *report.Feed
	kept  upkeep
	// said is the last doubt that was told.
	said string
	// shown has the gist of each record that was written.
	shown map[string]string
	// skipped is the sentences about unreadable records that the table has.
	skipped   map[string]bool
	rotations rotationFeed
}

func (l *list) follow(cmd *cobra.Command) error {
	if !slices.Contains([]string{"table", "json", "name"}, l.output) {
		return fmt.Errorf("--watch cannot write %q: use -o table, json or name", l.output)
	}
	f := feed{list: l, cmd: cmd, table: report.NewFeed(cmd.OutOrStdout()), shown: map[string]string{}, skipped: map[string]bool{}}
	for first := true; cmd.Context().Err() == nil; first = false {
		s, err := l.read(cmd, f.concerns)
		if err == nil {
			f.kept, f.rotations.records = l.upkeep(cmd.Context()), selection{oldest: s.oldest, turns: s.turns}
		}
		if err := f.showAll(s.Report); err != nil {
			return err
		}
		switch {
		case cmd.Context().Err() != nil:
		case errors.Is(err, errMayNotRead) && first:
			return fmt.Errorf("%w. To follow one namespace, run `kubectl get workloaddisruptions --watch`", err)
		case err != nil && first:
			return err
		case err != nil:
			warn(cmd.ErrOrStderr(), "%v; trying again", err)
		default:
			if err := f.watchFrom(s.version); err != nil {
				return err
			}
		}
		delay.For(cmd.Context(), rewatchPause)
	}
	return nil
}

// write writes one record's line.
func (f *feed) write(o *rules.Obituary, current bool) error {
	switch f.output {
	case "json":
		return json.NewEncoder(f.cmd.OutOrStdout()).Encode(o)
	case "name":
		return writeNames(f.cmd.OutOrStdout(), report.Report{Obituaries: []rules.Obituary{*o}})
	}
	if current {
		f.kept.extend(o)
	}
	return f.table.Write(o, current)
}

// say puts a sentence in the table. Lines for programs have no room for one.
func (f *feed) say(sentence string) error {
	if f.forPeople() {
		return f.table.Say(sentence)
	}
	warn(f.cmd.ErrOrStderr(), "%s", sentence)
	return nil
}

// concerns includes what was shown before, so that the end of an open one is shown too.
func (f *feed) concerns(o *rules.Obituary) bool { return f.shown[o.TraceID] != "" || f.wanted(o) }

// watchFrom returns nil when the watch cannot resume, and the records must be listed again.
func (f *feed) watchFrom(version string) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	quiet := logr.NewContext(f.cmd.Context(), logr.Discard()) // a server that is away shows as a doubt about the upkeep
	changes, err := watchtools.NewRetryWatcherWithContext(quiet, version, client.ListWatch())
	if err != nil {
		return err
	}
	defer changes.Stop()
	ticks := time.NewTicker(upkeepPoll)
	defer ticks.Stop()
	for {
		if err := f.showRotations(); err != nil {
			return err
		}
		select {
		case <-ticks.C:
			// No record changes when nodeobit dies.
			doubt := f.kept.doubt
			f.kept = f.upkeep(f.cmd.Context())
			if f.kept.doubt != doubt {
				return nil
			}
		case change := <-changes.ResultChan():
			if change.Type == watch.Error && apierrors.IsForbidden(apierrors.FromObject(change.Object)) {
				return explainRecords(apierrors.FromObject(change.Object))
			}
			r, ok := change.Object.(*v1alpha1.NodeDisruption)
			if !ok {
				return nil
			}
			if err := f.changed(change.Type, r); err != nil {
				return err
			}
		}
	}
}

func (f *feed) changed(how watch.EventType, r *v1alpha1.NodeDisruption) error {
	if how == watch.Deleted {
		delete(f.shown, r.Name)
		return nil
	}
	o, skipped := openRecord(r)
	f.rotations.note(o)
	switch {
	case o == nil:
		f.warnOfSkipped(f.cmd, skipped)
		return f.showSkipped(skipped)
	case f.concerns(o):
		return f.show(o)
	}
	return nil
}

func (f *feed) showAll(r report.Report) error {
	for i := range r.Obituaries {
		if err := f.show(&r.Obituaries[i]); err != nil {
			return err
		}
	}
	for _, sentence := range r.Skipped {
		if err := f.showSkipped(sentence); err != nil {
			return err
		}
	}
	return nil
}

func (f *feed) showSkipped(sentence string) error {
	if !f.forPeople() || f.skipped[sentence] {
		return nil
	}
	f.skipped[sentence] = true
	return f.table.Say("skipped " + sentence)
}

func (f *feed) show(o *rules.Obituary) error {
	current := o.Closed || f.kept.covers(o)
	if !current && f.said != f.kept.doubt {
		f.said = f.kept.doubt
		if err := f.say(f.said); err != nil {
			return err
		}
	}
	_, waiting := o.Waiting()
	gist := fmt.Sprint(report.Gist(o), o.Closed && f.output == "json", waiting && current && f.forPeople())
	if f.shown[o.TraceID] == gist {
		return nil
	}
	f.shown[o.TraceID] = gist
	return f.write(o, current && !o.Closed)
}
