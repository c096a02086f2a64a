package tracker

import "slices"

// cluster is the files that are judged together.
type cluster []*input

// clustersOf sorts the files. Those that share an object are one cluster's. Recordings that share none are
// kept apart: each has all that its disruptions need, and clusters have workloads and nodes of the same names.
// Other files join the cluster with which they share the most names, and those that share none stay together.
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
	return recorded
}

// groupByObjects returns the inputs that are joined, directly or through others.
func groupByObjects(inputs []*input) (groups []cluster) {
	for _, in := range inputs {
		if in.previous != nil && (!in.hasNode || !in.previous.hasNode) { // one of them is no recording of its own
			in.join(in.previous)
		}
	}
	indexOf := map[*input]int{}
	for _, in := range inputs {
		i, known := indexOf[in.root()]
		if !known {
			i, indexOf[in.root()], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], in)
	}
	return groups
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
