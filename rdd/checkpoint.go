package rdd

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/sink"
)

// Checkpoint writes d to the folder dir, on any store, and returns a dataset that
// reads it from there: with the same partitions and partitioner, but no lineage.
//
// It replaces the folder as [sink.Replace] does, so d may come from an earlier
// checkpoint in it, and a loop needs only one. Whatever still reads that earlier
// one then fails. The folder stays until you delete it.
func Checkpoint[T any](ctx context.Context, d *Dataset[T], dir string) (*Dataset[T], error) {
	s := d.session
	files, err := checkpointWriter().call(s, &nodeHandle{d.node})
	if err == nil {
		err = Save(ctx, files.To(dir, sink.Replace))
	}
	if err != nil {
		return nil, err
	}
	place := checkpointPlace{Dir: dir, Layout: new(nodeHandle)}
	unstored := d.layout != nil && d.layout.kind != byHash
	if unstored && s.cluster != nil {
		place.Layout.node = d.layoutOrigin()
	}
	out, err := checkpointReader(d).call(s, place)
	if err != nil {
		return nil, err
	}
	// Listing it now ties the dataset to these very files.
	if err := out.node.planned(ctx); err != nil {
		return nil, err
	}
	if unstored {
		out.node.layout = d.layout
	}
	return out.node.dataset.(*Dataset[T]), nil
}

// OpenCheckpoint returns the records that [Checkpoint] wrote to dir, in this run
// or an earlier one. Of partitioners, it brings back only a [HashPartitioner].
func OpenCheckpoint[T any](s *Session, dir string) *Dataset[T] {
	out, err := checkpointReader((*Dataset[T])(nil)).call(s, checkpointPlace{Dir: dir, Layout: new(nodeHandle)})
	out.node.refuse(err)
	return out.node.dataset.(*Dataset[T])
}

// layoutOrigin returns the earliest node that is partitioned as n is.
func (n *node) layoutOrigin() *node {
	nodes := lineage([]*node{n}, nil)
	return nodes[slices.IndexFunc(nodes, func(other *node) bool { return n.layout.equal(other.layout) })]
}

func checkpointWriter() *builder[*nodeHandle, Files] {
	return ownBuilder("Checkpoint", func(_ *Session, h *nodeHandle) Files {
		d := h.node
		files := ownFiles("Checkpoint", d, func(t *Task, record any, each func(func() bool) error, files *sink.Attempt) error {
			file, err := files.CreateRaw(checkpointName(t.partition))
			if err != nil {
				return err
			}
			value, _ := codec.ValueAt(record) // checked below
			return writeCheckpoint(file, checkpointHeader{
				Type: value.Signature(), Partition: t.partition, Partitions: d.vertex.Partitions,
				Hashed: d.layout != nil && d.layout.kind == byHash,
			}, value, each)
		})
		_, err := codec.ValueAt(d.dataset.cursor().record)
		files.parts.refuse(err)
		return files
	})
}

func checkpointName(partition int) string { return fmt.Sprintf("part-%06d.checkpoint", partition) }

type checkpointPlace struct {
	Dir string

	// A partitioner that files cannot hold reaches workers through a node that has it.
	Layout *nodeHandle
}

// A checkpointListing is the decision of a checkpoint's node.
type checkpointListing struct {
	Parts  []HadoopPartition
	Hashed bool
}

// checkpointReader returns the builder of checkpoints that have the type of like.
func checkpointReader(like anyDataset) *builder[checkpointPlace, *nodeHandle] {
	b := ownBuilder("OpenCheckpoint", func(s *Session, place checkpointPlace) *nodeHandle {
		sample, err := codec.ValueAt(like.cursor().record)
		out := newNode(s, "Checkpoint")
		out.details, out.layoutFrom = place.Dir, place.Layout.node
		out.refuse(err)
		var listing checkpointListing
		out.plan.do = func(ctx context.Context) (err error) {
			listing, err = decide(out, func() (checkpointListing, error) { return s.listCheckpoint(ctx, place.Dir, sample.Signature()) })
			if err != nil {
				return out.blame(err)
			}
			return listing.describe(ctx, out)
		}
		like.readBy(out, func(t *Task, partition int, record any, visit func() bool) error {
			value, _ := codec.ValueAt(record) // checked above
			file := listing.Parts[partition].Pieces[0].File
			want := checkpointHeader{value.Signature(), partition, len(listing.Parts), listing.Hashed}
			t.input = file.URL
			return s.openCheckpointFile(t, file, func(r *checkpointFile) error {
				if r.header != want {
					return Permanent(fmt.Errorf("it is not part %d of this checkpoint", partition))
				}
				return readCheckpoint(r, value, &t.arena, func() bool { return visit() && t.alive() })
			})
		})
		return &nodeHandle{out}
	})
	b.Of = fmt.Sprintf("%T", like)
	return b
}

// describe plans the node of a checkpoint.
func (l checkpointListing) describe(ctx context.Context, n *node) error {
	if l.Hashed {
		n.layout = &partitioning{Partitioner: HashPartitioner(len(l.Parts))}
	}
	if n.layoutFrom != nil {
		if err := n.layoutFrom.ready(ctx); err != nil {
			return err
		}
		n.layout = n.layoutFrom.layout
	}
	n.vertex.Locate = func(i int) graph.Locations { return graph.Locations{Hosts: l.Parts[i].Hosts, Racks: l.Parts[i].Racks} }
	err := describe(n, l.Parts, nil)
	n.bytes *= 2 // the files are compressed
	return err
}

func (s *Session) listCheckpoint(ctx context.Context, dir, signature string) (l checkpointListing, err error) {
	store, folder, err := s.stores.Resolve(ctx, dir)
	if err != nil {
		return l, err
	}
	children, err := sink.ListFolder(ctx, store, folder)
	if err != nil {
		return l, err
	}
	complete, foreign := false, false
	for _, child := range children {
		switch name := path.Base(child.Path); {
		case name == checkpointName(len(l.Parts)):
			whole := inputsplit.Plan([]inputsplit.File{{URL: store.URL(child.Path), File: child}}, inputsplit.PlanOptions{WholeFiles: true})
			if foreign = foreign || len(whole) != 1; !foreign {
				l.Parts = append(l.Parts, HadoopPartition{len(l.Parts), whole[0]})
			}
		case name == "_SUCCESS":
			complete = true
		case name[0] != '_' && name[0] != '.':
			foreign = true
		}
	}
	if !complete || foreign {
		return l, fmt.Errorf("%s is not a whole checkpoint", dir)
	}
	if len(l.Parts) == 0 {
		return l, nil
	}
	err = s.openCheckpointFile(ctx, l.Parts[0].Pieces[0].File, func(r *checkpointFile) error {
		l.Hashed = r.header.Hashed
		return r.header.check(signature, len(l.Parts))
	})
	return l, err
}

// openCheckpointFile has use read a file, and names the file in any error.
func (s *Session) openCheckpointFile(ctx context.Context, file inputsplit.File, use func(*checkpointFile) error) error {
	store, _, err := s.stores.Resolve(ctx, file.URL)
	if err != nil {
		return err
	}
	stored, err := store.Open(ctx, file.File, 0, file.Size)
	if err != nil {
		return fmt.Errorf("the checkpoint cannot be read, perhaps because a later one has replaced it: %w", err)
	}
	defer stored.Close()
	r, err := openCheckpoint(stored)
	if err == nil {
		err = use(r)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", file.URL, err)
	}
	return cmp.Or(context.Cause(ctx), err)
}
