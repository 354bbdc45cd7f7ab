package parquet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

// Signature implements [tabular.Mergeable].
func (f *Format) Signature(ctx context.Context, store source.Store, file source.File) (string, error) {
	footer, err := f.footers.get(ctx, store, file)
	if err != nil {
		return "", err
	}
	defer footer.release()
	return footer.signature()
}

// sign leaves out what differs only by the writer: the root's name, and
// whether a type is annotated in the old way, the new way or both.
func (d *description) sign() (string, error) {
	var described format.FileMetaData
	for _, e := range d.Schema[1:] {
		if e.LogicalType.Value = logicalType(&e); e.LogicalType.Value != nil {
			e.ConvertedType.Reset()
			e.Precision.Reset()
			e.Scale.Reset()
		}
		described.Schema = append(described.Schema, e)
	}
	// These say which calendar and zone the stored times are in.
	described.KeyValueMetadata = d.metadataUnder("org.apache.spark.legacy", "org.apache.spark.timeZone", "writer.time.zone", "writer.date.proleptic")
	encoded, err := thrift.Marshal(&compactProtocol, &described)
	digest := sha256.Sum256(encoded)
	return hex.EncodeToString(digest[:]), err
}

func (d *description) metadataUnder(prefixes ...string) (found []format.KeyValue) {
	for _, entry := range d.KeyValueMetadata {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry.Key, prefix) }) {
			found = append(found, entry)
		}
	}
	return found
}

// A merger decodes files and encodes them again, which gives full row groups.
type merger struct {
	ctx    context.Context
	format *Format
	out    io.Writer

	// These follow from the first file.
	first *description
	codec format.CompressionCodec
	to    *destination

	earlier, ended chan struct{} // of forks: closed once the one before has written its rows, and this one

	scanner *scanner
	writer  *writer
}

// NewMerger implements [tabular.Mergeable]. The result is a [tabular.Forker].
func (f *Format) NewMerger(ctx context.Context, w io.Writer) tabular.Merger {
	return &merger{ctx: ctx, format: f, out: w}
}

func (m *merger) Append(store source.Store, file source.File) (int64, error) {
	footer, err := m.format.footers.get(m.ctx, store, file)
	if err != nil {
		return 0, err
	}
	defer footer.release()
	if m.first == nil {
		m.follow(footer)
	}
	got, err := footer.signature()
	if want, _ := m.first.signature(); err != nil || got != want {
		return 0, typed.InFile(store, file, cmp.Or(err, typed.ErrOtherSchema))
	}
	if m.scanner == nil {
		if err := m.start(); err != nil {
			return 0, err
		}
	}
	m.scanner.request.Store, m.scanner.request.File = store, file
	err = m.scanner.scan(m.ctx, footer)
	return footer.rows, errors.Join(err, m.writer.err)
}

func (m *merger) follow(first *footer) {
	m.codec = codecNames[m.format.options.Compression]
	if m.format.options.Compression == "" && len(first.groups) > 0 {
		if theirs := first.groups[0].chunks[0].codec; theirs == format.Zstd || theirs == format.Gzip || theirs == format.Uncompressed {
			m.codec = theirs
		}
	}
	m.first, m.to = first.description, newDestination(m.out, first.Schema, first.root)
	// Other entries may describe the first file's rows, and so be false of the whole.
	m.to.metadata.KeyValueMetadata = first.metadataUnder("org.apache.spark.", "ARROW:schema", "writer.", "parquet.avro.schema", "avro.schema", "iceberg.schema")
}

func (m *merger) start() error {
	r := tabular.Request{Length: math.MaxInt64, Columns: losslessType(m.first.root).Fields}
	output, err := typed.NewOutput(r, r.Columns, nil, rowNumber, func(batch *column.Batch) bool { return m.writer.Write(batch) == nil })
	if err != nil {
		return err
	}
	m.scanner, m.writer = newScanner(memory.From(m.ctx), r, m.first.root, output), newWriter(m.ctx, m.to, m.first.root, m.codec)
	if m.earlier != nil {
		m.writer.awaitTurn = m.awaitTurn
	}
	return nil
}

func (m *merger) Fork() tabular.Forker {
	m.ended = make(chan struct{})
	return &merger{ctx: m.ctx, format: m.format, first: m.first, codec: m.codec, to: m.to, earlier: m.ended}
}

func (m *merger) awaitTurn() error {
	select {
	case <-m.earlier:
		return nil
	case <-m.ctx.Done():
		return context.Cause(m.ctx)
	}
}

// losslessType is the node's type, with INT96 to the nanosecond.
func losslessType(n *node) *column.Type {
	if n.isLeaf() && n.physical == format.Int96 {
		return &column.Type{Kind: column.Timestamp, Form: column.Nanos}
	}
	t := *n.typ
	t.Fields = slices.Clone(t.Fields)
	for i, child := range n.children {
		t.Fields[i].Type = losslessType(child)
	}
	return &t
}

func (m *merger) Close() error {
	if m.scanner == nil {
		return typed.ErrNothingMerged
	}
	if m.scanner.free(); m.ended != nil {
		m.writer.passTurn = func() { close(m.ended) }
	}
	return m.writer.Close()
}
