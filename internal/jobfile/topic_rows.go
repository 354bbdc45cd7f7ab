package jobfile

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/kafka"
	"github.com/rddbatch/rddbatch/rdd"
)

// The columns that come from a record itself, not from its value.
const (
	keyColumn = iota
	partitionColumn
	offsetColumn
	timeColumn
)

func recordColumns() column.Schema {
	return column.Schema{
		keyColumn:       {Name: "_key", Type: column.Of(column.String)},
		partitionColumn: {Name: "_partition", Type: column.Of(column.Int)},
		offsetColumn:    {Name: "_offset", Type: column.Of(column.Int)},
		timeColumn:      {Name: "_time", Type: column.Of(column.Timestamp)},
	}
}

// A recordBatch gathers records, however their producers batched them.
type recordBatch struct {
	values         *column.Vector
	keys           *column.Vector // nil unless they are needed
	offsets, times []int64
	failure        error // of the reading, once that has ended
}

// gather yields the values of a range, with b holding the rest of their records.
func (b *recordBatch) gather(ctx context.Context, topic kafka.Topic, r kafka.Range) iter.Seq[*column.Vector] {
	return func(yield func(*column.Vector) bool) {
		b.values = column.NewVector(column.Of(column.Bytes))
		flush := func() bool {
			defer b.reset()
			b.values.Data = slices.Grow(b.values.Data, 64) // so that whole words can be loaded from any value
			return b.values.Len == 0 || yield(b.values)
		}
		b.failure = topic.Read(ctx, r, func(records []*kafka.Record) bool {
			for _, record := range records {
				if full := b.add(record); full && !flush() {
					return false
				}
			}
			return true
		})
		if b.failure == nil {
			flush()
		}
	}
}

func (b *recordBatch) add(record *kafka.Record) (full bool) {
	size := appendOrNull(b.values, record.Value)
	if b.keys != nil {
		size += appendOrNull(b.keys, record.Key)
	}
	b.offsets, b.times = append(b.offsets, record.Offset), append(b.times, record.Timestamp.UnixMicro())
	return size >= textual.BlockSize || b.values.Len == column.BatchRows
}

func appendOrNull(v *column.Vector, value []byte) (size int) {
	if value == nil {
		v.AppendNull()
	} else {
		v.AppendBytes(value)
	}
	return len(v.Data)
}

func (b *recordBatch) reset() {
	if b.values.Reset(); b.keys != nil {
		b.keys.Reset()
	}
	b.offsets, b.times = b.offsets[:0], b.times[:0]
}

// A topicReader joins the rows that a format makes of values to their records' columns.
type topicReader struct {
	recordBatch
	partition int64
	parser    *spelling.Parser
	delivery  *textual.Delivery

	own     []int // for each column of the request, which of the record's it is, or -1
	columns []*column.Vector
	kept    []uint32
	keptKey column.Selection
}

func (f *topicFeed) read(t *rdd.Task, plan []byte, request tabular.Request, yield func(*column.Batch) bool) error {
	part := rangeOf(plan)
	r := &topicReader{
		partition: int64(part.Partition), parser: spelling.NewParser(f.in.options.Spelling),
		delivery: textual.NewDelivery(request, yield), columns: column.NewBatch(request.Columns).Columns,
	}
	ofValues := tabular.Request{Positions: true, BadRow: func(i int64, reason error) error { return request.BadRow(r.offsets[i], reason) }}
	for _, c := range request.Columns {
		own := recordColumns().Index(c.Name)
		if r.own = append(r.own, own); own < 0 {
			ofValues.Columns = append(ofValues.Columns, c)
		} else if own == keyColumn {
			r.keys = column.NewVector(undeclaredText)
		}
	}
	var refusal error
	err := f.format.ReadValues(t, ofValues, r.gather(t, f.Topic, part), func(rows *column.Batch) (more bool) {
		more, refusal = r.complete(rows)
		return more
	})
	return cmp.Or(refusal, err, r.failure)
}

// complete hands on rows whose last column says which records they are from.
func (r *topicReader) complete(rows *column.Batch) (more bool, err error) {
	parsed, records := rows.Columns, rows.Columns[len(rows.Columns)-1].Ints[:rows.Len]
	for i, own := range r.own {
		switch v := r.columns[i]; own {
		case keyColumn:
			r.parseKeys(v, records)
		case partitionColumn:
			fillFrom(v, records, func(int64) int64 { return r.partition })
		case offsetColumn:
			fillFrom(v, records, func(record int64) int64 { return r.offsets[record] })
		case timeColumn:
			fillFrom(v, records, func(record int64) int64 { return r.times[record] })
		default:
			r.columns[i], parsed = parsed[0], parsed[1:]
		}
	}
	return r.delivery.Send(r.columns, rows.Len, func(row int) int64 { return r.offsets[records[row]] })
}

func fillFrom(v *column.Vector, records []int64, value func(record int64) int64) {
	v.Resize(len(records))
	for row, record := range records {
		v.Ints[row] = value(record)
	}
}

var errBinaryKey = errors.New(`it is not UTF-8: declare it as bytes in "columns"`)

func (r *topicReader) parseKeys(dst *column.Vector, records []int64) {
	r.kept = r.kept[:0]
	for _, record := range records {
		r.kept = append(r.kept, uint32(record))
	}
	keys := r.keptKey.Of(r.keys, r.kept)
	failures := r.parser.Parse(dst, keys, r.delivery.Failures)
	if dst.Type.Kind == column.String {
		for _, binary := range spelling.CheckUTF8(keys, nil) {
			failures = append(failures, spelling.Failure{Row: binary.Row, Err: errBinaryKey})
		}
	}
	spelling.Within("_key", failures)
	r.delivery.Failures = failures
}

// fields returns the fields that the JSON values of a range have.
func (f *topicFeed) fields(ctx context.Context, format *jsonl.Format, r kafka.Range) (column.Schema, error) {
	var b recordBatch
	schema, err := format.ValueColumns(f.Topic.Place(r), b.gather(ctx, f.Topic, r))
	isHidden := func(field column.Field) bool { return recordColumns().Index(field.Name) >= 0 }
	return slices.DeleteFunc(schema, isHidden), cmp.Or(err, b.failure)
}

// survey learns the fields of all values.
func (f *topicFeed) survey(l *lister, listed *listing) {
	parts := listed.Feed.Parts
	schemas := make([]column.Schema, len(parts))
	l.eachAtOnce(len(parts), func(ctx context.Context, i int) (err error) {
		schemas[i], err = f.fields(ctx, f.format.(*jsonl.Format), rangeOf(parts[i].Plan))
		return err
	})
	listed.Columns = recordColumns()
	for _, schema := range schemas {
		listed.Columns, _ = mergeColumns(listed.Columns, schema, nil) // JSON fields are all of one type
	}
}

// locate fetches the values at rising offsets again. Compaction may have taken some.
func (f *topicFeed) locate(ctx context.Context, part feedPart, offsets []int64, found func(place string, offset int64, value []byte)) error {
	r := rangeOf(part.Plan)
	r.Start, r.End = offsets[0], offsets[len(offsets)-1]+1
	reach := func(offset int64, value []byte) {
		for ; len(offsets) > 0 && offsets[0] <= offset; offsets = offsets[1:] {
			if offsets[0] == offset {
				found(part.Name, offset, value)
			} else {
				found(part.Name, offsets[0], nil)
			}
		}
	}
	err := f.Topic.Read(ctx, r, func(records []*kafka.Record) bool {
		for _, record := range records {
			reach(record.Offset, record.Value)
		}
		return true
	})
	reach(r.End, nil)
	return err
}
