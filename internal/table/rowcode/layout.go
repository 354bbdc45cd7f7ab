// Package rowcode turns the rows of a batch into the records of a shuffle, and
// back, a column at a time.
//
// A record is its columns end to end. There are only two spellings:
//
//   - A number is a byte for its sign and length, then its significant bytes, so
//     it is short and sorts as it should. Every fixed-size value is one or two.
//   - Text follows its length. Where it must sort, it is escaped and ends with a
//     zero instead. A nested value is text that holds the records of its parts.
//
// In both, a null is one byte that nothing else starts with.
package rowcode

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// An Order is one column to order by.
type Order struct {
	Column                 int
	Descending, NullsFirst bool
}

// Rank sets ranks to words that never fall as the signed Ints of v go on in this
// order, or never rise if flip is all ones.
func (o Order) Rank(ranks []uint64, v *column.Vector, flip uint64) {
	null, mask := ^flip, flip^1<<63
	if o.NullsFirst {
		null = flip
	}
	if o.Descending {
		mask = ^mask
	}
	for i, x := range v.Ints[:len(ranks)] {
		ranks[i] = uint64(x) ^ mask
	}
	for i, isNull := range v.Nulls {
		if isNull {
			ranks[i] = null
		}
	}
}

// A Layout says what a record holds. Its parts come in the order of the fields.
type Layout struct {
	Keys   []int   // columns whose bytes are equal if their values are
	Mark   []byte  // the same in every record
	Order  []Order // columns whose bytes also sort as their values do
	Values []int   // columns that are kept bit for bit

	// With one of these a record ends with the length of its keys, or of all
	// that comes before its values; see [Group].
	Grouped, Ranked bool
}

// Columns returns the layout's columns in turn.
func (l Layout) Columns() []int {
	columns := slices.Clone(l.Keys)
	for _, o := range l.Order {
		columns = append(columns, o.Column)
	}
	return append(columns, l.Values...)
}

// Nulls returns a record in which every column is null.
func (l Layout) Nulls() []byte {
	return bytes.Repeat([]byte{nullLast}, 2*len(l.Columns())+len(l.Mark))
}

// KeepsExactly reports whether values of a type come back from a key as they
// were. Floats do not: in a key, -0 is 0 and all NaNs are one.
func KeepsExactly(t *column.Type) bool {
	return t.Kind != column.Float && !slices.ContainsFunc(t.Fields, func(f column.Field) bool { return !KeepsExactly(f.Type) })
}

// Group returns the start of a Grouped or Ranked record that its end measures.
func Group(record []byte) []byte {
	n := int(record[len(record)-1])
	if n == longGroup {
		n = int(binary.LittleEndian.Uint32(record[len(record)-5:]))
	}
	return record[:n]
}

const longGroup = 0xff

// A style is how one column is spelled.
type style struct {
	key, sorts bool
	flip       int64 // all ones if descending
	null       byte
}

// styles returns the style of each of the layout's columns.
func (l Layout) styles() []style {
	styles := slices.Repeat([]style{{key: true, null: nullLast}}, len(l.Keys))
	for _, o := range l.Order {
		s := style{key: true, sorts: true, null: nullLast}
		if o.Descending {
			s.flip = -1
		}
		if o.NullsFirst {
			s.null = nullFirst
		}
		styles = append(styles, s)
	}
	return append(styles, slices.Repeat([]style{{null: nullLast}}, len(l.Values))...)
}

// within returns the layout of the parts of a nested value in this style.
func (s style) within(parts int) (l Layout) {
	for c := range parts {
		switch {
		case s.sorts:
			l.Order = append(l.Order, Order{Column: c})
		case s.key:
			l.Keys = append(l.Keys, c)
		default:
			l.Values = append(l.Values, c)
		}
	}
	return l
}
