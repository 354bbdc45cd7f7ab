package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/memory"
)

const (
	maxGroupRows  = 512 << 10 // so that readers find work for many cores in one file
	maxGroupBytes = 128 << 20

	// createdBy has the shape without which Java ignores the statistics of text.
	createdBy = "rddbatch version 1"
)

// A destination is a file that is being written.
type destination struct {
	out      io.Writer
	offset   int64
	metadata format.FileMetaData
}

func newDestination(out io.Writer, elements []format.SchemaElement, root *node) *destination {
	d := &destination{out: out, metadata: format.FileMetaData{Version: 1, Schema: elements, CreatedBy: createdBy}}
	for range root.leaves(nil) {
		d.metadata.ColumnOrders = append(d.metadata.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return d
}

// A writer keeps a row group in memory, as compressed pages, until it is full.
type writer struct {
	*destination
	awaitTurn func() error // if set, returns once no other writer needs the destination
	passTurn  func()       // if set, leaves it to the next one to end the file

	root   *shredder
	chunks []*chunkWriter
	shared *workspace

	rows     int64 // in the row group
	limit    int64 // of its memory
	reserved int64
	err      error // after which the columns may be out of step
}

// NewWriter implements [tabular.Format]. Every column may hold nulls.
func (f *Format) NewWriter(ctx context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	elements, err := describe(schema)
	if err != nil {
		return nil, err
	}
	root, err := parseSchema(elements)
	if err != nil {
		return nil, err
	}
	writer := newWriter(ctx, newDestination(w, elements, root), root, codecNames[f.options.Compression])
	writer.shared.checkText = true
	return writer, nil
}

func newWriter(ctx context.Context, to *destination, root *node, codec format.CompressionCodec) *writer {
	account := memory.From(ctx)
	w := &writer{destination: to, shared: newWorkspace(account, codec), limit: min(account.Share()/4, maxGroupBytes)}
	// Half of the memory may go to pages and dictionaries that are being filled.
	room := int(w.limit) / 4 / max(len(root.leaves(nil)), 1)
	w.root = newShredder(root, func(leaf *node) *chunkWriter {
		chunk := w.shared.chunk(len(w.chunks))
		chunk.start(leaf, room)
		w.chunks = append(w.chunks, chunk)
		return chunk
	})
	return w
}

func (w *writer) Write(batch *column.Batch) error {
	if w.err == nil {
		w.err = w.add(batch)
	}
	return w.err
}

func (w *writer) add(batch *column.Batch) error {
	for i, field := range w.root.children {
		if err := field.shredColumn(batch.Columns[i], batch.Len); err != nil {
			return fmt.Errorf("column %s: %w", w.root.typ.Fields[i].Name, err)
		}
	}
	w.rows += int64(batch.Len)
	var filling int64
	for _, chunk := range w.chunks {
		filling += chunk.memory()
	}
	if filling > w.reserved {
		w.shared.pages.account.Reserve(filling - w.reserved)
		w.reserved = filling
	}
	if w.rows >= maxGroupRows || filling+w.shared.pages.size >= w.limit {
		return w.flush()
	}
	return nil
}

func (w *writer) Buffered() int64 {
	size := w.shared.pages.size
	for _, chunk := range w.chunks {
		size += chunk.unsealedSize()
	}
	return size
}

// flush writes the row group.
func (w *writer) flush() error {
	if w.awaitTurn != nil {
		if err := w.awaitTurn(); err != nil {
			return err
		}
	}
	if w.offset == 0 {
		if err := w.write([]byte(magic)); err != nil {
			return err
		}
	}
	if w.rows == 0 {
		return nil
	}
	group := format.RowGroup{NumRows: w.rows, FileOffset: w.offset, Ordinal: int16(len(w.metadata.RowGroups))}
	for _, chunk := range w.chunks {
		metadata, pages, err := chunk.finish(w.offset)
		if err != nil {
			return fmt.Errorf("column %s: %w", chunk.name(), err)
		}
		for _, page := range pages {
			if err := w.write(page); err != nil {
				return err
			}
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: metadata})
		group.TotalByteSize += metadata.TotalUncompressedSize
		group.TotalCompressedSize += metadata.TotalCompressedSize
	}
	w.metadata.RowGroups = append(w.metadata.RowGroups, group)
	w.metadata.NumRows += w.rows
	w.rows = 0
	w.shared.pages.free()
	return nil
}

func (d *destination) write(data []byte) error {
	d.offset += int64(len(data))
	_, err := d.out.Write(data)
	return err
}

func (w *writer) Close() error {
	if w.shared == nil {
		return nil
	}
	defer w.release()
	if w.err != nil {
		return w.err
	}
	if err := w.flush(); err != nil {
		return err
	}
	if w.passTurn != nil {
		w.passTurn()
		return nil
	}
	footer, err := thrift.Marshal(&compactProtocol, &w.metadata)
	if err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

func (w *writer) release() {
	w.shared.pages.account.Release(w.reserved)
	w.shared.release()
	w.shared, w.chunks, w.root = nil, nil, nil
}
