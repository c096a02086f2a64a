package tracker

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// input is one file of an [Audit], or one of several recordings in a file.
type input struct {
	// recorded is the time that it covers, if it is a recording.
	recorded period.Period
	// objects has a hash of each UID in it, and names of each name of a Node or a NodeClaim.
	objects, names map[uint64]struct{}
	waiting        []lifecycle.Observation
	isFed          bool

	// previous is the part of the same file before it.
	previous *input
	// changes counts its watch events, of which the latest came at lastSeen.
	changes            int
	lastSeen           time.Time
	hasNode, hasLeases bool
}

// endsBefore reports whether the observation may begin another recording, which was joined to this one with cat.
// Parts that share an object are put together again, so a wrong guess does no harm.
func (in *input) endsBefore(o *lifecycle.Observation) bool {
	const fewestChanges = 20 // so that a shuffled file does not fall into single lines
	if !o.Source.Watched || in.changes < fewestChanges {
		return false
	}
	step := o.Seen.Sub(in.lastSeen)
	return step < -lifecycle.Tolerance || in.hasLeases && step > period.MissedRenewal
}

var hashSeed = maphash.MakeSeed()

func (in *input) isRecording() bool { return !in.recorded.From.IsZero() }

// note learns what the observation is about, and reports whether that proves it to be of the first file's cluster.
func (in *input) note(o *lifecycle.Observation, first *input) (isShared bool) {
	if o.Source.Watched {
		in.recorded = in.recorded.With(period.Of(o.Seen, o.Seen))
		in.changes, in.lastSeen = in.changes+1, o.Seen
		in.hasNode = in.hasNode || o.StateOf == lifecycle.ObjectNode
		in.hasLeases = in.hasLeases || o.StateOf == lifecycle.ObjectLease
	}
	add := func(set, firstSet map[uint64]struct{}, text string) bool {
		if text == "" {
			return false
		}
		hash := maphash.String(hashSeed, text)
		set[hash] = struct{}{}
		if in.isFed {
			return false
		}
		_, known := firstSet[hash]
		return known
	}
	node := o.About.Node
	if o.Pod != nil && o.Pod.Node != "" {
		node = o.Pod.Node
	}
	add(in.names, nil, node)
	add(in.names, nil, o.About.Claim)
	for _, uid := range []string{o.UID, o.About.NodeUID, o.About.ClaimUID} {
		isShared = add(in.objects, first.objects, uid) || isShared
	}
	return isShared
}

// cluster is the files that are judged together.
type cluster []*input

// clustersOf sorts the files. Those that share an object are one cluster's. Recordings that share none are
// kept apart: each has all that its disruptions need, and clusters have workloads and nodes of the same names.
// Other files join the cluster with which they share the most names, and those that share none stay together.
// The first file stays first.
func clustersOf(inputs []*input) []cluster {
	var recorded, others []cluster
	for _, c := range groupByObjects(inputs) {
		if slices.ContainsFunc(c, (*input).isRecording) {
			recorded = append(recorded, c)
		} else {
			others = append(others, c)
		}
	}
	var rest cluster
	owners := ownersOfNames(recorded)
	for _, c := range others {
		if i := c.closest(owners, len(recorded)); i >= 0 {
			recorded[i] = append(recorded[i], c...)
		} else {
			rest = append(rest, c...)
		}
	}
	if len(rest) > 0 {
		recorded = append(recorded, rest)
	}
	for _, c := range recorded {
		if i := slices.Index(c, inputs[0]); i > 0 {
			c[0], c[i] = c[i], c[0]
		}
	}
	return recorded
}

// groupByObjects joins the files that share a UID, directly or through others.
func groupByObjects(inputs []*input) []cluster {
	parent := make([]int, len(inputs))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	join := func(i, j int) {
		a, b := root(i), root(j)
		parent[max(a, b)] = min(a, b)
	}
	firstWith, indexOf := map[uint64]int{}, map[*input]int{}
	for i, in := range inputs {
		parent[i], indexOf[in] = i, i
		if in.previous != nil && (!in.hasNode || !in.previous.hasNode) { // one of them is no recording of its own
			join(indexOf[in.previous], i)
		}
		for object := range in.objects {
			if other, known := firstWith[object]; known {
				join(other, i)
			} else if i+1 < len(inputs) {
				firstWith[object] = i
			}
		}
	}
	groups := make([]cluster, len(inputs))
	for i, in := range inputs {
		groups[root(i)] = append(groups[root(i)], in)
	}
	return slices.DeleteFunc(groups, func(c cluster) bool { return len(c) == 0 })
}

// ownersOfNames returns, for each name, the indexes of the clusters that have it.
func ownersOfNames(clusters []cluster) map[uint64][]int {
	owners := map[uint64][]int{}
	for i, c := range clusters {
		for _, in := range c {
			for name := range in.names {
				if known := owners[name]; len(known) == 0 || known[len(known)-1] != i {
					owners[name] = append(known, i)
				}
			}
		}
	}
	return owners
}

// closest returns the index of the recorded cluster that these files belong to, or -1. If there is only one,
// nothing speaks against it.
func (c cluster) closest(owners map[uint64][]int, count int) int {
	if count <= 1 {
		return count - 1
	}
	shared := make([]int, count)
	for _, in := range c {
		for name := range in.names {
			for _, owner := range owners[name] {
				shared[owner]++
			}
		}
	}
	if most := slices.Max(shared); most > 0 {
		return slices.Index(shared, most)
	}
	return -1
}
