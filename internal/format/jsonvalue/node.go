package jsonvalue

import (
	"bytes"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

// A token is where a value lies. The zero token is an absent value.
type token struct{ start, end uint32 }

// A node gathers the values of a column, or of a part of a nested one.
type node struct {
	name     string
	tokens   []token
	escaping escaping // of those that are strings
	shape    shape
	children []*node
	out      *column.Vector

	raw      column.Vector
	unquoter Unquoter
	own      []byte
}

func newNode(name string, t *column.Type) *node {
	n := &node{name: name, out: &column.Vector{Type: t}, raw: column.Vector{Type: column.Of(column.JSON)}}
	for _, f := range t.Fields {
		child := newNode(f.Name, f.Type)
		n.children, n.out.Children = append(n.children, child), append(n.out.Children, child.out)
	}
	if t.Kind == column.Struct {
		n.shape.nodes, n.shape.byName = n.children, map[string]*node{}
		for _, child := range n.children {
			n.shape.byName[strings.ToLower(child.name)] = child
		}
		for _, child := range n.children {
			n.shape.byName[child.name] = child
		}
	}
	return n
}

// resize keeps the tokens before row from, and makes those up to rows absent.
func (n *node) resize(from, rows int) {
	if n.tokens = append(n.tokens[:from], make([]token, rows-from)...); from == 0 {
		n.escaping = 0
	}
	for _, field := range n.shape.nodes {
		field.resize(from, rows)
	}
}

// convert fills n.out from the first rows of its tokens.
func (d *Decoder) convert(n *node, rows int, failures []spelling.Failure) []spelling.Failure {
	raw := d.rawValues(n, rows)
	switch n.out.Type.Kind {
	case column.Struct:
		failures = expect('{', n, failures)
		for _, field := range n.children {
			first := len(failures)
			failures = d.convert(field, rows, failures)
			spelling.Within(field.name, failures[first:])
		}
		return failures
	case column.List:
		return d.convertItems(n, expect('[', n, failures))
	case column.Map:
		return d.convertItems(n, expect('{', n, failures))
	case column.JSON:
		if n.out.Type.Undeclared && n.escaping&needless != 0 {
			d.respell(n)
		}
	case column.Int, column.Float, column.Decimal:
		return d.convertNumbers(n, failures)
	default:
		raw = n.unquoter.of(raw, n.escaping != 0)
	}
	if n.out.Type.Kind != column.Bytes && n.out.Type.InData() && !d.isUTF8 {
		failures = spelling.CheckUTF8(raw, failures)
	}
	return d.parser.Parse(n.out, raw, failures)
}

// rawValues returns n's tokens as a vector, in which a JSON null is a null.
func (d *Decoder) rawValues(n *node, rows int) *column.Vector {
	raw := &n.raw
	raw.Resize(rows)
	data, bounds := d.data[:len(d.data)-padding], raw.Bounds
	for i, t := range n.tokens[:rows] {
		if bounds[2*i], bounds[2*i+1] = t.start, t.end; t.end == 0 || data[t.start] == 'n' {
			raw.SetNull(i)
		}
	}
	raw.Data = data
	return raw
}

// expect gives a nested vector its nulls, and fails values that open otherwise.
func expect(opener byte, n *node, failures []spelling.Failure) []spelling.Failure {
	what := "object"
	if opener == '[' {
		what = "array"
	}
	n.out.Resize(n.raw.Len)
	n.out.Nulls = append(n.out.Nulls, n.raw.Nulls...)
	for i, t := range n.tokens[:n.raw.Len] {
		if !n.raw.IsNull(i) && n.raw.Data[t.start] != opener {
			n.out.SetNull(i)
			failures = append(failures, spelling.Failure{Row: i, Err: fmt.Errorf("expected a JSON %s and found %q", what, spelling.Excerpt(n.raw.Bytes(i)))})
		}
	}
	return failures
}

// convertItems reads a list's elements, or a map's keys and values.
func (d *Decoder) convertItems(n *node, failures []spelling.Failure) []spelling.Failure {
	out, room := n.out, 0
	d.row, d.depth = 0, 0
	for i := range out.Len {
		out.Bounds[2*i] = uint32(d.row)
		for at, found := uint(n.tokens[i].start), !out.IsNull(i); found; {
			for _, child := range n.children {
				if at, found = d.nextItem(at); !found {
					break
				}
				if d.row == room {
					room = 2*room + 64
					for _, child := range n.children {
						child.resize(d.row, room)
					}
				}
				at = d.note(at, child)
			}
			if found {
				d.row++
			}
		}
		out.Bounds[2*i+1] = uint32(d.row)
	}
	first, items := len(failures), d.row
	for _, child := range n.children {
		failures = d.convert(child, items, failures)
	}
	for f := first; f < len(failures); f++ {
		failures[f].Row = sort.Search(out.Len, func(i int) bool { return int(out.Bounds[2*i+1]) > failures[f].Row })
	}
	return failures
}

// convertNumbers reads numbers as JSON spells them, and strings as the options say.
func (d *Decoder) convertNumbers(n *node, failures []spelling.Failure) []spelling.Failure {
	raw := &n.raw
	d.quoted = d.quoted[:0]
	for i, t := range n.tokens[:raw.Len] {
		if t.end > 0 && raw.Data[t.start] == '"' {
			d.quoted = append(d.quoted, uint32(i))
		}
	}
	if len(d.quoted) == 0 {
		return d.jsonNumbers.Parse(n.out, raw, failures)
	}
	first, parsed := len(failures), &d.fromStrings
	parsed.Type = n.out.Type
	failures = d.parser.Parse(parsed, n.unquoter.of(d.selection.Of(raw, d.quoted), n.escaping != 0), failures)
	for f := first; f < len(failures); f++ {
		failures[f].Row = int(d.quoted[failures[f].Row])
	}
	for _, row := range d.quoted {
		raw.SetNull(int(row))
	}
	failures = d.jsonNumbers.Parse(n.out, raw, failures)
	for i, row := range d.quoted {
		if n.out.Nulls[row] = parsed.IsNull(i); parsed.Type.Kind == column.Float {
			n.out.Floats[row] = parsed.Floats[i]
		} else {
			n.out.SetInt128(int(row), parsed.Int128(i))
		}
	}
	return failures
}

// respell gives every string its shortest escapes, so that equal strings have equal text.
func (d *Decoder) respell(n *node) {
	raw := &n.raw
	n.own = rewrite(raw, n.own, func(dst []byte, i int) []byte {
		value := raw.Bytes(i)
		if value[0] != '"' || bytes.IndexByte(value, '\\') < 0 || !d.isUTF8 && !utf8.Valid(value) {
			return append(dst, value...)
		}
		return appendRespelled(dst, value)
	})
}
