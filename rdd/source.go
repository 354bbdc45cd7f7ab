package rdd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A Partition is one part of a [Source]. It is plain data. It may also tell its
// rough size in bytes, which shapes later shuffles, by a method Size() int64.
type Partition interface {
	// Index is the partition's place in its dataset, from 0.
	Index() int
}

// A Source is a dataset of your own. It lists its partitions and computes one. To
// say what it reads, how its keys are placed and where a partition is best computed,
// it may also have these methods:
//
//	Dependencies() []Dependency
//	Partitioner() *Partitioner // a custom one, by which its pairs are placed
//	PreferredLocations(p P) Locations
//
// If it is an [io.Closer] and Partitions succeeds, it is closed as the session ends.
type Source[P Partition, T any] interface {
	// Partitions is called once, when an action first needs them.
	Partitions(ctx context.Context) ([]P, error)

	// Compute pushes a partition's records to yield, until it returns false.
	Compute(t *Task, p P, yield func(T) bool) error
}

// Locations are the hosts and racks on which a partition is cheap to compute.
type Locations struct {
	Hosts, Racks []string
}

// A Dependency names a dataset that a [Source] reads with [Compute].
type Dependency struct {
	parent     *node
	partitions func(partition int) []int
}

// DependOn says which partitions of parent each partition of a source reads. If
// partitions is nil, each reads the one with its own index.
func DependOn[T any](parent *Dataset[T], partitions func(partition int) []int) Dependency {
	return Dependency{parent.node, partitions}
}

// Compute pushes the records of one partition of d to yield, until it returns
// false. It is for a [Source] that depends on that partition.
func Compute[T any](t *Task, d *Dataset[T], partition int, yield func(T) bool) error {
	caller := t.operator
	if caller == nil || !slices.Contains(caller.parents, d.node) || partition < 0 || partition >= d.vertex.Partitions {
		return Permanent(fmt.Errorf("partition %d of %s at %s is not among the source's dependencies", partition, d.vertex.Op, d.vertex.Site))
	}
	defer func() { t.operator = caller }()
	return d.each(t, partition, func(record T) bool {
		t.operator = caller
		return yield(record)
	})
}

// unknownBytes is the size assumed of input that does not tell it.
const unknownBytes = 32 << 20

// FromSource returns the dataset that src describes.
func FromSource[P Partition, T any](s *Session, src Source[P, T]) *Dataset[T] {
	var deps []Dependency
	if dependent, ok := src.(interface{ Dependencies() []Dependency }); ok {
		deps = dependent.Dependencies()
	}
	parents := make([]*node, len(deps))
	for i, dep := range deps {
		parents[i] = dep.parent
	}
	out := newDataset[T](s, "FromSource", parents...)
	if partitioned, ok := src.(interface{ Partitioner() *Partitioner }); ok && partitioned.Partitioner() != nil {
		out.layout = &partitioning{Partitioner: partitioned.Partitioner()}
		out.refuse(checkClaim(out.layout.Partitioner, new(T)))
	}

	var partitions []P
	out.plan.do = func(ctx context.Context) (err error) {
		if partitions, err = decide(out.node, func() ([]P, error) { return partitionsOf(ctx, s, src) }); err != nil {
			if out.builtIn {
				return err
			}
			return out.blame(err)
		}
		if err := describe(out.node, partitions, deps); err != nil {
			return out.blame(err)
		}
		if located, ok := src.(interface{ PreferredLocations(P) Locations }); ok {
			locations := make([]graph.Locations, len(partitions))
			for i, p := range partitions {
				locations[i] = graph.Locations(located.PreferredLocations(p))
			}
			out.vertex.Locate = func(partition int) graph.Locations { return locations[partition] }
		}
		return nil
	}
	out.compute = func(t *Task, partition int, yield func(T) bool) error {
		if len(deps) > 0 && !out.builtIn {
			defer t.readWhole()()
		}
		return produce(t, out.node, yield, func(yield func(T) bool, more *bool) error {
			if t.operator = out.node; out.layout != nil {
				yield = confine(out.layout.Partitioner, partition, yield)
			}
			view := t.at(partition)
			view.wantsMore = more
			if err := src.Compute(view, partitions[partition], yield); err != nil {
				return t.blameOwn(out.node, err)
			}
			return nil
		})
	}
	return out
}

func partitionsOf[P Partition, T any](ctx context.Context, s *Session, src Source[P, T]) ([]P, error) {
	partitions, err := src.Partitions(ctx)
	if held, ok := src.(io.Closer); ok && err == nil {
		context.AfterFunc(s.lifetime, func() { held.Close() })
	}
	return partitions, err
}

// checkClaim reports why a source of such records cannot have the partitioner p, if so.
func checkClaim(p *Partitioner, record any) error {
	key, _, ok := splitPair(record)
	if !ok || p.kind != byCustom {
		return errors.New("only a source of pairs can have a partitioner, and only a custom one")
	}
	return p.suits(key)
}

// confine wraps yield to check that each pair belongs in the partition. A false
// claim would otherwise split a key's values, and give a wrong result.
func confine[T any](p *Partitioner, partition int, yield func(T) bool) func(T) bool {
	held := new(T)
	key, _, _ := splitPair(held)
	return func(pair T) bool {
		*held = pair
		if home := p.assign(key); home != partition {
			panic(Permanent(fmt.Errorf("it gave the key %v, which its partitioner puts in partition %d", reflect.ValueOf(key).Elem(), home)))
		}
		return yield(pair)
	}
}

// describe checks a source's partitions and dependencies, and tells its vertex.
func describe[P Partition](n *node, partitions []P, deps []Dependency) error {
	if n.layout != nil && n.layout.partitions != len(partitions) {
		return fmt.Errorf("it has %d partitions, but its partitioner has %d", len(partitions), n.layout.partitions)
	}
	n.vertex.Partitions, n.vertex.Deps, n.vertex.InputBytes, n.vertex.Sizes, n.bytes = len(partitions), nil, 0, nil, 0
	for i, p := range partitions {
		if p.Index() != i {
			return fmt.Errorf("the partition in place %d has the index %d", i, p.Index())
		}
		if files, ok := any(p).(HadoopPartition); ok {
			n.bytes, n.vertex.Sizes = n.bytes+files.plainBytes(), append(n.vertex.Sizes, files.plainBytes())
			for _, piece := range files.Pieces {
				n.vertex.InputBytes += piece.Length
			}
		} else if sized, ok := any(p).(interface{ Size() int64 }); ok {
			n.bytes += sized.Size()
		} else {
			n.bytes = unknownBytes
		}
	}
	for _, dep := range deps {
		reads := make([][]int, len(partitions))
		for i := range reads {
			if reads[i] = []int{i}; dep.partitions != nil {
				reads[i] = dep.partitions(i)
			}
			if slices.ContainsFunc(reads[i], func(p int) bool { return p < 0 || p >= dep.parent.vertex.Partitions }) {
				return fmt.Errorf("partition %d depends on %v of %s, which has %d", i, reads[i], dep.parent.vertex.Op, dep.parent.vertex.Partitions)
			}
		}
		n.vertex.Deps = append(n.vertex.Deps, graph.Dependency{
			Parent: dep.parent.vertex, Narrow: func(partition int) []int { return reads[partition] },
			Unused: !slices.ContainsFunc(reads, func(read []int) bool { return len(read) > 0 }),
		})
		n.bytes = max(n.bytes, dep.parent.bytes)
	}
	return nil
}
