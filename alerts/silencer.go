package alerts

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodeobit/nodeobit/alerts/internal/alertmanager"
	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// silenceLife is how long a silence outlasts nodeobit. What is left at a renewal covers a change of leader.
	silenceLife = time.Minute
	renewAfter  = 15 * time.Second
	// passEvery is short because a new pod must be silenced before it is scraped. An idle pass sends nothing.
	passEvery = 50 * time.Millisecond
	// mostRenewals keeps a pass short, so that renewals never delay a change.
	mostRenewals = 5
	retryAfter   = 2 * time.Second
	// warmUp is how long the first verdicts may take after the watches turn current. A predecessor's
	// silences are left alone until then.
	warmUp = 5 * time.Second

	silenceAction = "silence"
)

// SilenceOptions configure a [Silencer].
type SilenceOptions struct {
	Alertmanager
	// These name the only alerts that may be silenced: those with a node label, with namespace and pod labels,
	// and with namespace and deployment labels.
	NodeAlerts, PodAlerts, DeploymentAlerts []string
	// Limit is the most silences at a time.
	Limit int
	// TraceURL links to a trace, with [TraceIDPlaceholder] in it. Without one, a silence gives the ID.
	TraceURL string
	Log      *slog.Logger
	// Record, if set, is told when a silence is first made, or first fails to be.
	Record Recorder
}

// Recorder adds an action to a trace.
type Recorder interface {
	NoteAction(*rules.Obituary, lifecycle.Action)
	NoteBirthAction(*rules.Birth, lifecycle.Action)
}

// Silencer keeps a silence in Alertmanager for as long as a node's symptoms are expected.
type Silencer struct {
	options         SilenceOptions
	source          Source
	client          *alertmanager.Client
	us              owner
	kept, overLimit prometheus.Gauge

	// existing is what Alertmanager has, by subject; nil while that is not known.
	existing map[string]alertmanager.Silence
	// failed has the subjects whose failure is already recorded.
	failed       map[string]bool
	firstCurrent time.Time
	retryAt      time.Time
	lastFailure  string
}

// NewSilencer checks the options, and does not yet touch Alertmanager.
func NewSilencer(source Source, registry prometheus.Registerer, options SilenceOptions) (*Silencer, error) {
	switch {
	case options.Limit < 1:
		return nil, fmt.Errorf("the limit of silences is %d; it must be at least 1", options.Limit)
	case options.TraceURL != "" && !strings.Contains(options.TraceURL, TraceIDPlaceholder):
		return nil, errors.New("the trace URL must have " + TraceIDPlaceholder + " in it")
	}
	options.NodeAlerts, options.PodAlerts = withoutBlanks(options.NodeAlerts), withoutBlanks(options.PodAlerts)
	options.DeploymentAlerts = withoutBlanks(options.DeploymentAlerts)
	client, us, err := options.connect()
	if err != nil {
		return nil, err
	}
	client.Done = metric.AlertmanagerRequests.NewResults(registry).Count
	return &Silencer{
		options: options, source: source, client: client, us: us, failed: map[string]bool{},
		kept: metric.Silences.NewGauge(registry), overLimit: metric.SilencesOverLimit.NewGauge(registry),
	}, nil
}

func withoutBlanks(names []string) (kept []string) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name != "" {
			kept = append(kept, name)
		}
	}
	return kept
}

// Run keeps the silences until the context ends. It then leaves them for a successor to take over; with
// none, they lapse within a minute. Only one replica may run it at a time.
func (s *Silencer) Run(ctx context.Context) {
	s.existing, s.firstCurrent = nil, time.Time{} // another may have led since the last run
	defer s.kept.Set(0)
	defer s.overLimit.Set(0)
	every(ctx, passEvery, func() {
		if time.Now().Before(s.retryAt) {
			return
		}
		err := s.pass(ctx)
		s.kept.Set(float64(len(s.existing)))
		if err == nil || ctx.Err() != nil {
			s.lastFailure = ""
			return
		}
		s.retryAt = time.Now().Add(retryAfter)
		if err.Error() != s.lastFailure {
			s.lastFailure = err.Error()
			s.options.Log.Warn("cannot keep silences in Alertmanager", "error", err)
		}
	})
}

func (s *Silencer) pass(ctx context.Context) error {
	if s.existing == nil {
		if err := s.takeOver(ctx); err != nil {
			return err
		}
	}
	wanted := s.wanted()
	var refused error
	for _, write := range slices.Concat(s.expiries(wanted), s.updates(wanted)) {
		err := write(ctx)
		switch {
		case errors.Is(err, alertmanager.ErrRefused):
			refused = err
		case err != nil:
			s.existing = nil // the write may have been made, and making it again would duplicate it
			return err
		}
	}
	return refused
}

