package peek

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// writeColumns writes the keys to paste into an input of a job file.
func (s *sample) writeColumns(out *strings.Builder) {
	if s.Format == nil {
		return
	}
	fmt.Fprintf(out, "\nformat: %s\n", s.Format.Name)
	for _, option := range [][2]string{{"delimiter", s.Delimiter}, {"encoding", s.Encoding}, {"records", s.Records}} {
		if option[1] != "" {
			fmt.Fprintf(out, "%s: %s\n", option[0], yamlText(option[1]))
		}
	}
	if s.NoHeader {
		out.WriteString("header: false\n")
	}
	out.WriteString("columns:")
	if len(s.schema) > 0 && s.schema[0].Type.Undeclared {
		fmt.Fprintf(out, " # guessed from the first %d rows", s.rows.Len)
	}
	out.WriteString("\n")
	for i, c := range s.schema {
		line, t := "  %s: %s\n", expr.Plain(c.Type)
		if c.Type.Undeclared {
			t = s.guess(s.rows.Columns[i])
		} else if t.Kind == column.Null || !t.Equal(c.Type) {
			line = "  # %s: %s (keeps the file's own type unless it is declared)\n"
		}
		fmt.Fprintf(out, line, yamlText(c.Name), yamlText(t.String()))
	}
}

func yamlText(text string) string {
	if regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(text) {
		return text
	}
	return strconv.Quote(text) // YAML knows Go's escapes
}

// guess returns the first type that holds every value, and drops no leading zero.
func (s *sample) guess(v *column.Vector) *column.Type {
	if v.Type.Kind == column.JSON {
		switch {
		case some(v, `^[\[{]`):
			return column.Of(column.JSON)
		case some(v, `^"[-+]?[\d.]*"$`):
			return column.Of(column.String) // its writer did not mean a number
		}
		v = new(jsonvalue.Unquoter).Of(v)
	}
	candidates := []*column.Type{column.Of(column.Date), column.Of(column.Timestamp), column.Of(column.Bool)}
	switch {
	case !some(v, `\S`), some(v, `^\s*(\+\d+|0\d+|\d{19,})\s*$`):
		candidates = nil
	case some(v, `:\d\d`):
		candidates = candidates[1:]
	case some(v, `[.,]\d\d$`) && !some(v, `[.,]\d$|[.,]\d{3,}$`):
		candidates = append(candidates, column.DecimalOf(column.NarrowDigits, 2), column.Of(column.Float))
	case some(v, `^[-\d]*\.\d+$`):
		candidates = []*column.Type{column.Of(column.Float)}
	default:
		candidates = append([]*column.Type{column.Of(column.Int), column.Of(column.Float)}, candidates...)
	}
	parser := spelling.NewParser(s.Spelling)
	parser.BlankIsNull = !s.Format.Schemaless
	for _, t := range candidates {
		if len(parser.Parse(column.NewVector(t), v, nil)) == 0 {
			return t
		}
	}
	return column.Of(column.String)
}

// some reports whether any value matches a pattern.
func some(v *column.Vector, pattern string) bool {
	expression := regexp.MustCompile(pattern)
	for row := range v.Len {
		if !v.IsNull(row) && expression.Match(v.Bytes(row)) {
			return true
		}
	}
	return false
}
