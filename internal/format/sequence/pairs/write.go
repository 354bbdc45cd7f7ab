package pairs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

type writer struct {
	*sequence.Writer
	encoder *jsonvalue.Encoder
	schema  column.Schema
	sides   []int
	classes []*writable // nil for a column that is written as Text
	record  [2][]byte
	text    []byte
}

// NewWriter implements tabular.Format. A missing key or value is a NullWritable,
// and a type that Hadoop has no class for is written as Text.
func (f Format) NewWriter(ctx context.Context, to io.Writer, schema column.Schema) (tabular.Writer, error) {
	w := &writer{encoder: jsonvalue.NewEncoder(f.Spelling.Zone), schema: schema}
	w.encoder.Printer.ISO = true
	classes := [2]string{sequence.NullWritable, sequence.NullWritable}
	for _, c := range schema {
		side := column.Schema{{Name: "key"}, {Name: "value"}}.Index(c.Name)
		if side < 0 {
			return nil, retry.Permanent(fmt.Errorf("a sequence file holds only the columns key and value, not %q: select those", c.Name))
		}
		class := writableFor(c.Type)
		if classes[side] = sequence.Text; class != nil {
			classes[side] = class.class
		}
		w.sides, w.classes = append(w.sides, side), append(w.classes, class)
	}
	w.Writer = sequence.NewWriter(ctx, to, sequence.Header{KeyClass: classes[0], ValueClass: classes[1], Codec: f.Codec, Blocks: f.Codec != nil})
	return w, nil
}

func (w *writer) Write(batch *column.Batch) error {
	for row := range batch.Len {
		for c, v := range batch.Columns {
			switch raw := &w.record[w.sides[c]]; {
			case v.IsNull(row) && v.Type.Kind != column.Null:
				return retry.Permanent(fmt.Errorf("a sequence file cannot hold a null %s: use coalesce or where", w.schema[c].Name))
			case w.classes[c] != nil:
				*raw = w.classes[c].write((*raw)[:0], v, row)
			default:
				w.text = w.encoder.AppendText(w.text[:0], v, row)
				*raw = sequence.AppendText((*raw)[:0], w.text)
			}
		}
		if err := w.Append(w.record[0], w.record[1]); err != nil {
			return err
		}
	}
	return nil
}

// Buffered leaves out the open block, which is about a megabyte before compression.
func (w *writer) Buffered() int64 { return 0 }

func signature(h sequence.Header) string { return h.KeyClass + " " + h.ValueClass }

// Signature implements tabular.Mergeable.
func (Format) Signature(ctx context.Context, store source.Store, file source.File) (string, error) {
	header, err := sequence.ReadHeader(ctx, store, file)
	return signature(header), err
}

// NewMerger implements tabular.Mergeable. It copies records of any class.
func (f Format) NewMerger(ctx context.Context, w io.Writer) tabular.Merger {
	return &merger{format: f, ctx: ctx, to: w}
}

type merger struct {
	format    Format
	ctx       context.Context
	to        io.Writer
	writer    *sequence.Writer
	signature string
}

func (m *merger) Append(store source.Store, file source.File) (rows int64, err error) {
	header, err := sequence.ReadHeader(m.ctx, store, file)
	if err != nil {
		return 0, err
	}
	if m.writer == nil {
		if m.format.Codec != nil {
			header.Codec, header.Blocks = m.format.Codec, true
		}
		m.writer, m.signature = sequence.NewWriter(m.ctx, m.to, header), signature(header)
	}
	if signature(header) != m.signature {
		return 0, refuse(store, file, fmt.Errorf("its classes are %s, not %s", signature(header), m.signature))
	}
	readErr := sequence.Read(m.ctx, store, file, 0, file.Size, func(records *sequence.Batch) bool {
		for i := 0; i < records.Len() && err == nil; i++ {
			err = m.writer.Append(records.Record(i))
		}
		rows += int64(records.Len())
		return err == nil
	})
	return rows, errors.Join(readErr, err)
}

func (m *merger) Close() error {
	if m.writer == nil {
		return nil
	}
	return m.writer.Close()
}
