package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// field is one labelled line at the top of an obituary.
type field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

const (
	verdictField = "verdict"
	relatedField = "related"
)

// fieldsOf is the top of an obituary, the same in text and HTML.
func fieldsOf(o *rules.Obituary, lastSeen time.Time) []field {
	return slices.DeleteFunc([]field{
		{"why", whyOf(o)},
		{"cancelled", whyCancelled(o)},
		{verdictField, verdictOf(o)},
		{"waiting", waitingAsOf(o, lastSeen)},
		{"next", wayOut(o)},
		{"impact", impactOf(o)},
		{"symptoms", symptomsOf(o)},
		{"lease", leaseOf(o)},
		{"machine", machineOf(o)},
		{"born", bornOf(o)},
		{"clock", clockOffsetOf(o)},
		{"times", timesOf(o)},
		{relatedField, relatedTo(o)},
		{"trace", o.TraceID},
	}, func(f field) bool { return f.Text == "" })
}

// notesOf is the foot of an obituary: what nodeobit did, and what it could not tell.
func notesOf(o *rules.Obituary) []field {
	var notes []field
	const mostAlike = 3 // surge has a line or two for each Deployment
	alike, hidden := map[lifecycle.Action]int{}, 0
	for _, a := range o.Actions {
		verb, _, _ := strings.Cut(a.Detail, " ") // so that many holds do not hide one "stop holding"
		kind := lifecycle.Action{Name: a.Name, Result: a.Result, Detail: verb}
		alike[kind]++
		if alike[kind] > mostAlike {
			hidden++
			continue
		}
		notes = append(notes, field{string(a.Result), joinSet(": ", a.Name+" at "+clock(a.At), a.Detail)})
	}
	if hidden > 0 {
		notes = append(notes, field{"", fmt.Sprintf("and %d more like these, in -o json", hidden)})
	}
	// One file often settles several questions.
	var files []string
	questions := map[string][]string{}
	for _, unknown := range o.NotKnown {
		if questions[unknown.Collect] == nil {
			files = append(files, unknown.Collect)
		}
		questions[unknown.Collect] = append(questions[unknown.Collect], unknown.Question)
	}
	for _, collect := range files {
		notes = append(notes, field{"not known", fmt.Sprintf("%s. Collect %s.", strings.Join(questions[collect], "; "), collect)})
	}
	return notes
}

// standing is the verdict in one word.
type standing string

const (
	worthPage   standing = "page"
	worthTicket standing = "ticket"
	unproven    standing = "unproven"
	faultless   standing = "fine"
)

var standingBySeverity = map[rules.Severity]standing{rules.Critical: worthPage, rules.Warning: worthTicket}

func standingOf(o *rules.Obituary) standing {
	switch {
	case o.Worst().AtLeast(rules.Warning):
		return standingBySeverity[o.Worst()]
	case len(o.NotKnown) > 0:
		return unproven
	}
	return faultless
}

