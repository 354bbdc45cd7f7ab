package database

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// A statement is SQL and the values that are bound to it. No value is ever in its text.
type statement struct {
	text string
	args []driver.Value
}

func checkCount(placeholders int, args []driver.Value) error {
	if placeholders != len(args) {
		return typed.Refusef("it has %d placeholders, and %d values for them", placeholders, len(args))
	}
	return nil
}

// splitName cuts a name such as sales.orders at those dots that are not in quotes.
func splitName(name string) (parts []string, _ error) {
	part := regexp.MustCompile("^(?:\"((?:[^\"]|\"\")+)\"|`((?:[^`]|``)+)`|([^.]+))(\\.|$)")
	for rest := name; ; {
		found := part.FindStringSubmatch(rest)
		if found == nil || strings.Contains(name, "\x00") {
			return nil, fmt.Errorf("%q is not the name of a table", name)
		}
		parts = append(parts, strings.ReplaceAll(found[1], `""`, `"`)+strings.ReplaceAll(found[2], "``", "`")+found[3])
		if rest = rest[len(found[0]):]; found[4] == "" {
			return parts, nil
		}
	}
}

func quoteWith(mark, text string) string {
	return mark + strings.ReplaceAll(text, mark, mark+mark) + mark
}

// from returns what stands for the input after FROM.
func (r *Reader) from() string {
	if r.table == nil {
		return "(" + r.Query + "\n) as q" // the query may end in a comment
	}
	parts := make([]string, len(r.table))
	for i, part := range r.table {
		parts[i] = r.address.quote(part)
	}
	return strings.Join(parts, ".")
}

// over returns the statement that has the input between two pieces of SQL.
func (r *Reader) over(before, after string) statement {
	return statement{before + " from " + r.from() + after, slices.Clone(r.args)}
}

// A keyRange is the rows whose key is at least From and below To. The last range
// has the null keys too, and the zero range has all rows.
type keyRange struct {
	Key      string // in SQL
	From, To *string
}

func rangesOf(key string, cuts []string) []keyRange {
	ranges := make([]keyRange, len(cuts)+1)
	for i := range cuts {
		ranges[i].Key, ranges[i].To = key, &cuts[i]
		ranges[i+1].Key, ranges[i+1].From = key, &cuts[i]
	}
	return ranges
}

// selecting returns the statement that fetches some fields of the rows in a range.
func (r *Reader) selecting(fields []field, keys keyRange) statement {
	names := []string{"1"} // for a job that only counts
	for i, f := range fields {
		names = append(names[:i], r.address.quote(f.Name))
	}
	s := r.over("select "+strings.Join(names, ", "), "")
	compare := func(operator string, bound *string) string {
		placeholder, value := r.address.bind(len(s.args)+1, *bound)
		s.args = append(s.args, value)
		return keys.Key + operator + placeholder
	}
	var conditions []string
	if keys.From != nil {
		conditions = append(conditions, compare(" >= ", keys.From))
	}
	if keys.To != nil {
		conditions = append(conditions, compare(" < ", keys.To))
	}
	if conditions != nil {
		s.text += " where " + strings.Join(conditions, " and ")
	}
	if keys.From != nil && keys.To == nil && keys.Key != placeKey {
		s.text += " or " + keys.Key + " is null"
	}
	return s
}
