package scheduler

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A WorkerID names a worker.
type WorkerID string

// A Worker is a process that runs up to Slots tasks at a time.
type Worker struct {
	ID         WorkerID
	Host, Rack string
	Slots      int
	Executor   Executor
}

// An Executor runs a worker's tasks. Its methods must not block, and must take
// effect in the order in which they are called.
type Executor interface {
	// Launch starts an attempt and calls done exactly once, from any goroutine,
	// when it has ended. The context carries the values of a job that needs the
	// task, and is cancelled to stop the attempt.
	Launch(ctx context.Context, t Task, done func(Outcome))

	// Discard frees a map output. It is called once for each output that is no
	// longer wanted, lost ones too, when no running task has it as an input.
	Discard(shuffle graph.ID, o MapOutput)

	// Uncache drops the cached partitions of a node.
	Uncache(node graph.ID)
}

// A Task is one attempt at one partition of a stage.
type Task struct {
	ID      int64          // unique to the attempt
	Node    *graph.Node    // the node to compute
	Shuffle *graph.Shuffle // what a map task writes; nil in a result task
	Action  any            // the job's, in a result task

	Partition int
	Attempt   int // counts from 0
	Locality  Level

	// Inputs holds the outputs, in map order, of the shuffles that the stage
	// reads. One that a cache made needless may be absent. Tasks share it and
	// must not change it.
	Inputs map[graph.ID][]MapOutput
}

// A MapOutput is what one map task wrote.
type MapOutput struct {
	Handle any // the executor's own

	// Digest sums up the records. Zero means that none was taken, and differs
	// from every digest, also from zero.
	Digest uint64

	// Sizes, if set, are its bytes in each partition.
	Sizes []int64

	// Durable outputs survive their worker.
	Durable bool
}

// Counters are named sums.
type Counters map[string]int64

// An Outcome is how an attempt ended.
type Outcome struct {
	Err      error
	Output   MapOutput // of a map task
	Value    any       // of a result task
	Counters Counters

	// Cached and Evicted are the changes to the worker's cache, also when the
	// attempt failed. A partition that is in both counts as evicted.
	Cached, Evicted []CachedPartition

	// CacheCounters are those of the work that went into Cached, which is not in
	// Counters. They count even if the attempt does not: the next finds the cache.
	CacheCounters map[CachedPartition]Counters
}

// A CachedPartition names an entry in a worker's cache.
type CachedPartition struct {
	Node      graph.ID
	Partition int
}

// A FetchError says that a map output is lost or corrupt. With Map -1 it says
// that the task needs a shuffle that is absent from its inputs.
type FetchError struct {
	Shuffle graph.ID
	Map     int
	Err     error
}

// Error has a value receiver, so that both a FetchError and a pointer to one are errors.
func (e FetchError) Error() string {
	text := fmt.Sprintf("output %d of shuffle %d is lost", e.Map, e.Shuffle)
	if e.Map < 0 {
		text = fmt.Sprintf("shuffle %d is not available", e.Shuffle)
	}
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

func (e FetchError) Unwrap() error { return e.Err }

// A Level says how near to its data a task runs.
type Level int

// The levels, from best to worst.
const (
	ProcessLocal Level = iota // on a worker that has it cached
	NodeLocal                 // on a host that stores its input
	NoPref                    // it has no preference
	RackLocal                 // in a rack that stores its input
	Any                       // elsewhere
)

func (l Level) String() string {
	return [...]string{"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"}[l]
}
