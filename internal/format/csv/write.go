package csv

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

// A speller appends rows.
type speller struct {
	dialect
	encoder *jsonvalue.Encoder
	special [256]bool
	lone    bool // whether there is only one column
	scratch []byte

	// bareNumbers says that no number, bool or time can hold the delimiter.
	bareNumbers bool
}

// NewWriter implements tabular.Format. It writes UTF-8, and quotes a field only
// if it is empty text or holds a delimiter, a quote or a line break.
func (f *Format) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	s := &speller{dialect: f.given, encoder: jsonvalue.NewEncoder(f.options.Spelling.Zone)}
	s.encoder.Printer.ISO = true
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

func (s *speller) needsQuotes(text []byte) bool {
	const ones = 0x0101010101010101
	delimiters, quotes := uint64(s.delimiter)*ones, uint64(s.quote)*ones
	for ; len(text) >= 8 && !s.lone; text = text[8:] {
		// A byte that matches, or is no greater than CR, borrows into its top bit.
		w := binary.LittleEndian.Uint64(text)
		if (((w^delimiters)-ones)|((w^quotes)-ones)|(w-('\r'+1)*ones))&^w&(0x80*ones) != 0 {
			break
		}
	}
	for _, c := range text {
		if s.special[c] {
			return true
		}
	}
	return false
}
