package rdd

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/shuffle"
)

// An exchange is the shuffle behind a wide operator.
type exchange struct {
	node   *node
	inputs []input

	// What the operator asks for. A partitioner with no count, or none at all,
	// leaves the choice to the exchange.
	wanted     Partitioner
	custom     *Partitioner // the user's own, whose identity counts
	mayAdopt   bool         // whether an input's partitioning will do
	keepsKeys  bool         // whether the result is partitioned by its keys
	sortsAlike bool         // whether it orders by key, whatever the partitioner
	sequence   bool         // whether it only stores its input
	readOnce   bool         // whether a partition that a task has finished is not read again
	foreign    bool         // whether the user's code reads it, which must get whole partitions
	group      func(key []byte) []byte
	cuts       [][]byte // between the ranges, if they are not left to the sample

	bytes  int64 // a rough size of all inputs
	layout *partitioning
	spec   *shuffle.Spec
}

// An input is one parent of an exchange.
type input struct {
	parent *node
	write  func(t *Task, partition int, w *shuffle.Writer) error
	local  bool // whether it is partitioned already, and so not shuffled

	combines bool    // whether write folds equal keys, and follows partitionsOf
	groups   [][]int // the partitions of each map task, if they were joined
}

// newWide returns the dataset that read makes of each partition of an exchange.
func newWide[U any](op string, x *exchange, read func(t *Task, r *shuffle.Reader, yield func(U) bool) error) *Dataset[U] {
	parents := make([]*node, len(x.inputs))
	for i, in := range x.inputs {
		parents[i] = in.parent
	}
	out := newDataset[U](parents[0].session, op, parents...)
	x.node, out.exchange = out.node, x
	out.plan.do, out.prepare.do = x.plan, x.sample
	out.compute = func(t *Task, partition int, yield func(U) bool) error {
		sampling := t.sampling
		return x.read(t, partition, func(r *shuffle.Reader, _ []*shuffle.Output) error {
			// An only partition may stand for a whole table, as a broadcast join's does.
			if sampling != nil && !x.foreign && x.spec.Partitions > 1 {
				sampling.scale = max(sampling.scale, r.Shorten())
			}
			return read(t.at(partition), r, yield)
		})
	}
	return out
}

func (x *exchange) plan(context.Context) error {
	n := x.node
	for _, in := range x.inputs {
		x.bytes += in.parent.bytes
		n.bytes = max(n.bytes, in.parent.bytes) // a sum would swell with each round of a loop
	}
	x.layout = x.chooseLayout()
	if x.keepsKeys {
		n.layout = x.layout
	}
	n.vertex.Partitions = x.layout.partitions
	x.spec = x.chooseSpec()

	var notes []string
	for i := range x.inputs {
		in, dep := &x.inputs[i], graph.Dependency{Parent: x.inputs[i].parent.vertex}
		if in.local = (x.mayAdopt || x.keepsKeys) && x.layout.equal(in.parent.layout); in.local {
			notes = append(notes, "shuffle skipped")
		} else {
			// Lanes gain by long tasks too, as each leaves some memory unused in each run.
			dep.Parent = in.lengthen(in.combines || x.readOnce)
			if x.readOnce {
				x.spec.Lanes = max(x.spec.Lanes, shuffle.Lanes(in.parent.bytes/int64(max(dep.Parent.Partitions, 1))))
			}
			dep.Shuffle = &graph.Shuffle{ID: n.vertex.ID.Shuffle(i), Op: n.vertex.Op, Action: x.mapJob(in).forInput(toMap, x, i)}
			runtime.AddCleanup(dep.Shuffle, n.session.scheduler.Forget, dep.Shuffle.ID)
		}
		n.vertex.Deps = append(n.vertex.Deps, dep)
	}
	n.details = strings.Join(notes, ", ")
	return nil
}

const (
	// bytesPerPartition is the least that is worth a partition of its own.
	bytesPerPartition = 4 << 20

	// Where memory is freed as tasks finish, only the first ones' output needs fresh pages.
	bytesPerFreedPartition = 32 << 20

	// On a cluster each partition costs a request to every map output. With at most
	// so many, requests grow no faster than the input, and a block's are of 128 KB.
	bytesPerDistantPartition = 32 << 20
	mostDistantPartitions    = 1024
)

// defaultPartitions returns how many partitions there are unless the operator says.
func (x *exchange) defaultPartitions() int {
	s, widest := x.node.session, 1
	for _, in := range x.inputs {
		widest = max(widest, in.parent.vertex.Partitions)
	}
	if s.config.Runner == YARN {
		return min(max(widest, int(x.bytes/bytesPerDistantPartition)), s.parallelism(), mostDistantPartitions)
	}
	if x.readOnce && s.config.Workers == 0 {
		widest = max(widest, min(int(x.bytes/bytesPerFreedPartition), 16*s.parallelism()))
	}
	return max(widest, min(int(x.bytes/bytesPerPartition), 2*s.parallelism()))
}

