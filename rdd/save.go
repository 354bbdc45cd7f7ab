package rdd

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/sink"
)

// Files is a dataset together with the way to write it; see [AsText].
type Files struct {
	parts, single *node // with a task for each partition, and with one for all
}

// AsFiles returns d in a format of your own. write creates the files of one
// partition, and names them after [Task.Partition].
func AsFiles[T any](d *Dataset[T], write func(t *Task, records iter.Seq[T], files *sink.Attempt) error) Files {
	writing := func(d *Dataset[T]) *node {
		n := forAction("AsFiles", d.node)
		n.write = func(t *Task, files *sink.Attempt) error {
			return consume(t, n, d, t.partition, func(t *Task, records iter.Seq[T]) error { return write(t, records, files) })
		}
		return n
	}
	return Files{writing(d), writing(Coalesce(d, 1))}
}

// A recordWriter writes the files of one partition, in one of the package's own
// formats. each sets the variable that record points to before it calls visit.
type recordWriter func(t *Task, record any, each func(visit func() bool) error, files *sink.Attempt) error

// ownFiles is [AsFiles] for a dataset of any type.
func ownFiles(op string, d *node, write recordWriter) Files {
	writing := func(partitionsOf func(task int) []int) *node {
		n := forAction(op, d)
		n.write = func(t *Task, files *sink.Attempt) error {
			records := d.dataset.cursor()
			return write(t, records.record, func(visit func() bool) error {
				for _, partition := range partitionsOf(t.partition) {
					t.input = ""
					if more, err := records.walk(t, n, partition, visit); err != nil || !more {
						return err
					}
				}
				return nil
			}, files)
		}
		return n
	}
	all := func(int) []int { return span(0, d.vertex.Partitions) }
	single := writing(all)
	single.plan.do = func(context.Context) error {
		single.vertex.Partitions, single.vertex.Deps = 1, []graph.Dependency{{Parent: d.vertex, Narrow: all}}
		return nil
	}
	return Files{writing(func(task int) []int { return []int{task} }), single}
}

// To returns the output that [Save] writes these files to. The path is local, or
// a URL that starts with hdfs:// or s3://.
func (f Files) To(path string, opts ...sink.Option) Output {
	destination, err := sink.NewOutput(path, opts...)
	return Output{files: f, destination: destination, mistake: errors.Join(f.parts.mistake, err)}
}

// Stage writes the files for a commit that the caller has begun, and publishes
// nothing. Most programs want [Save].
func (f Files) Stage(ctx context.Context, stage sink.Stage) ([]sink.Receipt, error) {
	return run(ctx, f.job(stage))
}

func (f Files) job(stage sink.Stage) job[sink.Receipt] {
	if stage.SingleFile {
		return stageJob(f.single, stage)
	}
	return stageJob(f.parts, stage)
}

func stageJob(n *node, stage sink.Stage) job[sink.Receipt] {
	return job[sink.Receipt]{node: n, request: request{Kind: toStage, Stage: &stage}, work: func(t *Task) (sink.Receipt, error) {
		files, err := stage.Open(t, t.session.stores, t.partition)
		if err != nil {
			return sink.Receipt{}, err
		}
		defer files.Abort()
		if err := n.write(t, files); err != nil {
			return sink.Receipt{}, err
		}
		return files.Finish()
	}}
}

// An Output is files and where they go.
type Output struct {
	files       Files
	destination sink.Output
	job         string
	mistake     error
}

// Once names the job and its parameters, so that under [sink.Append] a rerun
// with the same name and the same input files adds nothing.
func (o Output) Once(job string) Output {
	o.job = job
	return o
}

// AlreadyDone is the counter of the outputs that [Save] left alone because they
// had their result.
const AlreadyDone = "Outputs already done"

// Save writes outputs of one session, and publishes all of them or none. Until
// then nothing that exists is touched, so an output may replace its own input.
// The error matches [sink.ErrExists] or [sink.ErrHeld] where that is the cause.
func Save(ctx context.Context, outputs ...Output) error {
	destinations := make([]sink.Output, len(outputs))
	for i, o := range outputs {
		if o.mistake != nil {
			return o.mistake
		}
		destinations[i] = o.destination
	}
	if len(outputs) == 0 {
		return nil
	}
	s := outputs[0].files.parts.session
	ctx, end, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	commit, err := sink.Begin(ctx, s.stores, destinations...)
	if err == nil {
		defer commit.Abort()
		err = stageAndPublish(ctx, commit, outputs)
	}
	if errors.Is(err, sink.ErrDone) {
		s.addCounters(map[string]int64{AlreadyDone: int64(len(outputs))})
		return nil
	}
	return err
}

func stageAndPublish(ctx context.Context, commit *sink.Commit, outputs []Output) error {
	if err := identify(commit.Context(), commit, outputs); err != nil {
		return err
	}
	var jobs []job[sink.Receipt]
	for i, o := range outputs {
		if commit.Skips(i) {
			o.files.parts.session.addCounters(map[string]int64{AlreadyDone: 1})
		} else {
			jobs = append(jobs, o.files.job(commit.Stage(i)))
		}
	}
	receipts, err := runTogether(commit.Context(), jobs)
	if err != nil {
		return err
	}
	return commit.Publish(ctx, receipts)
}

// identify tells the commit which job this is, if every appended output has a name.
func identify(ctx context.Context, commit *sink.Commit, outputs []Output) error {
	digest, appends := sha256.New(), false
	for _, o := range outputs {
		if o.destination.Mode() != sink.Append {
			continue
		}
		if appends = true; o.job == "" {
			return nil
		}
		if err := o.files.parts.planned(ctx); err != nil {
			return err
		}
		fmt.Fprintf(digest, "%q\n", o.job)
		o.files.parts.listInputs(digest, map[*node]bool{})
	}
	if !appends {
		return nil
	}
	return commit.Identify(ctx, digest.Sum(nil))
}

// listInputs writes the version of each file that a planned node reads, in a way
// that does not depend on how they were split.
func (n *node) listInputs(w io.Writer, seen map[*node]bool) {
	if seen[n] {
		return
	}
	seen[n] = true
	for _, parent := range n.parents {
		parent.listInputs(w, seen)
	}
	partitions, _ := n.decision.([]HadoopPartition)
	if checkpoint, ok := n.decision.(checkpointListing); ok {
		partitions = checkpoint.Parts
	}
	var lines []string
	for _, p := range partitions {
		for _, piece := range p.Pieces {
			if piece.Offset == 0 {
				lines = append(lines, fmt.Sprintf("%q %d %q\n", piece.URL, piece.Size, piece.Version))
			}
		}
	}
	slices.Sort(lines)
	fmt.Fprint(w, strings.Join(lines, ""))
}
