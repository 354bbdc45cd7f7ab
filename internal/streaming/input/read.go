package input

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/source"
)

var lineSchema = record.Schema{Key: record.Long, Value: record.Text}

// Read emits the records that a piece owns.
func (f Format) Read(ctx context.Context, store source.Store, p inputsplit.Piece, emit record.Emit) error {
	switch f.Kind {
	case XML:
		return record.Build(record.TextSchema, emit, func(out *record.Builder) error { return f.readMarked(ctx, store, p, out) })
	case Sequence, SequenceAsText:
		return f.readSequence(ctx, store, p, emit)
	}
	return f.readLines(ctx, store, p, emit)
}

func (f Format) readLines(ctx context.Context, store source.Store, p inputsplit.Piece, emit record.Emit) error {
	var failure error
	batch := &record.Batch{Schema: lineSchema}
	start, _ := f.Range(p)
	err := text.Read(ctx, store, p.File.File, start, p.Length, f.Lines, func(block *text.Block) bool {
		if f.Kind == KeyValueText {
			record.Protocol{Separator: f.Separator, KeyFields: 1}.SplitLines(batch, block)
		} else {
			f.viewLines(batch, block, p)
		}
		failure = emit(batch)
		return failure == nil
	})
	return cmp.Or(failure, err)
}

// viewLines makes b the lines of a block, keyed by their offsets.
func (f Format) viewLines(b *record.Batch, block *text.Block, p inputsplit.Piece) {
	lines := block.Lines()
	if f.Kind == NLine { // a range at the file's start may own a line too many
		for len(lines) > 0 && block.Offset+int64(lines[0]) < p.Offset {
			lines = lines[2:]
		}
		for len(lines) > 0 && block.Offset+int64(lines[len(lines)-2]) >= p.Offset+p.Length {
			lines = lines[:len(lines)-2]
		}
	} else if f.Lines.Delimiter == "" {
		b.Joined = bytes.HasSuffix(block.Data, []byte("\n")) && bytes.IndexByte(block.Data, '\r') < 0
	}
	b.Values.Data, b.Values.Bounds = block.Data, lines
	b.Keys.Reset()
	if !f.OmitKeys {
		for line := range slices.Chunk(lines, 2) {
			b.Keys.Extend(sequence.AppendLong(b.Keys.Data, block.Offset+int64(line[0])))
		}
	}
}

func (f Format) readSequence(ctx context.Context, store source.Store, p inputsplit.Piece, emit record.Emit) error {
	var failure error
	batch := new(record.Batch)
	err := sequence.Read(ctx, store, p.File.File, p.Offset, p.Length, func(stored *sequence.Batch) bool {
		if err := f.convert(batch, stored); err != nil {
			failure = fmt.Errorf("%s: %w", p.URL, err)
		} else {
			failure = emit(batch)
		}
		return failure == nil
	})
	return cmp.Or(failure, err)
}

func (f Format) convert(b *record.Batch, stored *sequence.Batch) error {
	schema, err := record.SchemaOf(stored.Header.KeyClass, stored.Header.ValueClass)
	if err != nil {
		return err
	}
	b.Keys.Reset()
	b.Values.Reset()
	var spelled []byte
	for i := range stored.Len() {
		key, value := stored.Record(i)
		key, keyErr := schema.Key.Parse(key)
		value, valueErr := schema.Value.Parse(value)
		switch {
		case keyErr != nil || valueErr != nil:
			return cmp.Or(keyErr, valueErr)
		case f.Kind == SequenceAsText:
			spelled = schema.Key.AppendString(spelled[:0], key)
			b.Keys.Append(record.Decoded(spelled))
			spelled = schema.Value.AppendString(spelled[:0], value)
			b.Values.Append(record.Decoded(spelled))
		default:
			b.Keys.Append(key)
			b.Values.Append(value)
		}
	}
	if b.Schema = schema; f.Kind == SequenceAsText {
		b.Schema = record.TextSchema
	}
	return nil
}
