package csv

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/retry"
)

var errSeveralRows = errors.New("the value has more than one row")

// ReadValues implements tabular.ValueFormat. Nothing is settled from a sample: the
// columns are Options.Names, and the punctuation is what the options give.
func (f *Format) ReadValues(ctx context.Context, r tabular.Request, values iter.Seq[*column.Vector], yield func(*column.Batch) bool) error {
	block := &valueBlock{layout: &layout{dialect: f.given, columns: uniqueColumns(f.options.Names)}}
	more, inBlock := true, r
	inBlock.BadRow = func(position int64, reason error) error { return r.BadRow(block.valueAt(position), reason) }
	rows, err := newReader(block.layout, f.options, inBlock, func(b *column.Batch) bool {
		if r.Positions {
			block.toValues(b.Columns[len(r.Columns)].Ints[:b.Len])
		}
		more = yield(b)
		return more
	})
	if err != nil {
		return retry.Permanent(err)
	}
	rows.keepsEmpty = true
	for v := range values {
		if err := block.fill(v, r.BadRow); err != nil {
			return err
		}
		if err := rows.run(textual.InMemory(ctx, block.text), math.MaxInt64); err != nil || !more {
			return err
		}
	}
	return nil
}

// A valueBlock is values joined into lines, which can be indexed together.
type valueBlock struct {
	*layout
	text []byte
	ends []int64 // of each value in text; one that is left out has no length
}

// fill leaves out the values that would spoil their neighbours.
func (b *valueBlock) fill(values *column.Vector, badRow func(int64, error) error) error {
	b.text, b.ends = b.text[:0], b.ends[:0]
	for i := range values.Len {
		if values.IsNull(i) {
			for range len(b.columns) - 1 {
				b.text = append(b.text, b.delimiter)
			}
			b.text = append(b.text, '\n')
		} else if row, fault := b.onlyRow(values.Bytes(i)); fault == nil {
			b.text = append(append(b.text, row...), '\n')
		} else if err := badRow(int64(i), fault); err != nil {
			return err
		}
		b.ends = append(b.ends, int64(len(b.text)))
	}
	return nil
}

// onlyRow returns a value without its line ending, if it is one whole row.
func (d dialect) onlyRow(value []byte) ([]byte, error) {
	if bytes.IndexByte(value, d.quote) < 0 && bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return value, nil
	}
	r := d.walkRow(value, 0, true, nil)
	if r.fault == nil && r.next < len(value) {
		return nil, errSeveralRows
	}
	return value[:r.end], r.fault
}

// valueAt returns the index of the value whose row starts at a position.
func (b *valueBlock) valueAt(position int64) int64 {
	i, _ := slices.BinarySearch(b.ends, position+1)
	return int64(i)
}

// toValues replaces rising positions with the indexes of their values.
func (b *valueBlock) toValues(positions []int64) {
	value := b.valueAt(positions[0])
	for i, position := range positions {
		for b.ends[value] <= position {
			value++
		}
		positions[i] = value
	}
}
