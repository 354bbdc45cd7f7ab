// Package textualtest reads and writes tables in memory for the tests of formats.
package textualtest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

// Schema makes a schema of names and types, or kinds, in turn.
func Schema(namesAndTypes ...any) (schema column.Schema) {
	for i := 0; i < len(namesAndTypes); i += 2 {
		t, isType := namesAndTypes[i+1].(*column.Type)
		if !isType {
			t = column.Of(namesAndTypes[i+1].(column.Kind))
		}
		schema = append(schema, column.Field{Name: namesAndTypes[i].(string), Type: t})
	}
	return schema
}

// A Result is what reading a file gave.
type Result struct {
	Rows      []string // each as JSON values with commas between them
	Positions []int64
	Bad       []string // each as "line: reason: text"
	Err       error

	// WrongGuesses counts the seams that did not meet.
	WrongGuesses int
}

// String joins the rows, the bad rows and the error with " | ".
func (r Result) String() string {
	parts := slices.Concat(r.Rows, r.Bad)
	if r.Err != nil {
		parts = append(parts, r.Err.Error())
	}
	return strings.Join(parts, " | ")
}

// Read reads a file in ranges of a size, or whole if that is 0.
func Read(t testing.TB, f tabular.Format, s *formattest.Store, columns column.Schema, size int64) Result {
	offsets := []int64{0}
	for offset := size; size > 0 && offset < s.File.Size; offset += size {
		offsets = append(offsets, offset)
	}
	return ReadRanges(t, f, s, columns, append(offsets, s.File.Size), false)
}

// ReadRanges reads the ranges between offsets.
func ReadRanges(t testing.TB, f tabular.Format, s *formattest.Store, columns column.Schema, offsets []int64, exact bool) (result Result) {
	var badPositions []int64
	var end int64
	encoder := jsonvalue.NewEncoder(nil)
	request := tabular.Request{Store: s, File: s.File, Columns: columns, Positions: true, Exact: exact, BadRow: func(position int64, reason error) error {
		badPositions, result.Bad = append(badPositions, position), append(result.Bad, reason.Error())
		return nil
	}}
	for i, offset := range offsets[1:] {
		if request.Offset, request.Length = offsets[i], offset-offsets[i]; request.Length == 0 && s.File.Size > 0 {
			continue
		}
		seam, err := f.Read(t.Context(), request, func(batch *column.Batch) bool {
			for row := range batch.Len {
				var values [][]byte
				for _, v := range batch.Columns[:len(columns)] {
					values = append(values, encoder.Append(nil, v, row))
				}
				result.Rows = append(result.Rows, string(bytes.Join(values, []byte(","))))
			}
			result.Positions = append(result.Positions, batch.Columns[len(columns)].Ints...)
			return true
		})
		if seam.Checked && seam.Start != end {
			result.WrongGuesses++
		}
		if end, result.Err = seam.End, err; err != nil {
			return result
		}
	}
	if result.WrongGuesses == 0 {
		result.Err = locate(t, f, s, badPositions, result.Bad)
	}
	return result
}

func locate(t testing.TB, f tabular.Format, s *formattest.Store, positions []int64, reasons []string) error {
	if len(positions) == 0 {
		return nil
	}
	return f.Locate(t.Context(), s, s.File, positions, func(line int64, text []byte) {
		reasons[0], reasons = fmt.Sprintf("%d: %s: %s", line, reasons[0], text), reasons[1:]
	})
}

// Convert reads a file in one format, and returns it written in another.
func Convert(t testing.TB, from tabular.Format, s *formattest.Store, columns column.Schema, to tabular.Format) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := to.NewWriter(t.Context(), &out, columns)
	if err != nil {
		t.Fatal(err)
	}
	_, readErr := from.Read(t.Context(), tabular.Request{Store: s, File: s.File, Length: s.File.Size, Columns: columns}, func(batch *column.Batch) bool {
		err = w.Write(batch)
		return err == nil
	})
	if err := errors.Join(readErr, err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
