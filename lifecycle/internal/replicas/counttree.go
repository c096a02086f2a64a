package replicas

// counts is the range of a workload's ready pods over some of its transitions.
type counts struct {
	lowest, highest int32
	// proven is the highest count without the doubtful pods.
	proven int32
	// spare is the most by which that exceeds the replicas that are wanted.
	spare int64
}

func (c counts) with(other counts) counts {
	return counts{min(c.lowest, other.lowest), max(c.highest, other.highest), max(c.proven, other.proven), max(c.spare, other.spare)}
}

// countTree lets a disruption pass over the transitions that change nothing for it. In a rotation, every
// node would otherwise read those of all the others. Level k has the counts of each block of 2^k.
type countTree [][]counts

func (tree countTree) leaves() []counts {
	if len(tree) == 0 {
		return nil
	}
	return tree[0]
}

// over returns the tree of those leaves, in place of this one.
func (tree countTree) over(leaves []counts) countTree {
	tree = append(tree[:0], leaves)
	const fewest = 32 // are read one by one as fast
	for below := leaves; len(below) > 1 && len(leaves) >= fewest; {
		level := make([]counts, len(below)/2)
		for i := range level {
			level[i] = below[2*i].with(below[2*i+1])
		}
		tree, below = append(tree, level), level
	}
	return tree
}

// skip returns the first index from from until end at which stop holds, or end. It shows passed what lies before that.
func (tree countTree) skip(from, end int, stop func(counts) bool, passed func(counts)) int {
	for from < end {
		level := 0
		for size := 2; level+1 < len(tree) && from%size == 0 && from+size <= end && !stop(tree[level+1][from/size]); size *= 2 {
			level++
		}
		block := tree[level][from>>level]
		if stop(block) {
			return from
		}
		passed(block)
		from += 1 << level
	}
	return end
}
