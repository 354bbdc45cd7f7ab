package csv

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

const ones = 0x0101010101010101

// A speller appends rows.
type speller struct {
	dialect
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
	out := &textual.Output{To: w, AppendRow: s.appendRow}
	if !f.options.NoHeader {
		for _, c := range schema {
			out.Start = append(s.appendText(out.Start, []byte(c.Name)), s.delimiter)
		}
		out.Start = append(out.Start[:max(0, len(out.Start)-1)], '\n')
	}
	return out, nil
}

func (s *speller) appendRow(dst []byte, batch *column.Batch, row int) []byte {
	for c, v := range batch.Columns {
		if c > 0 {
			dst = append(dst, s.delimiter)
		}
		switch kind := v.Type.Kind; {
		case v.IsNull(row):
		case kind == column.Int && v.Type.Form == column.Plain && s.bareNumbers:
			dst = spelling.AppendInt(dst, v.Ints[row])
		case kind == column.String:
			dst = s.appendText(dst, v.Bytes(row))
		case kind < column.String && s.bareNumbers:
			dst = s.encoder.Printer.Append(dst, v, row)
		default:
			s.scratch = s.encoder.AppendText(s.scratch[:0], v, row)
			dst = s.appendText(dst, s.scratch)
		}
	}
	return append(dst, '\n')
}

func (s *speller) appendText(dst, text []byte) []byte {
	const short = 16
	if n := uint(len(text)); n-1 < short && cap(text) >= short && !s.lone {
		// Whole words take no branch on the length. What follows the text is shifted out.
		low, high := binary.LittleEndian.Uint64(text[:8]), binary.LittleEndian.Uint64(text[8:short])
		if s.suspects(low)<<((64-8*min(n, 8))&63)|s.suspects(high)<<(8*(short-n)) == 0 {
			return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, low), high)[:len(dst)+int(n)]
		}
	}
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
	for len(text) >= 8 && !s.lone && s.suspects(binary.LittleEndian.Uint64(text)) == 0 {
		text = text[8:]
	}
	for _, c := range text {
		if s.special[c] {
			return true
		}
	}
	return false
}
