// Package report writes obituaries for people and programs: one file for each format.
package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Report is what a command found.
type Report struct {
	Obituaries []rules.Obituary
	Births     []rules.Birth
	// BirthsAreCurrent is true if the births were read from the cluster just now.
	BirthsAreCurrent bool
	Rotations        []rules.Rotation
	// Forecast is what `check` found, if it was asked. Only the page shows it.
	Forecast *check.Result
	// Team stands in for the obituaries where only a namespace's own records may be read. Only the page shows it.
	Team *Team
	// Namespaces, if any is named, are the only ones that the totals count.
	Namespaces []string
	// IsOfRecords is true if the obituaries are those that a cluster keeps.
	IsOfRecords bool
	// LeftOut counts the obituaries that a filter dropped.
	LeftOut int
	// OnlyOpen is true if the closed ones are among those.
	OnlyOpen bool
	// Skipped has one sentence for each part of the evidence that was not used.
	Skipped []string
	Limits  Limits
	// Current has the trace IDs of the open obituaries that are known to be true now. Any other open one was last seen at its AsOf.
	Current map[string]bool
	// Doubt says why open obituaries may be out of date.
	Doubt string
	// Full makes [Text] write every obituary, however many there are.
	Full bool
	// Redacted says that the names are aliases.
	Redacted bool
	// Shift moves traces in time.
	Shift time.Duration
}

// nothing explains a report without obituaries.
func (r Report) nothing() string {
	switch {
	case r.BirthsAreCurrent && len(r.Births) > 0 && !r.IsOfRecords:
		return "No record names a disruption of this node." + skippedCount(r.Skipped)
	case r.OnlyOpen && r.LeftOut > 0:
		return "No open disruption matches: the filters left out " + phrase.Count(r.LeftOut, "disruption") + "." + skippedCount(r.Skipped)
	case r.LeftOut > 0 && len(r.Births) > 0:
		return fmt.Sprintf("No disruption matches: the filters left out %d.", r.LeftOut) + skippedCount(r.Skipped)
	case r.LeftOut > 0:
		return fmt.Sprintf("Nothing matches: the filters left out %s.", phrase.Count(r.LeftOut, "disruption")) + skippedCount(r.Skipped)
	case r.IsOfRecords:
		return "The cluster has no record of a disruption." + skippedCount(r.Skipped)
	case r.Limits.Blindness != "":
		return r.Limits.Blindness + skippedCount(r.Skipped)
	case len(r.Skipped) > 0:
		return "No disruption was found in what could be read." + skippedCount(r.Skipped)
	}
	return "No node was disrupted in this evidence."
}

// lastSeen is when the evidence of an open disruption ends. It is zero for one that is over, or known to go on now.
func (r Report) lastSeen(o *rules.Obituary) time.Time {
	if r.Current[o.TraceID] || o.Outcome != lifecycle.OutcomeInProgress && waitingOn(o) == "" {
		return time.Time{}
	}
	return o.AsOf
}

// Writer writes a report in one format.
type Writer func(io.Writer, Report) error

var formats = []struct {
	name  string
	write Writer
}{
	{"text", Text},
	{"table", Table},
	{"json", writeJSON},
	{"csv", writeCSV},
	{"workloads", writeWorkloads},
	{"workloads-csv", writeWorkloadsCSV},
	{"html", HTML},
	{"otlp-json", writeOTLP},
}

// Format returns the writer of that name.
func Format(name string) (Writer, error) {
	for _, f := range formats {
		if f.name == name {
			return f.write, nil
		}
	}
	return nil, fmt.Errorf("%q is not an output format: use %s", name, FormatNames())
}

// FormatNames lists the formats for a help text.
func FormatNames() string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}
