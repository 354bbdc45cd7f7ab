package jobfile

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"sort"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

// write writes one task's rows, which come folder by folder unless t scatters them.
func (t *target) write(task *rdd.Task, batches iter.Seq[*column.Batch], files *sink.Attempt) error {
	if t.scatters {
		return t.scatter(task, batches, func() *partWriter { return t.newPartWriter(task, files) })
	}
	return t.newPartWriter(task, files).writeAll(batches, task.Partition() == 0)
}

func (t *target) newPartWriter(task *rdd.Task, files *sink.Attempt) *partWriter {
	w := &partWriter{target: t, ctx: task, printer: spelling.NewPrinter(t.planner.zone), buffer: bufio.NewWriterSize(nil, 64<<10)}
	w.create = func(folders []string) (io.WriteCloser, error) {
		name := fmt.Sprintf("part-%05d%s", task.Partition(), t.kind.Suffixes[0])
		if t.kind.Typed {
			return files.CreateRaw(name, folders...)
		}
		return files.Create(name, folders...)
	}
	return w
}

// writeOne writes an output that is one file.
func (t *target) writeOne(task *rdd.Task, parcels iter.Seq[parcel], files *sink.Attempt) error {
	return t.newPartWriter(task, files).writeParcels(parcels)
}

// print yields the bytes of the one file that goes to standard output.
func (t *target) print(task *rdd.Task, parcels iter.Seq[parcel], yield func([]byte) bool) error {
	w := &partWriter{target: t, ctx: task, buffer: bufio.NewWriterSize(nil, 64<<10)}
	w.create = func([]string) (io.WriteCloser, error) {
		codec, err := compress.ByName(t.options.Compression)
		if codec == nil || t.kind.Typed {
			return yieldWriter(yield), err
		}
		return codec.NewWriter(yieldWriter(yield)), nil
	}
	return w.writeParcels(parcels)
}

type yieldWriter func([]byte) bool

func (yield yieldWriter) Write(data []byte) (int, error) {
	if !yield(data) {
		return 0, context.Canceled
	}
	return len(data), nil
}

func (yieldWriter) Close() error { return nil }

// A partWriter writes rows to one file after the other.
type partWriter struct {
	*target
	ctx     context.Context
	create  func(folders []string) (io.WriteCloser, error)
	printer *spelling.Printer

	file    io.WriteCloser // nil between files
	buffer  *bufio.Writer
	encoder tabular.Writer
	written int64
	folders *column.Batch // the open file's values, as one row

	selection column.BatchSelection
	numbers   []uint32
}

// Write counts what the encoder passes on.
func (w *partWriter) Write(data []byte) (int, error) {
	w.written += int64(len(data))
	return w.buffer.Write(data)
}

func (w *partWriter) writeAll(batches iter.Seq[*column.Batch], evenIfEmpty bool) error {
	empty := true
	for b := range batches {
		for start, end := 0, 0; start < b.Len; start, empty = end, false {
			end = w.endOfRun(b, start)
			if err := w.writeRun(b, start, end); err != nil {
				return err
			}
		}
	}
	if empty && evenIfEmpty && len(w.columns) == len(w.schema) {
		if err := w.open(nil); err != nil {
			return err
		}
	}
	return w.close()
}

// sizeCheckRows is how many rows are written between looks at a file's size.
const sizeCheckRows = 256

// endOfRun returns where the rows that go with row start end.
func (w *partWriter) endOfRun(b *column.Batch, start int) int {
	keys, last := b.Columns[len(w.schema):], b.Len
	if w.fileSize > 0 && w.fileSize < 16<<20 {
		last = min(last, start+sizeCheckRows)
	}
	if len(keys) == 0 {
		return last
	}
	// A folder's rows come together.
	return start + sort.Search(last-start, func(i int) bool { return !sameRow(keys, start, keys, start+i) })
}

func sameRow(a []*column.Vector, i int, b []*column.Vector, j int) bool {
	for c := range a {
		if a[c].IsNull(i) != b[c].IsNull(j) || !a[c].IsNull(i) && column.Compare(a[c], i, b[c], j) != 0 {
			return false
		}
	}
	return true
}

func (w *partWriter) writeRun(b *column.Batch, start, end int) error {
	keys := b.Columns[len(w.schema):]
	if w.file == nil || !sameRow(keys, start, w.folders.Columns, 0) || w.fileSize > 0 && w.written+w.encoder.Buffered() >= w.fileSize {
		if err := w.close(); err != nil {
			return err
		}
		if err := w.open(w.enter(keys, start)); err != nil {
			return err
		}
	}
	run := &column.Batch{Len: b.Len, Columns: b.Columns[:len(w.schema)]}
	if end-start < b.Len {
		for len(w.numbers) < end {
			w.numbers = append(w.numbers, uint32(len(w.numbers)))
		}
		run = w.selection.Of(run, w.numbers[start:end])
	}
	return w.encoder.Write(run)
}

// enter notes the folders of a row, and returns their values as text.
func (w *partWriter) enter(keys []*column.Vector, row int) []string {
	w.folders = new(column.Batch)
	values := make([]string, len(keys))
	for i, key := range keys {
		w.folders.Columns = append(w.folders.Columns, column.NewVector(key.Type))
		if w.folders.Columns[i].AppendFrom(key, row); !key.IsNull(row) {
			values[i] = string(w.printer.Append(nil, key, row))
		}
	}
	return values
}

func (w *partWriter) open(folders []string) (err error) {
	if w.file, err = w.create(folders); err != nil {
		return err
	}
	w.buffer.Reset(w.file)
	w.written = 0
	w.encoder, err = w.format.NewWriter(w.ctx, w, w.schema)
	return err
}

func (w *partWriter) close() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	if err := w.encoder.Close(); err != nil {
		return err
	}
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	return file.Close()
}
