package csv

import (
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

const ones = 0x0101010101010101

// A speller writes rows. It first spells what columns of a batch it can as wholes,
// and then has only to put their texts together.
type speller struct {
	textual.Output
	dialect
	spelled []spelledColumn // of the batch being written
	encoder *jsonvalue.Encoder
	special [256]bool
	lone    bool // whether there is only one column
	scratch []byte

	delimiters, quotes uint64 // in each byte

	// bareNumbers says that no number, bool or time can hold the delimiter.
	bareNumbers bool
}

// NewWriter implements tabular.Format. It writes UTF-8, and quotes a field only
// if it is empty text or holds a delimiter, a quote or a line break.
func (f *Format) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	s := &speller{dialect: f.given, encoder: jsonvalue.NewEncoder(f.options.Spelling.Zone)}
	s.encoder.Printer.ISO = true
	s.delimiters, s.quotes = uint64(s.delimiter)*ones, uint64(s.quote)*ones
	for _, c := range []byte{s.delimiter, s.quote, '\n', '\r'} {
		s.special[c] = true
	}
	// With one column, nothing else would show a reader which is the delimiter.
	if s.lone = len(schema) == 1; s.lone {
		s.special[','], s.special[';'], s.special['|'], s.special['\t'] = true, true, true, true
	}
	s.bareNumbers = !s.needsQuotes([]byte("0123456789+-.:Ttruefalsein"))
	s.To, s.AppendRow = w, s.appendRow
	if !f.options.NoHeader {
		for _, c := range schema {
			s.Start = append(s.appendText(s.Start, []byte(c.Name)), s.delimiter)
		}
		s.Start = append(s.Start[:max(0, len(s.Start)-1)], '\n')
	}
	return s, nil
}

// A spelledColumn has the text of each field as it is written, unless its bounds are nil.
type spelledColumn struct {
	data   []byte
	bounds []uint32
	own    *column.Vector
}

// spelledColumns spares each of thousands of open writers its own.
var spelledColumns = sync.Pool{New: func() any { return new([]spelledColumn) }}

// Write implements tabular.Writer.
func (s *speller) Write(batch *column.Batch) error {
	columns := spelledColumns.Get().(*[]spelledColumn)
	defer spelledColumns.Put(columns)
	for len(*columns) < len(batch.Columns) {
		*columns = append(*columns, spelledColumn{own: column.NewVector(column.Of(column.String))})
	}
	s.spelled = (*columns)[:len(batch.Columns)]
	for c, v := range batch.Columns {
		s.spell(&s.spelled[c], v)
	}
	return s.Output.Write(batch)
}

func (s *speller) spell(c *spelledColumn, v *column.Vector) {
	switch kind := v.Type.Kind; {
	case kind < column.String && s.bareNumbers:
		s.encoder.Printer.Print(c.own, v)
		c.data, c.bounds = c.own.Data[:cap(c.own.Data)], c.own.Bounds
	case kind == column.String && s.areBare(v):
		c.own.Bounds = append(c.own.Bounds[:0], v.Bounds...)
		c.data, c.bounds = v.Data[:cap(v.Data)], c.own.Bounds
		for row, null := range v.Nulls {
			if null {
				c.bounds[2*row] = c.bounds[2*row+1]
			}
		}
	default:
		c.data, c.bounds = nil, nil
	}
}

// areBare reports whether no text needs quotes.
func (s *speller) areBare(v *column.Vector) bool {
	data, bounds := v.Data[:cap(v.Data)], v.Bounds[:2*v.Len]
	for i := 1; i < len(bounds); i += 2 {
		start, n := uint(bounds[i-1]), uint(bounds[i]-bounds[i-1])
		if n-1 < 16 && start+16 <= uint(len(data)) && !s.lone {
			// Whole words take no branch on the length. What follows the text is shifted out.
			text := (*[16]byte)(data[start : start+16])
			low, high := s.suspects(binary.LittleEndian.Uint64(text[:])), s.suspects(binary.LittleEndian.Uint64(text[8:]))
			if low<<((64-8*min(n, 8))&63)|high<<(8*(16-n)) == 0 {
				continue
			}
		}
		if !v.IsNull(i/2) && (n == 0 || s.needsQuotes(data[start:start+n])) {
			return false
		}
	}
	return true
}

func (s *speller) appendRow(dst []byte, batch *column.Batch, row int) []byte {
	if len(s.spelled) == 0 {
		return append(dst, '\n')
	}
	for c := 0; c < len(s.spelled); c++ {
		if dst, c = appendShort(dst, s.spelled, c, uint(row), s.delimiter); c < len(s.spelled) {
			dst = append(s.appendField(dst, &s.spelled[c], batch.Columns[c], row), s.delimiter)
		}
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// appendShort appends fields from column c on, each with a delimiter, as long as they
// are spelled and short. Moves that run past its end are cheaper than a call.
func appendShort(dst []byte, columns []spelledColumn, c int, row uint, delimiter byte) (_ []byte, next int) {
	const move, short = 16, 64
	at, dst := uint(len(dst)), dst[:cap(dst)]
	for ; c < len(columns); c++ {
		column := &columns[c]
		if 2*row+1 >= uint(len(column.bounds)) {
			break
		}
		start := uint(column.bounds[2*row])
		n := uint(column.bounds[2*row+1]) - start
		if n >= short || start+short > uint(len(column.data)) || at+short > uint(len(dst)) {
			break
		}
		to, from := (*[short]byte)(dst[at:at+short]), (*[short]byte)(column.data[start:start+short])
		*(*[move]byte)(to[:]), *(*[move]byte)(to[move:]) = [move]byte(from[:]), [move]byte(from[move:])
		if n > 2*move {
			*(*[move]byte)(to[2*move:]), *(*[move]byte)(to[3*move:]) = [move]byte(from[2*move:]), [move]byte(from[3*move:])
		}
		to[n], at = delimiter, at+n+1
	}
	return dst[:at], c
}

func (s *speller) appendField(dst []byte, c *spelledColumn, v *column.Vector, row int) []byte {
	switch {
	case c.bounds != nil:
		return append(dst, c.data[c.bounds[2*row]:c.bounds[2*row+1]]...)
	case v.IsNull(row):
		return dst
	case v.Type.Kind == column.String:
		return s.appendText(dst, v.Bytes(row))
	}
	s.scratch = s.encoder.AppendText(s.scratch[:0], v, row)
	return s.appendText(dst, s.scratch)
}

func (s *speller) appendText(dst, text []byte) []byte {
	if len(text) > 0 && !s.needsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, s.quote)
	for _, c := range text {
		if c == s.quote || c == s.escape {
			dst = append(dst, s.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, s.quote)
}

// suspects sets the top bit of the lowest byte that is a delimiter, a quote or no
// greater than CR, and perhaps of higher ones.
func (s *speller) suspects(w uint64) uint64 {
	return (((w ^ s.delimiters) - ones) | ((w ^ s.quotes) - ones) | (w - ('\r'+1)*ones)) &^ w & (0x80 * ones)
}

func (s *speller) needsQuotes(text []byte) bool {
	if len(text) >= 8 && !s.lone {
		suspects := s.suspects(binary.LittleEndian.Uint64(text[len(text)-8:]))
		for rest := text; len(rest) > 8; rest = rest[8:] {
			suspects |= s.suspects(binary.LittleEndian.Uint64(rest))
		}
		if suspects == 0 {
			return false
		}
	}
	for _, c := range text {
		if s.special[c] {
			return true
		}
	}
	return false
}
