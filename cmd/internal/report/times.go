package report

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Evidence that has only ages gives relative times. They are never written as dates.

func stamp(t time.Time) string {
	if age, isRelative := lifecycle.AgeOf(t); isRelative {
		return relative(age)
	}
	return t.UTC().Format(time.DateTime)
}

func stampUTC(t time.Time) string {
	if _, isRelative := lifecycle.AgeOf(t); isRelative {
		return stamp(t)
	}
	return stamp(t) + " UTC"
}

// stampAt goes on from a verb.
func stampAt(t time.Time) string {
	if _, isRelative := lifecycle.AgeOf(t); isRelative {
		return stamp(t)
	}
	return "at " + stampUTC(t)
}

func clock(t time.Time) string {
	if age, isRelative := lifecycle.AgeOf(t); isRelative {
		seconds := int(max(age.Round(time.Second), 0) / time.Second)
		return fmt.Sprintf("-%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return t.UTC().Format(time.TimeOnly)
}

func relative(age time.Duration) string {
	if age < time.Second {
		return "when kubectl ran"
	}
	return phrase.Span(age.Round(time.Second)) + " ago"
}

func timesOf(o *rules.Obituary) string {
	if !o.RelativeTimes {
		return ""
	}
	return "relative: the evidence has ages and no dates, so they count back from when kubectl ran"
}
