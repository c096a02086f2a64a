package report

import (
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// isRenewingThrough reports whether the node still reads as Unknown, while its kubelet renews its Lease.
func isRenewingThrough(o *rules.Obituary, outage lifecycle.Outage) bool {
	goesOn := outage.End.IsZero() && o.Outcome == lifecycle.OutcomeInProgress
	return goesOn && outage.SilenceUnproven && o.LastHeard.After(outage.Unknown)
}

func isRenewing(o *rules.Obituary) bool {
	return len(o.Outages) > 0 && isRenewingThrough(o, o.Outages[len(o.Outages)-1])
}

// isOnlyCalledUnknown reports whether nothing happened to the node but an Unknown that its Lease does not bear out.
func isOnlyCalledUnknown(o *rules.Obituary) bool {
	isReal := func(outage lifecycle.Outage) bool {
		return !outage.Start.Equal(outage.Unknown) || !outage.WasFalse() && !isRenewingThrough(o, outage)
	}
	stays := o.Outcome == lifecycle.OutcomeRecovered || o.Outcome == lifecycle.OutcomeInProgress
	untouched := o.Cause == lifecycle.CauseUnknown && o.Drain.Start.IsZero()
	return stays && untouched && len(o.Outages) > 0 && !slices.ContainsFunc(o.Outages, isReal)
}

// leaseOf says where the Lease speaks against Unknown.
func leaseOf(o *rules.Obituary) string {
	if isRenewing(o) {
		return "The node reads as Unknown, but its kubelet is alive: it renewed its Lease at " + clock(o.LastHeard) + "."
	}
	unproven := slices.DeleteFunc(slices.Clone(o.Outages), func(outage lifecycle.Outage) bool { return !outage.WasFalse() })
	if len(unproven) == 0 {
		return ""
	}
	first := unproven[0]
	howLong := "for " + phrase.Span(first.End.Sub(first.Unknown))
	if len(unproven) > 1 {
		howLong = fmt.Sprint(len(unproven), " times")
	}
	return fmt.Sprintf("The node read as Unknown %s from %s, but its Lease does not show that the kubelet stopped.",
		howLong, clock(first.Unknown))
}

// notLost keeps a row of a table from reading as a lost node.
func notLost(o *rules.Obituary) string {
	if !isOnlyCalledUnknown(o) {
		return ""
	}
	return "not lost: its Lease does not show that the kubelet stopped"
}
