package report

import (
	"cmp"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// whyCancelled says what is known of why a disruption was called off. Karpenter states its own reason only in its log.
func whyCancelled(o *rules.Obituary) string {
	disruptor := cmp.Or(o.Disruptor, "the disruptor")
	switch {
	case o.Outcome != lifecycle.OutcomeCancelled:
		return ""
	case len(o.NotJoined) > 0:
		return "its replacement had not joined: " + phrase.SomeOf(o.NotJoined)
	case o.Facts.Has(lifecycle.Abandoned):
		return disruptor + " gave up; its log says why"
	case o.Facts.Has(lifecycle.Tainted):
		return "the taint was removed; the log of " + disruptor + " says why"
	case o.Facts.Has(lifecycle.Cordoned):
		return "the node was uncordoned"
	}
	return ""
}
