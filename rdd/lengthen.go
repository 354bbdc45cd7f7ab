package rdd

import (
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/shuffle"
)

// mostJoined bounds the work that a failure repeats, and that one core may be
// left with at the end.
const mostJoined = 6

// lengthened returns d with its partitions joined, for the sake of a combiner:
// the more records one sees, the more it removes.
func lengthened[T any](d *Dataset[T]) *Dataset[T] { return coalesceAs("Coalesce", d, d.neighbours) }

// lengthen is like lengthened, for an operator of ours, and leaves the user's graph
// as it is. It returns the vertex of the input's map tasks. It joins only splits
// whose size we chose, and not on workers, which gain more by locality.
func (in *input) lengthen(wanted bool) *graph.Node {
	s, parent := in.parent.session, in.parent.vertex
	if !wanted || s.cluster != nil || s.isWorker || s.config.SplitSize != 0 || !followsSplits(parent) {
		return parent
	}
	groups := in.parent.neighbours()
	in.groups = groups
	return &graph.Node{
		ID: graph.NewID(), Op: parent.Op, Site: parent.Site, Partitions: len(groups),
		Deps: []graph.Dependency{{Parent: parent, Narrow: func(group int) []int { return groups[group] }}},
	}
}

// partitionsOf returns the partitions of the input that one map task reads.
func (in *input) partitionsOf(task int) []int {
	if in.groups == nil {
		return []int{task}
	}
	return in.groups[task]
}

// writeAll writes the partitions of one map task.
func (in *input) writeAll(t *Task, task int, w *shuffle.Writer) error {
	if in.combines {
		return in.write(t, task, w)
	}
	for _, partition := range in.partitionsOf(task) {
		if err := in.write(t, partition, w); err != nil {
			return err
		}
		// A user's Write may bring a combiner of its own to each partition.
		if err := w.EndCombining(); err != nil {
			return err
		}
	}
	return nil
}

// followsSplits reports whether each partition is made from one split of files.
func followsSplits(v *graph.Node) bool {
	for len(v.Deps) == 1 && v.Deps[0].Shuffle == nil && v.Deps[0].Narrow == nil {
		v = v.Deps[0].Parent
	}
	return v.InputBytes > 0
}

// neighbours cuts a node's partitions into a few runs of about equal size for
// each core.
func (n *node) neighbours() (groups [][]int) {
	cores, partitions := n.session.parallelism(), n.vertex.Partitions
	wanted := cores * ((partitions + cores*mostJoined - 1) / (cores * mostJoined))
	sizes, total := make([]float64, partitions), 0.0
	for p := range sizes {
		sizes[p] = n.partitionBytes(p) + 1
		total += sizes[p]
	}
	before, last := 0.0, -1
	for p, size := range sizes {
		if group := int((before + size/2) / total * float64(wanted)); group != last || partitions <= cores {
			groups, last = append(groups, nil), group
		}
		groups[len(groups)-1], before = append(groups[len(groups)-1], p), before+size
	}
	return groups
}

// partitionBytes guesses how much a partition of a planned node reads. Those of
// a shuffle, or of a source other than files, are taken to be alike.
func (n *node) partitionBytes(partition int) (bytes float64) {
	if partition < len(n.vertex.Sizes) {
		return float64(n.vertex.Sizes[partition])
	}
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