// takeOver reads the silences that are already there, and ends any duplicates.
func (s *Silencer) takeOver(ctx context.Context) error {
	ours, err := s.us.list(ctx, s.client)
	if err != nil {
		return err
	}
	slices.SortFunc(ours, func(a, b alertmanager.Silence) int { return b.EndsAt.Compare(a.EndsAt) })
	existing := map[string]alertmanager.Silence{}
	for _, silence := range ours {
		if _, twice := existing[subjectOf(silence)]; !twice {
			existing[subjectOf(silence)] = silence
		} else if err := s.client.Expire(ctx, silence.ID); err != nil {
			return err
		}
	}
	s.existing = existing
	return nil
}

func (s *Silencer) wanted() (wanted []due) {
	obituaries, behind := s.source.Obituaries()
	now := time.Now()
	if behind == nil && s.firstCurrent.IsZero() {
		s.firstCurrent = now
	}
	// The margin keeps a silence from ending before Alertmanager has read the request.
	for _, o := range expected(obituaries, behind, now.Add(time.Second)) {
		wanted = append(wanted, s.silencesFor(o)...)
	}
	for _, d := range surges(obituaries, behind, now.Add(time.Second)) {
		wanted = append(wanted, s.silenceOfSurge(d)...)
	}
	for _, b := range joining(s.source.Births(), behind, now.Add(time.Second)) {
		wanted = append(wanted, s.silencesOfBirth(b)...)
	}
	s.overLimit.Set(float64(max(len(wanted)-s.options.Limit, 0)))
	return wanted[:min(len(wanted), s.options.Limit)]
}

type write func(context.Context) error

func (s *Silencer) expiries(wanted []due) (writes []write) {
	keep := map[string]bool{}
	for _, d := range wanted {
		keep[subjectOf(d.Silence)] = true
	}
	maps.DeleteFunc(s.failed, func(subject string, _ bool) bool { return !keep[subject] })
	warm := !s.firstCurrent.IsZero() && time.Since(s.firstCurrent) >= warmUp
	for subject, silence := range s.existing {
		if keep[subject] || !warm {
			continue
		}
		writes = append(writes, func(ctx context.Context) error {
			if time.Now().Before(silence.EndsAt) {
				if err := s.client.Expire(ctx, silence.ID); err != nil {
					return err
				}
			}
			delete(s.existing, subject)
			s.options.Log.Info("ended a silence", "for", subject)
			return nil
		})
	}
	return writes
}

func (s *Silencer) updates(wanted []due) []write {
	var changes, renewals []write
	now := time.Now()
	for _, d := range wanted {
		set := func(ctx context.Context) error { return s.set(ctx, d) }
		existing, exists := s.existing[subjectOf(d.Silence)]
		switch {
		case !exists || !slices.Equal(existing.Matchers, d.Matchers):
			changes = append(changes, set)
		case existing.EndsAt.Sub(now) <= silenceLife-renewAfter && d.until.Sub(existing.EndsAt) > time.Second:
			renewals = append(renewals, set)
		}
	}
	return append(changes, renewals[:min(len(renewals), mostRenewals)]...)
}

func (s *Silencer) set(ctx context.Context, d due) (err error) {
	subject, now := subjectOf(d.Silence), time.Now()
	existing, exists := s.existing[subject]
	if !exists {
		defer func() { s.record(d, err) }()
	}
	// A start in the past becomes Alertmanager's own now, whatever our clock says.
	d.ID, d.StartsAt, d.EndsAt = existing.ID, now.Add(-time.Hour), lifecycle.Earliest(now.Add(silenceLife), d.until)
	if slices.Equal(existing.Matchers, d.Matchers) {
		if existing.StartsAt.IsZero() { // only the same start renews a silence in place
			if existing, err = s.client.Get(ctx, existing.ID); err != nil {
				return err
			}
		}
		d.StartsAt = existing.StartsAt
	}
	if d.ID, err = s.client.Set(ctx, d.Silence); err != nil {
		return err
	}
	if d.ID != existing.ID {
		d.StartsAt = time.Time{}
	}
	s.existing[subject] = d.Silence
	if !exists {
		s.options.Log.Info("made a silence", "for", subject, "traceID", d.traceID)
	}
	return nil
}

// record tells of a new silence, and once of a failure to make it.
func (s *Silencer) record(d due, err error) {
	subject := subjectOf(d.Silence)
	action := lifecycle.Action{Name: silenceAction, At: time.Now().UTC(), Result: lifecycle.ActionDone,
		Detail: "silenced alerts on the " + subject}
	if err != nil {
		if s.failed[subject] {
			return
		}
		s.failed[subject] = true
		action.Result, action.Detail = lifecycle.ActionFailed, "could not silence alerts on the "+subject
	}
	if s.options.Record != nil {
		d.record(action)
	}
}
