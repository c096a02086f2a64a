package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/redact"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
)

// delayedWarnings keeps back what a command writes to standard error until the names in it are known.
type delayedWarnings struct {
	text   strings.Builder
	stderr io.Writer
}

func (w *delayedWarnings) capture(cmd *cobra.Command) {
	w.stderr = cmd.ErrOrStderr()
	cmd.SetErr(&w.text)
}

// release writes the warnings redacted, and redacts the error.
func (w *delayedWarnings) release(cmd *cobra.Command, redactor *redact.Redactor, err error) error {
	cmd.SetErr(w.stderr)
	for line := range strings.Lines(w.text.String()) {
		message, isOurs := strings.CutPrefix(line, warningPrefix) // a namespace often has the same name
		if isOurs {
			_, _ = io.WriteString(w.stderr, warningPrefix)
		}
		_, _ = io.WriteString(w.stderr, redactor.Message(message))
	}
	if err != nil {
		return errors.New(redactor.Message(err.Error()))
	}
	return nil
}

func contentsOf(r report.Report) redact.Contents {
	c := redact.Contents{Obituaries: r.Obituaries, Births: r.Births, Rotations: r.Rotations, Forecast: r.Forecast}
	if r.Team != nil {
		c.Team = r.Team.Records
	}
	return c
}

// redacted leaves the given report as it is.
func redacted(r report.Report, redactor *redact.Redactor) report.Report {
	c, current := redactor.Contents(contentsOf(r)), map[string]bool{}
	for i := range r.Obituaries {
		current[c.Obituaries[i].TraceID] = r.Current[r.Obituaries[i].TraceID]
	}
	r.Obituaries, r.Births, r.Rotations, r.Forecast, r.Current, r.Redacted = c.Obituaries, c.Births, c.Rotations, c.Forecast, current, true
	if r.Team != nil {
		r.Team = &report.Team{Records: c.Team}
	}
	r.Namespaces, r.Skipped = eachOf(r.Namespaces, redactor.Namespace), eachOf(r.Skipped, redactor.Message)
	r.Limits.Blindness = redactor.Message(r.Limits.Blindness)
	return r
}

func eachOf(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}
