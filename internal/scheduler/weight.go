package scheduler

import (
	"cmp"
	"slices"
)

// heaviestFirst weighs a stage's parts, and returns their indexes in the order in which to start them.
// Started last, the task of a hot key or of a large gzip file would leave the other slots idle. Those
// of a usual size stay in order, which is how their files are read ahead.
func (st *stage) heaviestFirst() []int {
	sizes := st.sizes()
	sorted := slices.Sorted(slices.Values(sizes))
	for i, size := range sizes {
		if usual := sorted[len(sorted)/2]; size <= usual+usual/4 {
			size = 0
		}
		st.parts[i].weight = size
	}
	order := upTo(len(st.parts))
	slices.SortFunc(order, st.compareParts)
	return order
}

func (st *stage) compareParts(a, b int) int {
	return cmp.Or(cmp.Compare(st.parts[b].weight, st.parts[a].weight), a-b)
}

// sizes guesses the bytes that each part reads. It takes a file input or a shuffle that has
// as many partitions as the stage to be read one to one.
func (st *stage) sizes() []int64 {
	sizes := make([]int64, len(st.parts))
	add := func(byPartition []int64) {
		if len(byPartition) == st.node.Partitions {
			for i := range sizes {
				sizes[i] += byPartition[st.parts[i].partition]
			}
		}
	}
	for _, node := range st.fused {
		add(node.Sizes)
	}
	for _, parent := range st.parents {
		for _, o := range parent.outputs {
			add(o.Sizes)
		}
	}
	return sizes
}
