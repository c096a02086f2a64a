package derive

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// applyPins gives the drafts the trace IDs that were fixed for them earlier.
func (l *life) applyPins(drafts []*draft) {
	for _, p := range slices.Concat(l.node.Pins, l.claim.Pins) {
		var nearest *draft
		for _, d := range drafts {
			lasts := d.Outcome == lifecycle.OutcomeTerminated || d.End.IsZero() || !p.At.After(d.End)
			if lasts && !p.At.Before(d.Start.Add(-lifecycle.Tolerance)) && (nearest == nil || !p.At.Before(d.Start)) {
				nearest = d
			}
		}
		if nearest != nil && nearest.TraceID == "" {
			nearest.TraceID = p.TraceID
		}
	}
}

func setTraceID(d *draft) {
	if d.TraceID == "" {
		d.TraceID = traceID(d.Disruption, d.opener)
	}
}

// traceID hashes the machine's identity with an anchor that every observer reads the same.
func traceID(d *lifecycle.Disruption, opener lifecycle.Fact) string {
	identity := cmp.Or(d.NodeUID, d.ClaimUID)
	if identity == "" { // a name alone can be reused
		identity = fmt.Sprint(d.Name(), "@", d.Start.Unix())
	}
	sum := sha256.Sum256([]byte(identity + "\x00" + anchor(d, opener)))
	return hex.EncodeToString(sum[:16])
}

// anchor never uses the observer's clock, and prefers what stays on the objects to the end, so that
// a late observer finds it too.
func anchor(d *lifecycle.Disruption, opener lifecycle.Fact) string {
	stamped := func(kinds ...lifecycle.FactKind) lifecycle.Fact {
		i := slices.IndexFunc(d.Facts, func(f lifecycle.Fact) bool {
			isWithin := f.At.After(opener.At.Add(-lifecycle.Tolerance))
			return isWithin && f.Source.Kind == lifecycle.FromState && !f.Off && slices.Contains(kinds, f.Kind)
		})
		if i < 0 {
			return lifecycle.Fact{}
		}
		return d.Facts[i]
	}
	second := func(label string, f lifecycle.Fact) string {
		return fmt.Sprint(label, "/", cmp.Or(f.Since, f.At).Unix())
	}
	chosen, taint := stamped(lifecycle.Chosen), stamped(lifecycle.Tainted)
	switch {
	case opener.IsDown():
		return second("down", cmp.Or(stamped(lifecycle.NotReady, lifecycle.Unknown), opener))
	case opener.Kind == lifecycle.PodEvicted:
		return second("evicted", opener)
	case chosen.Kind != "":
		return second("chosen", chosen)
	case taint.Stamp != "":
		return "tainted/" + taint.Stamp
	case d.Facts.Has(lifecycle.ClaimDeleted, lifecycle.NodeDeleted, lifecycle.NodeGone, lifecycle.ClaimGone):
		return "deleted" // which happens once in a life
	}
	return second(string(opener.Kind), opener)
}
