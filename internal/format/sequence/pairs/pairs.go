// Package pairs treats SequenceFiles as tables with the columns key and value.
//
// Each Writable class has a natural column type (writable.go). A column that is
// wanted as another is spelled as text and parsed again.
package pairs

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// A Format is a [tabular.Format] and a [tabular.Mergeable].
type Format struct {
	// Codec, if set, compresses the blocks of the files that are written.
	Codec *compress.Codec

	// Spelling is for columns that are wanted as another type than the file's.
	Spelling spelling.Options
}

// A record does not know its number. So ranges are rounded up to granules, and a
// position is the range's first granule above the record's index in the range.
const granule, indexBits = 1024, 32

func roundUp(offset int64) int64 { return (offset + granule - 1) / granule * granule }

func refuse(store source.Store, file source.File, reason error) error {
	return retry.Permanent(fmt.Errorf("%s: %w", store.URL(file.Path), reason))
}

func columnsOf(header *sequence.Header) (column.Schema, [2]*writable, error) {
	key, err := writableByClass(header.KeyClass)
	if err != nil {
		return nil, [2]*writable{}, err
	}
	value, err := writableByClass(header.ValueClass)
	if err != nil {
		return nil, [2]*writable{}, err
	}
	return column.Schema{{Name: "key", Type: &key.natural}, {Name: "value", Type: &value.natural}}, [2]*writable{key, value}, nil
}

// Columns implements tabular.Format.
func (Format) Columns(ctx context.Context, store source.Store, file source.File) (column.Schema, error) {
	header, err := sequence.ReadHeader(ctx, store, file)
	if err != nil {
		return nil, err
	}
	schema, _, err := columnsOf(&header)
	if err != nil {
		return nil, refuse(store, file, err)
	}
	return schema, nil
}

// Splittable implements tabular.Format.
func (Format) Splittable(source.File) bool { return true }

// Read implements tabular.Format.
func (f Format) Read(ctx context.Context, r tabular.Request, yield func(*column.Batch) bool) (seam tabular.Seam, err error) {
	from, to := roundUp(r.Offset), roundUp(r.Offset+r.Length)
	if from == to && r.File.Size > 0 {
		return seam, nil
	}
	c := &converter{request: r, delivery: textual.NewDelivery(r, yield), parser: spelling.NewParser(f.Spelling), printer: spelling.NewPrinter(f.Spelling.Zone)}
	position := from / granule << indexBits
	readErr := sequence.Read(ctx, r.Store, r.File, from, to-from, func(records *sequence.Batch) (more bool) {
		if err = c.convert(records); err != nil {
			err = refuse(r.Store, r.File, err)
			return false
		}
		more, err = c.delivery.Send(c.columns, records.Len(), func(row int) int64 { return position + int64(row) })
		position += int64(records.Len())
		return more
	})
	if readErr != nil {
		return seam, readErr
	}
	return seam, textual.NameLine(ctx, f, r, err)
}

// Locate implements tabular.Format, with records numbered from 1.
func (Format) Locate(ctx context.Context, store source.Store, file source.File, positions []int64, found func(int64, []byte)) error {
	var counted, before int64
	for _, position := range positions {
		if from := position >> indexBits * granule; from > counted {
			err := sequence.Read(ctx, store, file, counted, from-counted, func(records *sequence.Batch) bool {
				before += int64(records.Len())
				return true
			})
			if counted = from; err != nil {
				return err
			}
		}
		found(before+position&(1<<indexBits-1)+1, nil)
	}
	return nil
}

// A converter turns records into the wanted columns.
type converter struct {
	request  tabular.Request
	delivery *textual.Delivery
	parser   *spelling.Parser
	printer  *spelling.Printer

	writables [2]*writable
	sides     []int // for each wanted column, 0 for the key and 1 for the value
	natural   []*column.Vector
	texts     []*column.Vector
	columns   []*column.Vector
}

func (c *converter) prepare(header *sequence.Header) error {
	schema, writables, err := columnsOf(header)
	if err != nil {
		return err
	}
	c.writables = writables
	for i, f := range c.request.Columns {
		side := schema.Index(f.Name)
		if side < 0 || f.Type.Kind > column.Bytes {
			return fmt.Errorf("there is no %s column %q: the file has key %s and value %s", f.Type, f.Name, schema[0].Type, schema[1].Type)
		}
		wanted := column.NewVector(f.Type)
		natural := wanted
		if f.Type.Kind != schema[side].Type.Kind {
			natural = column.NewVector(schema[side].Type)
		}
		c.sides, c.natural, c.columns = append(c.sides, side), append(c.natural, natural), append(c.columns, wanted)
		if c.texts = append(c.texts, column.NewVector(column.Of(column.String))); c.request.Present != nil {
			c.request.Present[i] = true
		}
	}
	return nil
}

func (c *converter) convert(records *sequence.Batch) error {
	if c.writables[0] == nil {
		if err := c.prepare(records.Header); err != nil {
			return err
		}
	}
	for i, side := range c.sides {
		natural := c.natural[i]
		natural.Reset()
		for row := range records.Len() {
			key, value := records.Record(row)
			if err := c.writables[side].read(natural, [2][]byte{key, value}[side]); err != nil {
				return err
			}
		}
		if first := len(c.delivery.Failures); natural != c.columns[i] {
			c.printer.Print(c.texts[i], natural)
			c.delivery.Failures = c.parser.Parse(c.columns[i], c.texts[i], c.delivery.Failures)
			spelling.Within(c.request.Columns[i].Name, c.delivery.Failures[first:])
		}
	}
	return nil
}
