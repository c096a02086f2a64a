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
	when := "from"
	if len(gaps) > 1 {
		when = fmt.Sprintf("in %d gaps from", len(gaps))
	}
	return []NotKnown{{
		Question: fmt.Sprintf("what else happened %s %s to %s, while nodeobit was not watching", when, clock(gaps[0].At),
			clock(gaps[len(gaps)-1].Until)),
		Collect: "Karpenter's log, the Events, or the API server's audit log",
	}}
}
