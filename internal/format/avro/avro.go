// Package avro reads and writes Avro container files as column batches.
//
// A file is a header with a schema, then blocks of records, each followed by the
// file's sync marker. The schema becomes a tree of nodes (schema.go), which a
// cursor follows through each record, appending the wanted fields to vectors and
// passing over the rest (decode.go).
package avro

import (
	"context"
	"fmt"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/source"
)

// Options are the settings of a [Format].
type Options struct {
	// Compression is snappy, zstd, deflate or none. Empty means snappy.
	Compression string

	// Zone places a zoneless time or a date that is wanted as an instant. Nil means UTC.
	Zone *time.Location
}

// A Format is a [tabular.Format] and a [tabular.Mergeable]. It is safe for concurrent use.
type Format struct{ options Options }

var (
	_ tabular.Format    = (*Format)(nil)
	_ tabular.Mergeable = (*Format)(nil)
)

// New returns the format, or an error if it has no such compression.
func New(options Options) (*Format, error) {
	if _, ok := codecNames[options.Compression]; !ok {
		return nil, typed.Refusef("Avro has no compression %q: use snappy, zstd, deflate or none", options.Compression)
	}
	return &Format{options}, nil
}

// Columns implements [tabular.Format]. A file of values that are not records has
// one column, named value.
func (*Format) Columns(ctx context.Context, store source.Store, file source.File) (column.Schema, error) {
	blocks, err := openBlocks(ctx, store, file, 0, 0)
	if err != nil {
		return nil, err
	}
	defer blocks.close()
	root, err := parseSchema(blocks.schema())
	if err != nil {
		return nil, typed.InFile(store, file, err)
	}
	return root.typ.Fields, nil
}

// Splittable implements [tabular.Format].
func (*Format) Splittable(source.File) bool { return true }

// Read implements [tabular.Format]. A range owns the blocks that follow the sync
// markers that start in it.
func (f *Format) Read(ctx context.Context, r tabular.Request, yield func(*column.Batch) bool) (tabular.Seam, error) {
	blocks, err := openBlocks(ctx, r.Store, r.File, r.Offset, r.Length)
	if err != nil {
		return tabular.Seam{}, err
	}
	defer blocks.close()
	root, err := parseSchema(blocks.schema())
	if err != nil {
		return tabular.Seam{}, typed.InFile(r.Store, r.File, err)
	}
	rowNumber := func(position int64) (number int64, err error) {
		err = f.Locate(ctx, r.Store, r.File, []int64{position}, func(line int64, _ []byte) { number = line })
		return number, err
	}
	output, err := typed.NewOutput(r, root.typ.Fields, f.options.Zone, rowNumber, yield)
	if err != nil {
		return tabular.Seam{}, err
	}
	s := scanner{blocks: blocks, output: output, root: root.project(output.Decoded), rows: column.NewVector(output.Decoded)}
	return tabular.Seam{}, s.scan(ctx)
}

// A position is the offset of a block, and below that a row's place in it.
const placeBits = 23

// Locate implements [tabular.Format].
func (*Format) Locate(ctx context.Context, store source.Store, file source.File, positions []int64, found func(line int64, text []byte)) error {
	blocks, err := openBlocks(ctx, store, file, 0, file.Size)
	if err != nil {
		return err
	}
	defer blocks.close()
	for before := int64(0); len(positions) > 0 && blocks.next(); before += blocks.rows {
		for ; len(positions) > 0 && positions[0]>>placeBits <= blocks.start; positions = positions[1:] {
			found(before+positions[0]&(1<<placeBits-1)+1, nil)
		}
	}
	return blocks.err
}

// A scanner gathers the records of blocks into batches.
type scanner struct {
	blocks    *blockReader
	output    *typed.Output
	root      *node
	cursor    cursor
	rows      *column.Vector
	positions []int64
	size      int // of the rows: their bytes and their values
}

func (s *scanner) scan(ctx context.Context) error {
	for s.blocks.next() {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if more, err := s.scanBlock(); !more {
			return err
		}
	}
	if s.blocks.err != nil {
		return s.blocks.err
	}
	_, err := s.emit()
	return err
}

func (s *scanner) scanBlock() (more bool, err error) {
	const batchBytes = 1 << 20
	data, err := s.blocks.records()
	if err != nil {
		return false, err
	}
	c := &s.cursor
	c.start(data)
	for place := range s.blocks.rows {
		before := c.at
		c.values = 0
		if c.read(s.root, s.rows); c.err != nil {
			return false, s.blocks.inBlock(fmt.Errorf("record %d: %w", place+1, c.err))
		}
		s.positions = append(s.positions, s.blocks.start<<placeBits|min(place, 1<<placeBits-1))
		if s.size += c.at - before + c.values + s.root.weight; s.rows.Len == column.BatchRows || s.size >= batchBytes {
			if more, err := s.emit(); !more {
				return false, err
			}
		}
	}
	if err := c.finish(); err != nil {
		return false, s.blocks.inBlock(err)
	}
	return true, nil
}

func (s *scanner) emit() (more bool, err error) {
	more, err = s.output.Emit(s.rows, func(row int) int64 { return s.positions[row] })
	s.rows.Reset()
	s.positions, s.size = s.positions[:0], 0
	return more, err
}
