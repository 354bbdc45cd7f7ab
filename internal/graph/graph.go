// Package graph holds the untyped nodes behind datasets: what the scheduler
// needs to know of a dataset, and nothing of its records.
package graph

import "sync/atomic"

// An ID names a node or a shuffle within one process.
type ID int64

var lastID atomic.Int64

// MostShuffles is how many shuffles one node can depend on.
const MostShuffles = 3

// NewID returns an ID greater than all before it.
func NewID() ID { return ID(lastID.Add(1 + MostShuffles)) }

// Shuffle returns the ID of a node's shuffle i.
func (id ID) Shuffle(i int) ID { return id + 1 + ID(i) }

// A Node is one dataset. Its exported fields do not change once the scheduler
// has seen it.
type Node struct {
	ID   ID
	Op   string // the operator, such as "Map"
	Site string // the user's file and line

	Deps       []Dependency
	Partitions int
	InputBytes int64   // of the files that it reads itself
	Sizes      []int64 // if set, the rough bytes of each partition

	// Locate returns where a partition's input lives. If it is nil or returns
	// nothing, the preference is inherited through narrow dependencies.
	Locate func(partition int) Locations
}

// Locations are the hosts and racks on which a partition is cheap to compute.
type Locations struct {
	Hosts, Racks []string
}

// A Dependency is narrow, unless it has a Shuffle.
type Dependency struct {
	Parent *Node

	// Narrow lists the parent's partitions that a partition reads. Nil means
	// the one with the same index.
	Narrow func(partition int) []int

	// Unused says that Narrow lists nothing for any partition.
	Unused bool

	Shuffle *Shuffle
}

// A Shuffle is the exchange between a map stage, which has a task for each
// partition of the dependency's parent, and the node that depends on it.
type Shuffle struct {
	ID ID
	Op string // of the node that depends on it

	// Action is what the executor runs for each map task.
	Action any
}
