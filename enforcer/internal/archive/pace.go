package archive

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// gather lets the changes that follow a milestone share its write.
	gather = 900 * time.Millisecond
	// A record's milestones are written promptly this many times, and then one a minute, as its details are.
	promptWrites = 4
	slowWrite    = time.Minute
	// promptSpans is how long spans that someone may be waiting for wait to share a write.
	promptSpans = 10 * time.Second
)

// pace coalesces the writes of one open record.
type pace struct {
	// written is the progress that the record holds, as of wroteAt. It is zero if that is not known.
	written                       progress
	wroteAt, changed, harmChanged time.Time
	prompt, harms                 *rate.Limiter
	// spans is what had been emitted at the last write, and promptSince when prompt spans began to wait for the next.
	spans       spanCount
	promptSince time.Time
}

type spanCount struct{ steps, prompt, last int }

func countOf(emitted emissions) (n spanCount) {
	for _, e := range emitted {
		n.steps += e.Steps
		if e.Last {
			n.last++
		} else if e.Prompt {
			n.prompt++
		}
	}
	return n
}

// progress is the part of an obituary whose change is worth a write. The clock moves the rest.
type progress struct {
	// stage is the outcome, or the step that it waits on. A change of it is a milestone too.
	stage, milestone, detail string
	// awaitsClaim is true while the Node has just gone and its NodeClaim is likely to follow. One write can tell of both.
	awaitsClaim bool
	harm        harm
	// trailing counts the steps that are still open after the end: the instance and the Lease can outlive the Node.
	trailing int
}

// harm is what someone who follows a rotation must hear at once. It has prompt writes of its own.
type harm struct{ isKnown, isDown bool }

func progressOf(o *rules.Obituary) progress {
	var milestone, detail strings.Builder
	p := progress{stage: string(o.Outcome)}
	fmt.Fprint(&milestone, o.Cause)
	if step, _ := o.Waiting(); o.End.IsZero() {
		if step.Name == "" && o.DrainedByKarpenter() { // its terminate call follows the drain within seconds
			step.Name = lifecycle.StepDrain
		}
		p.stage = string(step.Name)
		stopped := 0
		for i := range o.Pods {
			if !o.Pods[i].Stopped().IsZero() {
				stopped++
			}
		}
		fmt.Fprint(&detail, len(o.Steps), len(o.Pods), stopped, len(o.Outages), len(o.Facts.All(lifecycle.Unobserved)))
		if o.DrainWait != nil && len(o.DrainWait.Blockers) > 0 { // time alone changes the advice
			fmt.Fprint(&detail, o.DrainWait.Blockers[0].Next)
		}
		for _, s := range o.Shortfalls {
			fmt.Fprint(&detail, s.Obstacle.Reason)
		}
	} else {
		for _, s := range o.Steps {
			if s.Open {
				p.trailing++
				p.awaitsClaim = p.awaitsClaim || s.Name == lifecycle.StepTerminate && o.AsOf.Sub(o.End) < promptSpans
			}
		}
	}
	for _, f := range o.Findings {
		if f.Severity.AtLeast(rules.Warning) {
			fmt.Fprint(&milestone, f.Rule, f.Severity, f.Ongoing)
		}
		if f.Ongoing {
			fmt.Fprint(&detail, f.Rule, f.Objects)
		}
	}
	p.harm = harmOf(o, &detail)
	for _, a := range o.Actions {
		if a.Result == lifecycle.ActionDone {
			fmt.Fprint(&milestone, a.Name)
		}
	}
	p.milestone, p.detail = milestone.String(), detail.String()
	return p
}

// harmOf also adds the outages to the detail.
func harmOf(o *rules.Obituary, detail *strings.Builder) (h harm) {
	h.isKnown = len(o.Harms) > 0
	for i := range o.Impact {
		// An outage that lasts is written anew each minute, since the totals rank by its length.
		if impact := &o.Impact[i]; len(impact.Outages) > 0 {
			fmt.Fprint(detail, len(impact.Outages), impact.IsDown(), impact.Followed(), impact.Obstacle.Reason, int(impact.Down()/slowWrite))
			h.isDown = h.isDown || h.isKnown && impact.IsDown() && impact.Followed()
		}
	}
	return h
}

// due reports whether the obituary has come far enough for a write.
func (p *pace) due(next progress, now time.Time) bool {
	if next.harm == p.written.harm {
		p.harmChanged = time.Time{}
		return p.stepDue(next, now)
	}
	p.harmChanged = lifecycle.Earliest(p.harmChanged, now)
	return p.stepDue(next, now) || now.Sub(p.harmChanged) >= gather && (p.harms == nil || p.harms.TokensAt(now) >= 1)
}

func (p *pace) stepDue(next progress, now time.Time) bool {
	waits := next.awaitsClaim && p.written.stage == string(lifecycle.StepTerminate) && p.prompt != nil
	if next.milestone == p.written.milestone && (next.stage == p.written.stage || waits) {
		p.changed = time.Time{}
		// Each new process would date an end that it missed anew, and one that keeps dying would never see it settle.
		if p.prompt == nil && next.trailing < p.written.trailing {
			return true
		}
		return !waits && next.detail != p.written.detail && now.Sub(p.wroteAt) >= slowWrite
	}
	if p.changed.IsZero() {
		p.changed = now
	}
	// A process that has just taken the record over has nothing to gather, and may not live long.
	return p.prompt == nil || now.Sub(p.changed) >= gather && p.prompt.TokensAt(now) >= 1
}

// spansDue reports whether spans have waited too long to share a write.
func (p *pace) spansDue(emitted emissions, now time.Time) bool {
	n := countOf(emitted)
	if n.prompt <= p.spans.prompt && n.last <= p.spans.last {
		p.promptSince = time.Time{}
		return n.steps > p.spans.steps && now.Sub(p.wroteAt) >= slowWrite
	}
	p.promptSince = lifecycle.Earliest(p.promptSince, now)
	return now.Sub(p.promptSince) >= promptSpans
}

// owedAt is when what the record still lacks is next worth a write. It is zero if it lacks nothing.
func (p *pace) owedAt(next progress, emitted emissions, now time.Time) time.Time {
	n := countOf(emitted)
	switch {
	case next.stage != p.written.stage, next.milestone != p.written.milestone, next.harm != p.written.harm, n.prompt > p.spans.prompt:
		return now
	case p.prompt == nil && next.trailing < p.written.trailing: // of a record that was taken over
		return now
	case next.detail != p.written.detail, n.steps > p.spans.steps:
		return p.wroteAt.Add(slowWrite)
	}
	return time.Time{}
}

func (p *pace) wrote(written progress, emitted emissions, now time.Time) {
	switch {
	case p.prompt == nil:
		p.prompt, p.harms = rate.NewLimiter(rate.Every(slowWrite), promptWrites), rate.NewLimiter(rate.Every(slowWrite), promptWrites)
	case !p.harmChanged.IsZero() && p.harms.AllowN(now, 1):
	default:
		p.prompt.AllowN(now, 1)
	}
	p.written, p.wroteAt, p.changed, p.harmChanged = written, now, time.Time{}, time.Time{}
	p.sealed(emitted)
}

func (p *pace) sealed(emitted emissions) {
	if !emitted.isHollow() {
		p.spans, p.promptSince = countOf(emitted), time.Time{}
	}
}

// IsStalled reports whether a finding is still going on, so that an alert may be firing.
func IsStalled(o *rules.Obituary) bool {
	return slices.ContainsFunc(o.Findings, func(f rules.Finding) bool { return f.Ongoing })
}
