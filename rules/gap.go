package rules

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// gapsOf owns up to the time in which nothing watched. A finding needs evidence, so a gap raises none.
func gapsOf(d *lifecycle.Disruption) []NotKnown {
	gaps := d.Facts.All(lifecycle.Unobserved)
	if len(gaps) == 0 {
		return nil
	}
	clock := func(t time.Time) string { return t.UTC().Format(time.TimeOnly) }
	from, until := clock(gaps[0].At), clock(gaps[len(gaps)-1].Until)
	when := "from " + from + " to " + until
	if from == until {
		when = "for a moment at " + from
	} else if len(gaps) > 1 {
		when = fmt.Sprintf("in %d gaps %s", len(gaps), when)
	}
	return []NotKnown{{
		Question: "what else happened " + when + ", while nodeobit was not watching",
		Collect:  "Karpenter's log, the Events, or the API server's audit log",
	}}
}
