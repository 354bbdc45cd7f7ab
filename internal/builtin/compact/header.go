package compact

import (
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/csv"
)

// A header is kept only once, so a row of data that was taken for one would be lost. And
// files with no header may well start with the same row. So unless the user says what
// it is, a first row counts as a header only where the rows below show that it is none
// of them.

const errUnsureOfHeader unsuited = "its first row may be a header or data; give --header or --no-header"

// showsHeader reports whether no name looks like a value, and one stands above nothing else.
func showsHeader(p csv.Preamble) bool {
	if slices.ContainsFunc(p.Columns, func(c column.Field) bool { return looksLikeValue(c.Name) }) {
		return false
	}
	for i, name := range p.Header {
		values, others := 0, 0
		for _, row := range p.Sample {
			switch {
			case i >= len(row) || looksMissing(row[i]):
			case looksLikeValue(row[i]):
				values++
			default:
				others++
			}
		}
		if values > 0 && others == 0 && !looksMissing(name) && !strings.ContainsAny(name[:1], "0123456789+-.") {
			return true
		}
	}
	return false
}

// looksLikeValue reports whether a cell is a number, a date or a time.
func looksLikeValue(cell string) bool {
	return strings.Trim(cell, "0123456789+-.,:/ TZ") == "" && strings.ContainsAny(cell, "0123456789")
}

// looksMissing knows what programs write in the place of a number.
func looksMissing(cell string) bool {
	words := []string{"", "n", "na", "n/a", "nan", "nat", "nil", "none", "null", "inf", "infinity", "missing", "undefined", "unknown"}
	return slices.Contains(words, strings.ToLower(strings.Trim(cell, `+-.?#\()<>`)))
}
