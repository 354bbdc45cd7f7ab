package rdd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// Union returns the records of each dataset in turn.
func Union[T any](first *Dataset[T], rest ...*Dataset[T]) *Dataset[T] {
	inputs := append([]*Dataset[T]{first}, rest...)
	parents := make([]*node, len(inputs))
	for i, d := range inputs {
		parents[i] = d.node
	}
	out := newDataset[T](first.session, "Union", parents...)
	out.lends = slices.ContainsFunc(parents, func(n *node) bool { return n.lends })
	ends := make([]int, len(inputs))
	out.plan.do = func(context.Context) error {
		for i, d := range inputs {
			start := out.vertex.Partitions
			out.vertex.Partitions += d.vertex.Partitions
			out.bytes += d.bytes
			ends[i] = out.vertex.Partitions
			out.vertex.Deps = append(out.vertex.Deps, graph.Dependency{Parent: d.vertex, Narrow: func(partition int) []int {
				if partition < start || partition >= ends[i] {
					return nil
				}
				return []int{partition - start}
			}})
		}
		return nil
	}
	out.compute = func(t *Task, partition int, yield func(T) bool) error {
		i, _ := slices.BinarySearch(ends, partition+1)
		return inputs[i].each(t, partition-ends[i]+inputs[i].vertex.Partitions, yield)
	}
	return out
}

// Coalesce joins partitions, without a shuffle, until there are at most n. It
// joins neighbours, which keeps the order, unless their data lies on different
// hosts: then it joins those that share one.
func Coalesce[T any](d *Dataset[T], n int) *Dataset[T] {
	out := coalesceAs("Coalesce", d, func() [][]int { return groupByHost(d.vertex, n) })
	out.refuse(checkPartitions(n))
	return out
}

// coalesceAs makes a partition of each group of d's that choose returns.
func coalesceAs[T any](op string, d *Dataset[T], choose func() [][]int) *Dataset[T] {
	out := newDataset[T](d.session, op, d.node)
	out.lends = d.lends
	var groups [][]int
	out.plan.do = func(context.Context) (err error) {
		groups, err = decide(out.node, func() ([][]int, error) { return choose(), nil })
		out.vertex.Partitions, out.bytes = len(groups), d.bytes
		out.vertex.Deps = []graph.Dependency{{Parent: d.vertex, Narrow: func(partition int) []int { return groups[partition] }}}
		return err
	}
	out.compute = func(t *Task, partition int, yield func(T) bool) error {
		more := true
		for _, parent := range groups[partition] {
			t.input = ""
			err := d.each(t, parent, func(record T) bool {
				more = yield(record)
				return more
			})
			if err != nil || !more {
				return err
			}
		}
		return nil
	}
	return out
}

// groupByHost cuts a node's partitions into at most n groups of equal size.
func groupByHost(vertex *graph.Node, n int) [][]int {
	order, hosts, load := make([]int, vertex.Partitions), make([][]string, vertex.Partitions), map[string]int{}
	for partition := range order {
		order[partition], hosts[partition] = partition, hostsOf(vertex, partition)
		for _, host := range hosts[partition] {
			load[host]++
		}
	}
	chosen := make([]string, len(order))
	for partition, candidates := range hosts {
		if len(candidates) > 0 {
			chosen[partition] = slices.MaxFunc(candidates, func(a, b string) int { return cmp.Or(cmp.Compare(load[a], load[b]), cmp.Compare(b, a)) })
		}
	}
	if n < len(order) {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chosen[a], chosen[b]) })
	}
	groups := make([][]int, max(1, min(n, len(order))))
	for i := range groups {
		groups[i] = order[i*len(order)/len(groups) : (i+1)*len(order)/len(groups)]
		slices.Sort(groups[i])
	}
	return groups
}

// hostsOf follows narrow dependencies to the hosts of a partition's first input.
func hostsOf(vertex *graph.Node, partition int) []string {
	if vertex.Locate != nil {
		return vertex.Locate(partition).Hosts
	}
	for _, dep := range vertex.Deps {
		if dep.Shuffle != nil {
			continue
		}
		if dep.Narrow == nil {
			return hostsOf(dep.Parent, partition)
		}
		if parents := dep.Narrow(partition); len(parents) > 0 {
			return hostsOf(dep.Parent, parents[0])
		}
	}
	return nil
}

// mostPartitions is far above what any job gains by, and keeps a mistyped count
// from using up the memory.
const mostPartitions = 1_000_000

func checkPartitions(n int) error {
	if n < 1 || n > mostPartitions {
		return fmt.Errorf("%d partitions: there must be between 1 and %d", n, mostPartitions)
	}
	return nil
}
