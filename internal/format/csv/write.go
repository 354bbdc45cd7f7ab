package csv

import (
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/scan"
)

const ones = 0x0101010101010101

// A speller spells the fields that may need quotes.
type speller struct {
	dialect
	encoder *jsonvalue.Encoder
	special *scan.Set
	lone    bool // whether there is only one column
	scratch []byte

	delimiters, quotes uint64 // in each byte
}

// NewWriter implements tabular.Format. It writes UTF-8, and quotes a field only
// if it is empty text or holds a delimiter, a quote or a line break.
func (f *Format) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	s := &speller{dialect: f.given, encoder: jsonvalue.NewEncoder(f.options.Spelling.Zone), lone: len(schema) == 1}
	s.encoder.Printer.ISO = true
	s.delimiters, s.quotes = uint64(s.delimiter)*ones, uint64(s.quote)*ones
	special := []byte{s.delimiter, s.quote, '\n', '\r'}
	if s.lone { // nothing else would show a reader which is the delimiter
		special = append(special, ",;|\t"...)
	}
	s.special = scan.NewSet(special...)
	bareNumbers := !s.needsQuotes([]byte("0123456789+-.:Ttruefalsein"))
	out := &textual.Output{To: w, Ending: "\n", Printer: s.encoder.Printer, Special: s.special, AppendValue: s.appendField}
	var before []byte
	for _, c := range schema {
		out.Fields = append(out.Fields, textual.Field{Before: string(before), Printed: c.Type.Kind < column.String && bareNumbers})
		if !f.options.NoHeader {
			out.Start = s.appendText(append(out.Start, before...), []byte(c.Name))
		}
		before = []byte{s.delimiter}
	}
	if !f.options.NoHeader {
		out.Start = append(out.Start, '\n')
	}
	return out, nil
}

func (s *speller) appendField(dst []byte, v *column.Vector, row int) []byte {
	if v.Type.Kind == column.String {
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
	return slices.ContainsFunc(text, func(c byte) bool { return s.special.Has(c) }) // a method value is not inlined
}