func (x *exchange) chooseLayout() *partitioning {
	if x.custom != nil {
		return &partitioning{Partitioner: x.custom}
	}
	partitions := x.defaultPartitions()
	if x.mayAdopt && x.wanted.partitions == 0 {
		if adopted := x.adopt(min(partitions, x.node.session.parallelism())); adopted != nil {
			return adopted
		}
	}
	chosen := &Partitioner{kind: cmp.Or(x.wanted.kind, byHash), partitions: cmp.Or(x.wanted.partitions, partitions)}
	return &partitioning{Partitioner: chosen, buckets: shuffle.Buckets(chosen.partitions, x.bytes)}
}

// adopt returns the partitioning of an input, if one is worth keeping. Counts
// follow from the cores, so they may decide only between partitionings by hash,
// which all give one order.
func (x *exchange) adopt(enough int) (widest *partitioning) {
	for _, in := range slices.Backward(x.inputs) {
		switch layout := in.parent.layout; {
		case layout == nil:
		case layout.kind != byHash:
			return layout
		case widest == nil || layout.partitions > widest.partitions:
			widest = layout
		}
	}
	// Sparing a small input its shuffle is not worth leaving cores idle on a large one.
	differs := func(in input) bool { return !widest.equal(in.parent.layout) }
	if widest != nil && widest.partitions < enough && slices.ContainsFunc(x.inputs, differs) {
		return nil
	}
	return widest
}

func (x *exchange) chooseSpec() *shuffle.Spec {
	if x.sequence {
		return shuffle.Sequence
	}
	spec := &shuffle.Spec{Partitions: x.layout.partitions, Group: x.group, Assigned: x.layout.kind == byCustom}
	spec.TaskBytes = x.bytes / int64(x.node.session.parallelism())
	switch {
	case x.layout.kind == byRange:
		spec.Order, spec.Buckets = shuffle.ByKey, x.layout.buckets
	case x.sortsAlike:
		spec.Order, spec.Buckets = shuffle.ByKey, 1
	default:
		spec.Order, spec.Buckets = shuffle.ByHash, shuffle.Buckets(spec.Partitions, x.bytes)
	}
	return spec
}

// mapJob returns the work of the map tasks of an input.
func (x *exchange) mapJob(in *input) job[*shuffle.Output] {
	return job[*shuffle.Output]{node: in.parent, work: func(t *Task) (*shuffle.Output, error) { return x.write(t, in, t.partition) }}
}

func (x *exchange) write(t *Task, in *input, partition int) (*shuffle.Output, error) {
	w := shuffle.NewWriter(t, t.attempt.Disk(), x.spec)
	defer w.Abort()
	if in.local {
		w.Confine(partition)
	}
	if err := in.writeAll(t, partition, w); err != nil {
		return nil, err
	}
	t.operator = x.node
	output, err := w.Close()
	if err == nil && !in.local {
		meter.From(t).Add(meter.Traffic{ShuffleWritten: output.Bytes()})
	}
	return output, err
}

// read has use read one partition. An input that is not shuffled is computed
// here, and only sorted.
func (x *exchange) read(t *Task, partition int, use func(*shuffle.Reader, []*shuffle.Output) error) error {
	defer t.readWhole()()
	var outputs []*shuffle.Output
	ends := make([]int, len(x.inputs))
	for i := range x.inputs {
		if in := &x.inputs[i]; in.local {
			output, err := x.write(t, in, partition)
			if err != nil {
				return err
			}
			defer output.Free()
			outputs = append(outputs, output)
		} else {
			shuffled, err := t.attempt.MapOutputs(x.node.vertex.ID.Shuffle(i), x.spec.Partitions)
			if err != nil {
				return err
			}
			outputs = append(outputs, shuffled...)
		}
		ends[i] = len(outputs)
	}

	if x.readOnce && !t.rehearsal {
		t.onSuccess = append(t.onSuccess, func() {
			for _, output := range outputs {
				output.Finish(partition)
			}
		})
	}
	r := shuffle.NewReader(t, t.attempt.Disk(), x.spec, partition%x.spec.Partitions, outputs)
	defer r.Close()
	t.operator, t.input = x.node, ""
	err := use(r, outputs)
	if lost, ok := errors.AsType[*shuffle.LostError](r.Err()); ok {
		if i, _ := slices.BinarySearch(ends, lost.Output+1); !x.inputs[i].local {
			maps := x.node.vertex.Deps[i].Parent.Partitions
			return scheduler.FetchError{Shuffle: x.node.vertex.ID.Shuffle(i), Map: lost.Output - ends[i] + maps, Err: lost.Err}
		}
	}
	return cmp.Or(r.Err(), err, context.Cause(t))
}
