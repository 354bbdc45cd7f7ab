package avro

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

// blockSize is how many bytes of records end a block.
const blockSize = 64 << 10

// A blockWriter gathers encoded records into blocks.
type blockWriter struct {
	out     io.Writer
	codec   string
	sync    [syncSize]byte
	framed  []byte // what is ready to be written, at first the header
	records []byte
	rows    int64
	packed  bytes.Buffer
}

func newBlockWriter(out io.Writer, metadata map[string][]byte) *blockWriter {
	w := &blockWriter{out: out, codec: string(metadata[codecKey])}
	// A marker that could be foreseen might be in the data.
	_, _ = rand.Read(w.sync[:]) // it never fails
	header := binary.AppendVarint([]byte(magic), int64(len(metadata)))
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		header = appendCounted(appendCounted(header, []byte(key)), metadata[key])
	}
	w.framed = append(append(header, 0), w.sync[:]...)
	return w
}

// added counts records that the caller has appended.
func (w *blockWriter) added(rows int64) error {
	if w.rows += rows; len(w.records) >= blockSize || w.rows >= blockSize {
		return w.flush()
	}
	return nil
}

func (w *blockWriter) flush() error {
	if w.rows > 0 {
		w.packed.Reset()
		if err := deflate(w.codec, &w.packed, w.records); err != nil {
			return err
		}
		w.framed = append(appendCounted(binary.AppendVarint(w.framed, w.rows), w.packed.Bytes()), w.sync[:]...)
	}
	_, err := w.out.Write(w.framed)
	w.framed, w.records, w.rows = w.framed[:0], w.records[:0], 0
	return err
}

type writer struct {
	*blockWriter
	schema column.Schema
}

// NewWriter implements [tabular.Format]. Every column may hold nulls.
func (f *Format) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	described, err := new(describer).record(schema)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(described)
	if err != nil {
		return nil, err
	}
	metadata := map[string][]byte{schemaKey: text, codecKey: []byte(codecNames[f.options.Compression])}
	return writer{newBlockWriter(w, metadata), schema}, nil
}

func (w writer) Write(batch *column.Batch) error {
	for i := range batch.Len {
		records, err := appendFields(w.records, w.schema, batch.Columns, i)
		if err != nil {
			return fmt.Errorf("column %w", err)
		}
		w.records = records
		if err := w.added(1); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) Buffered() int64 { return int64(len(w.framed) + len(w.records)) }

func (w writer) Close() error { return w.flush() }
