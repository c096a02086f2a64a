package tracker

import (
	"hash/maphash"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// input is one file of an [Audit], or one of several recordings that were joined into a file.
type input struct {
	// previous is the part of the same file before it.
	previous *input
	// recorded is the time that it covers, if it is a recording.
	recorded period.Period
	// changes counts its watch events, of which the last came at lastSeen.
	changes            int
	lastSeen           time.Time
	hasNode, hasLeases bool
	// names has a hash of each name of a Node or a NodeClaim.
	names map[uint64]struct{}

	// joined is an input of the same cluster, or nil for the one that stands for them all.
	joined *input
	// to takes its observations. They wait while that is nil.
	to      *lookahead
	waiting []lifecycle.Observation
}

var hashSeed = maphash.MakeSeed()

func (in *input) isRecording() bool { return !in.recorded.From.IsZero() }

// endsBefore reports whether the observation may begin another recording. Parts that share an object are put
// together again, so a wrong guess does no harm.
func (in *input) endsBefore(o *lifecycle.Observation) bool {
	const fewestChanges = 20 // so that a shuffled file does not fall into single lines
	if !o.Source.Watched || in.changes < fewestChanges {
		return false
	}
	step := o.Seen.Sub(in.lastSeen)
	return step < -lifecycle.Tolerance || in.hasLeases && step > period.MissedRenewal
}

// standsAlone reports whether a part that has ended is a whole recording, of a cluster that nothing before it told of.
func (in *input) standsAlone() bool {
	const fewestChanges = 200 // more than are in order by chance
	return in.joined == nil && in.hasNode && in.hasLeases && in.changes >= fewestChanges
}

func (in *input) note(o *lifecycle.Observation) {
	if o.Source.Watched {
		in.recorded = in.recorded.With(period.Of(o.Seen, o.Seen))
		in.changes, in.lastSeen = in.changes+1, o.Seen
		in.hasNode = in.hasNode || o.StateOf == lifecycle.ObjectNode
		in.hasLeases = in.hasLeases || o.StateOf == lifecycle.ObjectLease
	}
	node := o.About.Node
	if o.Pod != nil && o.Pod.Node != "" {
		node = o.Pod.Node
	}
	for _, name := range [...]string{node, o.About.Claim} {
		if name != "" {
			in.names[maphash.String(hashSeed, name)] = struct{}{}
		}
	}
}

// root stands for all the inputs that are joined with this one.
func (in *input) root() *input {
	for ; in.joined != nil; in = in.joined {
		if next := in.joined.joined; next != nil {
			in.joined = next
		}
	}
	return in
}

// join puts it in the cluster of an earlier input. Two that have a tracker each stay apart.
func (in *input) join(earlier *input) {
	own, other := in.root(), earlier.root()
	switch {
	case own == other, own.to != nil && other.to != nil:
	case own.to != nil:
		other.joined = own
	default:
		own.joined = other
	}
}

func (in *input) feed(to *lookahead) {
	for _, o := range in.waiting {
		to.observe(o)
	}
	in.waiting, in.to = nil, to
}
