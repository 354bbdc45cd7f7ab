package jobfile

import (
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
)

// Partitioned output is usually shuffled, so that a task writes one folder after
// the other. But if the folders are few, each task can keep a file open in all of
// them, and the rows need not be held. A large job tries that first. A task that
// meets too many folders stops, mostly at its first batch, and the job is computed
// again with the shuffle.

const (
	mostOpenFolders = 16
	openFileBytes   = 192 << 20 // the most that a row group and an upload take
)

// leastScattered is the size below which a file for each task and folder would be
// too small. Tests lower it.
var leastScattered int64 = 64 << 20

// A crowdedNote says that a task met more folders than it can keep open.
type crowdedNote struct{ Folders int }

// mayScatter reports whether the rows of r should go to their folders unshuffled.
func (t *target) mayScatter(r *relation) bool {
	return !t.planner.ManyFolders && len(t.planner.outputs) == 1 && t.fileSize == 0 && r.bytes >= leastScattered && r.onlyStreams()
}

// onlyStreams reports whether r is cheap to start again, as rows that pass from one
// scan through steps that each see one row at a time are.
func (r *relation) onlyStreams() bool {
	return r.narrow != nil && (len(r.inputs) == 0 || len(r.inputs) == 1 && r.inputs[0].onlyStreams())
}

// scatter writes one task's rows, with a writer for each folder.
func (t *target) scatter(task *rdd.Task, batches iter.Seq[*column.Batch], newWriter func() *partWriter) error {
	most := int(min(max(memory.From(task).Share()/openFileBytes, 1), mostOpenFolders))
	splitter := table.NewSplitter(slices.Concat(t.schema, t.byFields), upTo(len(t.columns))[len(t.schema):], most)
	var writers []*partWriter
	var selection column.BatchSelection
	for b := range batches {
		folders, fit := splitter.Split(b)
		if !fit {
			report(task, t.planner.Round, crowdedNote{most})
			break
		}
		for folder, rows := range folders {
			if folder == len(writers) {
				writers = append(writers, newWriter())
			}
			if len(rows) == 0 {
				continue
			}
			if err := writers[folder].writeRun(selection.Of(b, rows), 0, len(rows)); err != nil {
				return err
			}
		}
	}
	for _, w := range writers {
		if err := w.close(); err != nil {
			return err
		}
	}
	return nil
}
