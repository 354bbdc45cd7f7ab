package report

import (
	"bytes"
	"fmt"
	"html"
)

// A page is HTML in the making. It stands in for html/template, whose use of
// reflection would keep every method of the program in the binary.
type page struct{ bytes.Buffer }

// put writes markup, which must be a constant. Whatever is not a number among its
// arguments stays text, within an element or a quoted attribute.
func (p *page) put(markup string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case int, int64, float64:
			safe[i] = arg
		default:
			safe[i] = html.EscapeString(Printable(fmt.Sprint(arg)))
		}
	}
	fmt.Fprintf(p, markup+"\n", safe...)
}

// table writes a heading and its table, unless that has no rows. A column whose
// name starts with # holds figures.
func (p *page) table(heading string, columns []string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	p.put(`<h2>%s</h2><div class="scroll"><table><tr>`, heading)
	classes := make([]string, len(columns))
	for i, name := range columns {
		if name[0] == '#' {
			classes[i], name = "figure", name[1:]
		}
		p.put(`<th class="%s">%s</th>`, classes[i], name)
	}
	for _, row := range rows {
		p.put(`</tr><tr>`)
		for i, cell := range row {
			class := classes[i]
			if status, ok := cell.(Status); ok {
				class = string(status)
			}
			p.put(`<td class="%s">%v</td>`, class, cell)
		}
	}
	p.put(`</tr></table></div>`)
}

func rowsOf[T any](items []T, row func(T) []any) (rows [][]any) {
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return rows
}