// joinSet joins the parts that are not empty.
func joinSet(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// took is how long the disruption lasted, or has so far.
func took(o *rules.Obituary) time.Duration { return max(cmp.Or(o.End, o.AsOf).Sub(o.Start), 0) }

// rulesOf names the rules that found something that serious, the worst first.
func rulesOf(o *rules.Obituary, floor rules.Severity) []string {
	var names []string
	for _, f := range o.Findings {
		if f.Severity.AtLeast(floor) && !slices.Contains(names, string(f.Rule)) {
			names = append(names, string(f.Rule))
		}
	}
	return names
}

func lastSeenAt(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return "last seen " + stampAt(t)
}

// statusOf says how the disruption ended or stands, and after how long.
func statusOf(o *rules.Obituary, lastSeen time.Time) string {
	switch {
	case isOnlyCalledUnknown(o):
		return joinSet("; ", "not lost: its status was Unknown for "+phrase.Span(took(o)), lastSeenAt(lastSeen))
	case o.Outcome != lifecycle.OutcomeInProgress:
		return fmt.Sprintf("%s after %s", o.Outcome, phrase.Span(took(o)))
	case lastSeen.IsZero():
		return "in progress for " + phrase.Span(took(o))
	}
	return lastSeenAt(lastSeen) + ", in progress for " + phrase.Span(took(o)) + " by then"
}

func outcomeOf(o *rules.Obituary, lastSeen time.Time) string {
	switch {
	case o.Outcome != lifecycle.OutcomeInProgress:
		return statusOf(o, lastSeen) + ", from " + stampUTC(o.Start)
	case lastSeen.IsZero():
		return statusOf(o, lastSeen) + ", since " + stampUTC(o.Start)
	}
	return statusOf(o, lastSeen)
}

func clockOffsetOf(o *rules.Obituary) string {
	offset, direction := time.Duration(o.ClockOffsetSeconds*float64(time.Second)), "ahead"
	if offset == 0 {
		return ""
	}
	if offset < 0 {
		direction = "behind"
	}
	return fmt.Sprintf("The kubelet's clock was %s %s. Its times are corrected here.", phrase.Span(offset.Abs()), direction)
}

func whyOf(o *rules.Obituary) string {
	if isOnlyCalledUnknown(o) {
		return causeOf(o) + "; look at the control plane first"
	}
	why := causeOf(o)
	if o.Reason != "" {
		why += " (" + o.Reason + ")"
	}
	why += plannedBy(o)
	switch {
	case o.Cause == lifecycle.CauseManual && o.CapacityType == "spot":
		why += "; inferred: no known disruptor claimed it, and it may be a spot reclaim whose Event was lost"
	case o.Cause == lifecycle.CauseManual:
		why += "; inferred: it was drained or deleted, and no known disruptor claimed it"
	case o.Cause == lifecycle.CauseInstanceLost && o.CauseInferred:
		why += "; inferred: it went down with no notice and was then removed"
	case o.CauseInferred:
		why += "; inferred"
	}
	return why
}

// causeOf is the cause where no heading says that it is one. Alone, "unknown" would read as the node's status.
func causeOf(o *rules.Obituary) string {
	if o.Cause == lifecycle.CauseUnknown {
		return "cause unknown"
	}
	return string(o.Cause)
}

// plannedBy says whether the disruption was planned, and who took the node. Nobody in the cluster plans what the cloud announces.
func plannedBy(o *rules.Obituary) string {
	planned, by := ", not planned", ", by "
	switch {
	case o.Planned && (o.Cause == lifecycle.CauseSpotInterruption || o.Cause == lifecycle.CauseCloudMaintenance):
		planned, by = ", announced by the cloud", ", handled by "
	case o.Planned:
		planned = ", planned"
	case o.Cause == lifecycle.CauseUnknown && !o.FailedFirst:
		planned = ", so it counts as not planned"
	}
	if o.Disruptor == "" {
		return planned
	}
	return planned + by + o.Disruptor
}

func verdictOf(o *rules.Obituary) string {
	s, harm := standingOf(o), worstHarm(o)
	switch {
	case s == worthPage || s == worthTicket:
		return joinSet("; ", fmt.Sprintf("worth a %s: %s", s, strings.Join(rulesOf(o, rules.Warning), ", ")), harm)
	case harm != "":
		return "nobody needed a page, but " + harm
	case isDownUnexpectedly(o):
		return "the node is down, and that is not expected; no workload is known to be hurt"
	case s == unproven:
		return "no fault found, but some evidence is missing"
	case o.Outcome == lifecycle.OutcomeInProgress:
		return "no fault so far"
	}
	return "no fault; nobody needed a page"
}

// isDownUnexpectedly picks a node whose alerts fire now, whether or not a rule has a finding.
func isDownUnexpectedly(o *rules.Obituary) bool {
	return o.Outcome == lifecycle.OutcomeInProgress && o.FailedFirst && len(o.Outages) > 0 && o.Outages[len(o.Outages)-1].End.IsZero() &&
		!isOnlyCalledUnknown(o)
}

func symptomsOf(o *rules.Obituary) string {
	s := o.Symptoms
	switch {
	case len(o.Outages) == 0:
		return ""
	case isOnlyCalledUnknown(o):
		return "not expected: nobody had begun to remove the node"
	case s.From.IsZero():
		return "not expected: " + s.Reason
	case s.Until.Before(lifecycle.Earliest(o.End, o.AsOf)):
		return "expected until " + clock(s.Until) + ": " + s.Reason
	default:
		return "expected: " + s.Reason
	}
}

func machineOf(o *rules.Obituary) string {
	labelled := func(label, value string) string {
		if value == "" {
			return ""
		}
		return label + " " + value
	}
	parts := []string{labelled("cluster", o.Cluster), labelled("NodeClaim", o.Claim), labelled("pool", o.Pool),
		o.InstanceType, o.CapacityType, o.Zone}
	if o.Node == "" && o.Cause == lifecycle.CauseRegistrationTimeout {
		parts = append(parts, "never had a Node")
	} else if o.Node == "" {
		parts = append(parts, "the evidence names no Node")
	}
	return joinSet(", ", parts...)
}
