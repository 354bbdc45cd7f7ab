// Package tabbed spells rows as lines for another program, and reads them back.
//
// Tabs stand between the fields. There is no header and no quoting, so tools such
// as cut and awk see every field. In a value, a tab, a line feed, a carriage
// return and a backslash are \t, \n, \r and \\. A null is \N.
package tabbed

import (
	"bytes"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/scan"
)

const null = `\N`

var (
	escapes   = [256]byte{'\t': 't', '\n': 'n', '\r': 'r', '\\': '\\'}
	unescaper = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\\`, `\`)
)

// A Speller turns rows into lines. It is not safe for concurrent use.
type Speller struct {
	out   textual.Output
	lines bytes.Buffer
}

// NewSpeller returns a speller that shows instants in a zone.
func NewSpeller(schema column.Schema, zone *time.Location) *Speller {
	s, encoder := new(Speller), jsonvalue.NewEncoder(zone)
	encoder.Printer.ISO = true
	s.out = textual.Output{To: &s.lines, Separator: "\n", Null: null, Printer: encoder.Printer, Special: scan.NewSet('\t', '\n', '\r', '\\')}
	var value []byte
	s.out.AppendValue = func(dst []byte, v *column.Vector, row int) []byte {
		value = encoder.AppendText(value[:0], v, row)
		return appendEscaped(dst, value)
	}
	for i, c := range schema {
		s.out.Fields = append(s.out.Fields, textual.Field{Before: "\t"[:min(i, 1)], Printed: c.Type.Kind < column.String})
	}
	s.out.BeginPiece()
	return s
}

// Lines returns some rows, at least one, with line feeds between them. They are valid until the next call.
func (s *Speller) Lines(b *column.Batch) []byte {
	s.lines.Reset()
	_ = s.out.Write(b) // a buffer takes everything
	return s.lines.Bytes()[1:]
}

func appendEscaped(dst, value []byte) []byte {
	start := 0
	for i, c := range value {
		if escapes[c] != 0 {
			dst, start = append(append(dst, value[start:i]...), '\\', escapes[c]), i+1
		}
	}
	return append(dst, value[start:]...)
}
