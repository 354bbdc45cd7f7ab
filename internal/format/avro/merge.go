package avro

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/source"
)

// Signature implements [tabular.Mergeable].
func (*Format) Signature(ctx context.Context, store source.Store, file source.File) (string, error) {
	blocks, err := openBlocks(ctx, store, file, 0, 0)
	if err != nil {
		return "", err
	}
	defer blocks.close()
	return blocks.signature()
}

// signature covers all of the schema but its spacing and the order of its keys,
// and the marks with which Spark and Hive say what calendar the times are in.
func (b *blockReader) signature() (string, error) {
	var schema any
	decoder := json.NewDecoder(bytes.NewReader(b.schema()))
	decoder.UseNumber()
	if err := decoder.Decode(&schema); err != nil {
		return "", typed.InFile(b.store, b.file, typed.Corruptf("its schema: %v", err))
	}
	described := []any{schema}
	for _, key := range []string{"org.apache.spark.legacyDateTime", "org.apache.spark.timeZone", "writer.time.zone", "writer.proleptic"} {
		described = append(described, b.metadata[key])
	}
	text, err := json.Marshal(described)
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:]), err
}

// A merger copies records as they are encoded, into full blocks.
type merger struct {
	ctx         context.Context
	compression string
	out         io.Writer

	// From the first file.
	writer    *blockWriter
	signature string
	root      *node
}

// NewMerger implements [tabular.Mergeable].
func (f *Format) NewMerger(ctx context.Context, w io.Writer) tabular.Merger {
	return &merger{ctx: ctx, compression: f.options.Compression, out: w}
}

func (m *merger) Append(store source.Store, file source.File) (rows int64, err error) {
	blocks, err := openBlocks(m.ctx, store, file, 0, file.Size)
	if err != nil {
		return 0, err
	}
	defer blocks.close()
	signature, err := blocks.signature()
	if err == nil && m.writer == nil {
		m.signature, err = signature, m.start(blocks)
	}
	if err == nil && signature != m.signature {
		err = typed.ErrOtherSchema
	}
	if err != nil {
		return 0, typed.InFile(store, file, err)
	}
	for ; blocks.next(); rows += blocks.rows {
		if err := m.copyBlock(blocks); err != nil {
			return 0, err
		}
	}
	return rows, blocks.err
}

func (m *merger) start(first *blockReader) (err error) {
	if m.root, err = parseSchema(first.schema()); err != nil {
		return err
	}
	metadata := maps.Clone(first.metadata)
	if theirs := string(metadata[codecKey]); m.compression != "" || !slices.Contains(slices.Collect(maps.Values(codecNames)), theirs) {
		metadata[codecKey] = []byte(codecNames[m.compression])
	}
	m.writer = newBlockWriter(m.out, metadata)
	return nil
}

// copyBlock first walks the records, since a damaged one would spoil those that
// follow it in the new block.
func (m *merger) copyBlock(blocks *blockReader) error {
	data, err := blocks.records()
	if err != nil {
		return err
	}
	var c cursor
	c.start(data)
	for row := int64(0); row < blocks.rows && c.err == nil; row++ {
		c.skip(m.root)
	}
	if err := c.finish(); err != nil {
		return blocks.inBlock(err)
	}
	m.writer.records = append(m.writer.records, data...)
	return m.writer.added(blocks.rows)
}

func (m *merger) Close() error {
	if m.writer == nil {
		return typed.ErrNothingMerged
	}
	return m.writer.flush()
}
