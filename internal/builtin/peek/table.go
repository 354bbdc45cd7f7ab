package peek

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
)

// lineWidth is about how wide a table may get before values are cut, to no less
// than narrowest characters.
const lineWidth, narrowest = 400, 40

func (s *sample) writeTable(out *strings.Builder) {
	table, encoder := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), jsonvalue.NewEncoder(nil)
	cells, width := make([]string, len(s.schema)), max(lineWidth/max(len(s.schema), 1), narrowest)
	for i, c := range s.schema {
		cells[i] = cell(c.Name, width)
	}
	fmt.Fprintln(table, strings.Join(cells, "\t"))
	for row := range min(s.rows.Len, s.Rows) {
		for i, v := range s.rows.Columns {
			switch {
			case v.IsNull(row):
				cells[i] = "NULL"
			case v.Type.Kind == column.JSON:
				cells[i] = cell(string(jsonvalue.AppendText(nil, v.Bytes(row))), width)
			default:
				cells[i] = cell(string(encoder.AppendText(nil, v, row)), width)
			}
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a builder takes everything
}

func cell(text string, width int) string {
	if cut := fmt.Sprintf("%.*s", width, text); cut != text {
		text = cut + "..."
	}
	return harmless(text)
}

// harmless escapes what a terminal would act on, or would not show.
func harmless(text string) string {
	var shown strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || !strconv.IsPrint(r) {
			shown.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			shown.WriteRune(r)
		}
		text = text[size:]
	}
	return shown.String()
}
