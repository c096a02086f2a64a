package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

func titleOfRotation(r *rules.Rotation) string {
	return "Rotation of pool " + strings.TrimPrefix(r.Cluster+"/"+cmp.Or(r.Pool, "(not known)"), "/")
}

func progressOfRotation(r *rules.Rotation) string {
	if r.IsFinished() {
		return fmt.Sprintf("finished: %s done in %s", phrase.Count(r.Done, "node"), phrase.Span(r.LastDone.Sub(r.Start)))
	}
	return fmt.Sprintf("%d done, %d under way, %d to go", r.Done, r.UnderWay, r.ToGo)
}

func harmOfRotation(r *rules.Rotation) string {
	var parts []string
	if r.Harm.Outages > 0 {
		parts = append(parts, outagesIn(r.Harm))
	}
	if r.Harm.WorkLost > 0 {
		parts = append(parts, "work was lost "+phrase.Count(r.Harm.WorkLost, "time"))
	}
	if r.HarmUnknown > 0 {
		parts = append(parts, phrase.Count(r.HarmUnknown, "node")+" may have caused outages that were not seen")
	}
	if len(parts) == 0 {
		parts = []string{"none was seen"}
	}
	return strings.Join(parts, "; ") + "; " + phrase.Count(r.Harm.Pods, "pod") + " moved"
}

// fieldsOfRotation is the same in text and HTML.
func fieldsOfRotation(r *rules.Rotation) []field {
	began := "its first node drifted " + stampAt(r.Start)
	if r.Reason != "" {
		began += " (" + r.Reason + ")"
	}
	if !r.CountedFrom.IsZero() {
		began += "; the count begins " + stampAt(r.CountedFrom) + ", since nothing is known of the time before"
	}
	fields := []field{{"began", began}}
	if len(r.TraceIDs) > 0 {
		fields = append(fields, field{"harm", harmOfRotation(r)})
	}
	for _, f := range r.Findings {
		fields = append(fields, field{string(f.Severity), string(f.Rule) + ": " + f.Message})
	}
	for _, w := range r.Waits {
		fields = append(fields, field{"waiting", w.Message}, field{"next", w.Next})
	}
	if len(r.Waits) == 0 && len(r.Findings) > 0 {
		fields = append(fields, field{"next", r.Findings[0].Next})
	}
	return fields
}

func (p *page) rotations(all []rules.Rotation) {
	for i := range all {
		r := &all[i]
		p.end()
		p.put(bold, titleOfRotation(r)).put(normal, "  "+progressOfRotation(r)).end()
		for _, f := range fieldsOfRotation(r) {
			labelStyle := faint
			if severity, err := rules.ParseSeverity(f.Name); err == nil {
				labelStyle = styleOf(severity)
			}
			p.paragraph(labelStyle, label(f.Name), normal, f.Text)
		}
	}
}

// RotationLine says how a rotation stands, in words that the clock does not move.
func RotationLine(r *rules.Rotation) string {
	parts := []string{titleOfRotation(r) + ": " + progressOfRotation(r) + "."}
	if len(r.Findings) > 0 {
		parts = append(parts, "It has stopped.")
	}
	for _, w := range r.Waits {
		if w.Reason != rules.NoKnownReason || len(r.Findings) > 0 {
			parts = append(parts, w.Message)
		}
	}
	return strings.Join(parts, " ")
}

// RotationEndLine is for one that is no longer shown, as when the change of its pool was taken back.
func RotationEndLine(r *rules.Rotation) string {
	return titleOfRotation(r) + ": no drifted node is left."
}
