package rdd

// mostJoined bounds the work that a failure repeats, and that one core may be
// left with at the end.
const mostJoined = 6

// lengthened joins neighbouring partitions into a few of about equal size for
// each core.
func lengthened[T any](d *Dataset[T]) *Dataset[T] {
	return coalesceAs("Coalesce", d, func() [][]int {
		cores, partitions := d.session.parallelism(), d.vertex.Partitions
		wanted := cores * ((partitions + cores*mostJoined - 1) / (cores * mostJoined))
		sizes, total := make([]float64, partitions), 0.0
		for p := range sizes {
			sizes[p] = d.partitionBytes(p) + 1
			total += sizes[p]
		}
		var groups [][]int
		before, last := 0.0, -1
		for p, size := range sizes {
			if group := int((before + size/2) / total * float64(wanted)); group != last || partitions <= cores {
				groups, last = append(groups, nil), group
			}
			groups[len(groups)-1], before = append(groups[len(groups)-1], p), before+size
		}
		return groups
	})
}

// partitionBytes guesses how much a partition of a planned node reads. The
// partitions of a union differ, and those of a source or a shuffle are alike.
func (n *node) partitionBytes(partition int) (bytes float64) {
	if len(n.vertex.Deps) == 0 || n.exchange != nil {
		return float64(n.bytes) / float64(n.vertex.Partitions)
	}
	for i, dep := range n.vertex.Deps {
		reads := []int{partition}
		if dep.Narrow != nil {
			reads = dep.Narrow(partition)
		}
		for _, p := range reads {
			bytes += n.parents[i].partitionBytes(p)
		}
	}
	return bytes
}
