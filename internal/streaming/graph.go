package streaming

import (
	"context"
	"fmt"
	"iter"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/process"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/splitread"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/internal/streaming/workspace"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A graph is what the tasks of a plan share within one process.
//
// Its datasets have one record in each partition, which stands for all of a task's
// input: a split, or the reader of a shuffle. So a task can feed its script on one
// goroutine and drain it on another, with no operator in between.
type graph struct {
	*Plan
	input     *splitread.Input
	log       *Log
	workspace *workspace.Workspace
	disk      *shuffle.Disk // for the sorts within a task

	supervisors process.Pool
	mapped      record.Schema
}

// Build returns the plan's part files. release removes what this process has
// fetched and started for its tasks, once they have ended.
func (p *Plan) Build(s *rdd.Session, log *Log) (parts rdd.Files, release func(), err error) {
	read, err := record.SchemaOf(p.KeyClass, p.ValueClass)
	if err != nil {
		return parts, nil, err
	}
	ours := p.Splits
	if p.OnWorkers {
		ours = nil
	}
	lifetime, end := context.WithCancel(context.Background())
	g := &graph{
		Plan: p, input: splitread.New(lifetime, s.Stores(), ours), log: log, mapped: p.Mapper.schema(read),
		workspace: workspace.New(s.Config().TempDir, s.Stores(), p.Scripts.Files),
		disk:      shuffle.NewDisk(s.Config().TempDir),
	}
	release = func() {
		end()
		g.supervisors.Close()
		g.workspace.Close()
	}
	splits := rdd.FromSource(s, splitSource(p.Splits))
	if p.Reducers == 0 {
		return rdd.AsFiles(splits, g.mapToPart), release, nil
	}
	sorted := rdd.Shuffle(rdd.ShuffleSpec[inputsplit.Split, *shuffle.Reader]{
		Name: "streaming", Placement: rdd.Assigned,
		Partitions: p.Reducers + 1, // the last is for the maps' side files
		Write:      g.mapToShuffle,
		Read: func(_ *rdd.Task, r *shuffle.Reader, yield func(*shuffle.Reader) bool) error {
			yield(r)
			return nil
		},
	}, splits)
	return rdd.AsFiles(sorted, g.reduceToPart), release, nil
}

type splitSource []inputsplit.Split

func (s splitSource) Partitions(context.Context) ([]rdd.HadoopPartition, error) {
	partitions := make([]rdd.HadoopPartition, len(s))
	for i, split := range s {
		partitions[i] = rdd.HadoopPartition{Number: i, Split: split}
	}
	return partitions, nil
}

func (splitSource) PreferredLocations(p rdd.HadoopPartition) rdd.Locations {
	return rdd.Locations{Hosts: p.Hosts, Racks: p.Racks}
}

func (splitSource) Compute(t *rdd.Task, p rdd.HadoopPartition, yield func(inputsplit.Split) bool) error {
	var length int64
	for _, piece := range p.Pieces {
		length += piece.Length
	}
	defer meter.From(t).Reading(length)()
	yield(p.Split)
	return nil
}

// withOnly calls do with the one record of a partition.
func withOnly[T any](records iter.Seq[T], do func(T) error) (err error) {
	for only := range records {
		err = do(only)
	}
	return err
}

func (g *graph) mapToPart(t *rdd.Task, splits iter.Seq[inputsplit.Split], files *sink.Attempt) error {
	return g.mapTask(t, splits, func(a *attempt, mapped record.Feed) error { return a.writePart(files, g.mapped, mapped) })
}

// meterKeys shows a report, if there is one, the keys that pass through a feed.
func (g *graph) meterKeys(t *rdd.Task, feed record.Feed) record.Feed {
	m := meter.From(t)
	return func(emit record.Emit) error {
		return feed(func(b *record.Batch) error {
			m.SeeKeys(b.Len(), func(dst []byte, i int) []byte { return g.mapped.Key.AppendString(dst, b.Keys.At(i)) })
			return emit(b)
		})
	}
}

func (g *graph) mapToShuffle(t *rdd.Task, _ int, splits iter.Seq[inputsplit.Split], w *shuffle.Writer) error {
	return g.mapTask(t, splits, func(a *attempt, mapped record.Feed) (err error) {
		mapped = g.meterKeys(t, mapped)
		if g.Combiner.Role == "" {
			err = mapped(g.newSender(w).send)
		} else {
			err = a.combine(mapped, w)
		}
		if err != nil {
			return err
		}
		return a.collectSideFiles(sideFileSender{w, g.Reducers, t.Partition()}.send)
	})
}

// mapTask has deliver take the mapper's records.
func (g *graph) mapTask(t *rdd.Task, splits iter.Seq[inputsplit.Split], deliver func(*attempt, record.Feed) error) error {
	return withOnly(splits, func(split inputsplit.Split) error {
		return g.attempt(t, &split, func(a *attempt) error {
			var read record.Feed = func(emit record.Emit) error {
				return g.input.Read(t, t.Partition(), split.Pieces, func(store source.Store, piece inputsplit.Piece) (bool, error) {
					return true, g.Format.Read(t, store, piece, emit)
				})
			}
			*a.counter(bytesRead) = split.Size()
			mapped := a.through(g.Mapper, g.mapped, read.Counted(a.counter(mapInputRecords)))
			return deliver(a, ofSchema(g.mapped, mapped).Counted(a.counter(mapOutputRecords)))
		})
	})
}

// ofSchema fails on other classes, which a Java mapper passes on from mixed SequenceFiles.
func ofSchema(want record.Schema, in record.Feed) record.Feed {
	return func(emit record.Emit) error {
		return in(func(b *record.Batch) error {
			if b.Schema != want {
				return rdd.Permanent(fmt.Errorf("it holds %s and %s, but the first input holds %s and %s", b.Key.Name, b.Value.Name, want.Key.Name, want.Value.Name))
			}
			return emit(b)
		})
	}
}

// combine sorts the mapper's records within the task, and sends on what the
// combiner makes of each partition that has any.
func (a *attempt) combine(mapped record.Feed, w *shuffle.Writer) error {
	spec := &shuffle.Spec{Partitions: a.Reducers, Buckets: 1, Order: shuffle.ByKey, Assigned: true}
	local := shuffle.NewWriter(a.task, a.disk, spec)
	defer local.Abort()
	if err := mapped(a.newSender(local).send); err != nil {
		return err
	}
	sorted, err := local.Close()
	if err != nil {
		return err
	}
	defer sorted.Free()
	out := a.newSender(w)
	for partition := 0; partition < a.Reducers && err == nil; partition++ {
		r := shuffle.NewReader(a.task, a.disk, spec, partition, []*shuffle.Output{sorted})
		if r.Next() {
			combined := a.through(a.Combiner, a.mapped, a.receive(r).Counted(a.counter(combineInputRecords)))
			err = combined.Counted(a.counter(combineOutputRecords))(out.keepingOrderIn(partition))
		} else {
			err = r.Err()
		}
		r.Close()
	}
	return err
}

func (g *graph) reduceToPart(t *rdd.Task, readers iter.Seq[*shuffle.Reader], files *sink.Attempt) error {
	return withOnly(readers, func(r *shuffle.Reader) error {
		if t.Partition() == g.Reducers {
			return receiveSideFiles(r, files)
		}
		return g.attempt(t, nil, func(a *attempt) error {
			groups, records, results := a.counter(reduceInputGroups), a.counter(reduceInputRecords), a.counter(reduceOutputRecords)
			var reduced record.Feed
			if r.Next() {
				reduced = a.through(g.Reducer, g.mapped, countGroups(g.receive(r), groups).Counted(records))
			} else {
				reduced = a.throughNothing(g.Reducer, r.Err())
			}
			return a.writePart(files, g.Reducer.schema(g.mapped), reduced.Counted(results))
		})
	})
}
