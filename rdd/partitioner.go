package rdd

import (
	"fmt"
	"reflect"

	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Partitioner says which partition holds a key. When the input of a wide
// operator is already partitioned as the operator needs, it is not shuffled.
type Partitioner struct {
	kind       partitionerKind
	partitions int
	keyType    reflect.Type      // if it is custom
	assign     func(key any) int // of a pointer to such a key
}

type partitionerKind string

const (
	byHash   partitionerKind = "hash"
	byRange  partitionerKind = "range"
	byCustom partitionerKind = "custom"
)

// HashPartitioner spreads keys over n partitions by their hash. Any two with the
// same n are equal.
func HashPartitioner(n int) *Partitioner { return &Partitioner{kind: byHash, partitions: n} }

// RangePartitioner cuts the keys into n rising ranges of about equal size, which
// it finds by sampling the dataset that it is applied to.
func RangePartitioner(n int) *Partitioner { return &Partitioner{kind: byRange, partitions: n} }

// CustomPartitioner puts each key in the partition that assign returns, from 0
// to n-1. It is equal only to itself.
func CustomPartitioner[K any](n int, assign func(K) int) *Partitioner {
	return &Partitioner{kind: byCustom, partitions: n, keyType: reflect.TypeFor[K](), assign: func(key any) int { return assign(*key.(*K)) }}
}

// suits reports why the partitioner cannot serve what key points to, if it cannot.
func (p *Partitioner) suits(key any) error {
	if t := reflect.TypeOf(key).Elem(); p.kind == byCustom && t != p.keyType {
		return fmt.Errorf("the partitioner's function is a func(%v) int, but the keys are of type %v", p.keyType, t)
	}
	return checkPartitions(p.partitions)
}

// A partitioning is a partitioner as applied to one dataset. Datasets that share
// a range partitioning share the pointer.
type partitioning struct {
	*Partitioner
	buckets int                   // in each partition, if by range
	ranges  *sortpartition.Ranges // once the dataset is prepared
}

func (p *partitioning) equal(other *partitioning) bool {
	switch {
	case p == nil || other == nil || p.kind != other.kind:
		return false
	case p.kind == byHash:
		return p.partitions == other.partitions
	case p.kind == byCustom:
		return p.Partitioner == other.Partitioner
	}
	return p == other
}

func (p *partitioning) String() string { return fmt.Sprintf("%s(%d)", p.kind, p.partitions) }
