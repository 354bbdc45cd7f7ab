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
	"github.com/rddbatch/rddbatch/internal/swar"
)

// A speller spells the fields that may need quotes.
type speller struct {
	dialect
	encoder *jsonvalue.Encoder
	special *scan.Set
	lone    bool // whether there is only one column
	scratch []byte
}

// NewWriter implements tabular.Format. It writes UTF-8, and quotes a field only
// if it is empty text or holds a delimiter, a quote or a line break.
func (f *Format) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	s := &speller{dialect: f.given, encoder: jsonvalue.NewEncoder(f.options.Spelling.Zone), lone: len(schema) == 1}
	s.encoder.Printer.ISO = true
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
	for i := 0; i < len(text); {
		word := swar.Load(text, i)
		found := swar.Equal(word, s.quote) | swar.Equal(word, s.escape)
		if dst = binary.LittleEndian.AppendUint64(dst, word); found == 0 && i+8 <= len(text) {
			i += 8
			continue
		}
		plain := min(swar.Before(found), len(text)-i)
		if dst, i = dst[:len(dst)-8+plain], i+plain; i < len(text) {
			dst, i = append(dst, s.escape, text[i]), i+1
		}
	}
	return append(dst, s.quote)
}

func (s *speller) needsQuotes(text []byte) bool {
	for !s.lone && len(text) >= 8 {
		word := binary.LittleEndian.Uint64(text)
		found := swar.Equal(word, s.delimiter) | swar.Equal(word, s.quote) | swar.Below(word, '\r'+1)
		if found == 0 {
			text = text[8:]
		} else if at := swar.Before(found); s.special.Has(text[at]) {
			return true
		} else {
			text = text[at+1:]
		}
	}
	return slices.ContainsFunc(text, func(c byte) bool { return s.special.Has(c) }) // a method value is not inlined
}
