package jsonvalue

import (
	"slices"

	"github.com/segmentio/asm/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/scan"
)

// A Decoder reads JSON values as one type, whose forms are plain. Fields that a
// Struct lacks are passed over, and those that an object lacks are null. A number
// may be in a string, and a String takes any value's text.
//
// It is not safe for concurrent use. What it returns is valid until the next call.
type Decoder struct {
	scanner
	root                *node
	parser, jsonNumbers *spelling.Parser
	isUTF8              bool // of the whole buffer

	copied      []byte
	bounds      []uint32
	quoted      []uint32
	selection   column.Selection
	fromStrings column.Vector

	keys []string
	seen map[string]bool
}

// NewDecoder returns a decoder.
func NewDecoder(t *column.Type, options spelling.Options) *Decoder {
	d := &Decoder{root: newNode("", t), parser: spelling.NewParser(options), jsonNumbers: spelling.NewParser(spelling.Options{Decimal: '.'})}
	d.parser.BlankIsNull = true
	return d
}

// Decode returns the values whose JSON text src holds. A row that is not JSON,
// or that has a part which does not fit, is appended to failures once or more;
// the row or that part of it is null.
func (d *Decoder) Decode(src *column.Vector, failures []spelling.Failure) (*column.Vector, []spelling.Failure) {
	d.loadCopy(src)
	return d.decode(d.bounds, failures)
}

// loadCopy gives each value the end that the scanner needs.
func (d *Decoder) loadCopy(src *column.Vector) {
	d.copied, d.bounds = d.copied[:0], d.bounds[:0]
	for i := range src.Len {
		start := len(d.copied)
		if src.IsNull(i) {
			d.copied = append(d.copied, "null\x00"...)
		} else {
			d.copied = append(append(d.copied, src.Bytes(i)...), 0)
		}
		d.bounds = append(d.bounds, uint32(start), uint32(len(d.copied)-1))
	}
	d.copied = slices.Grow(d.copied, padding)
	d.load(d.copied, acrossLines)
}

// DecodeLines is like Decode for the lines of data, each given as a start and an
// end. It leaves text where it is, unless data lacks a last line ending or spare
// capacity. A decoder takes either lines or vectors, never both.
func (d *Decoder) DecodeLines(data []byte, lines []uint32, failures []spelling.Failure) (*column.Vector, []spelling.Failure) {
	if last := len(data) - 1; last < 0 || data[last] != '\n' && data[last] != '\r' || cap(data)-len(data) < padding {
		d.copied = slices.Grow(append(append(d.copied[:0], data...), '\n'), padding)
		data = d.copied
	}
	d.load(data, inLine)
	return d.decode(lines, failures)
}

func (d *Decoder) decode(bounds []uint32, failures []spelling.Failure) (*column.Vector, []spelling.Failure) {
	rows := len(bounds) / 2
	d.root.resize(0, rows)
	for d.row = 0; d.row < rows; d.row++ {
		known := len(d.keys)
		if err := d.whole(uint(bounds[2*d.row]), uint(bounds[2*d.row+1]), d.root); err != nil {
			failures = append(failures, spelling.Failure{Row: d.row, Err: err})
			d.root.forget(d.row)
			d.forgetKeys(known)
		}
	}
	return d.finish(rows, failures)
}

func (d *Decoder) finish(rows int, failures []spelling.Failure) (*column.Vector, []spelling.Failure) {
	data := d.data[:len(d.data)-padding]
	d.isUTF8 = scan.IsASCII(data) || utf8.Valid(data)
	return d.root.out, d.convert(d.root, rows, failures)
}

// DecodeElements is like Decode for the objects, with commas between them, that
// data starts with. It stops before anything else, such as one that is cut short.
// It leaves text where it is, and borrows 64 bytes of spare capacity from data.
func (d *Decoder) DecodeElements(data []byte, failures []spelling.Failure) (*column.Vector, []spelling.Failure) {
	data = data[:len(data)+1]
	borrowed := &data[len(data)-1]
	defer func(was byte) { *borrowed = was }(*borrowed)
	*borrowed = 0
	d.load(data, acrossLines)
	d.root.resize(0, column.BatchRows)
	d.row, d.depth = 0, 0
	for at := d.skipSpace(0); d.row < column.BatchRows && data[at] == '{'; at = d.skipSpace(at + 1) {
		known := len(d.keys)
		if at = d.note(at, d.root); at == failed {
			d.root.forget(d.row)
			d.forgetKeys(known)
			break
		}
		d.row++
		if at = d.skipSpace(at); data[at] != ',' {
			break
		}
	}
	return d.finish(d.row, failures)
}

// Bounds returns where a row of the last DecodeElements lies in its data.
func (d *Decoder) Bounds(row int) (start, end int) {
	return int(d.root.tokens[row].start), int(d.root.tokens[row].end)
}

// forget makes a row absent.
func (n *node) forget(row int) {
	n.tokens[row] = token{}
	for _, field := range n.shape.nodes {
		field.forget(row)
	}
}

// Met reports whether some row of the last call had the given field of a Struct,
// even as a null.
func (d *Decoder) Met(field int) bool {
	return slices.ContainsFunc(d.root.children[field].tokens, func(t token) bool { return t.end > 0 })
}

// CollectKeys makes a new decoder remember the keys of the objects it reads, after some that are known.
func (d *Decoder) CollectKeys(known ...string) {
	d.seen = map[string]bool{}
	d.root.shape.met = func(key []byte) {
		if !d.seen[string(key)] {
			d.keys, d.seen[string(key)] = append(d.keys, string(key)), true
		}
	}
	for _, key := range known {
		d.root.shape.met([]byte(key))
	}
}

// Keys returns the keys collected, in the order in which they first came.
func (d *Decoder) Keys() []string { return d.keys }

// forgetKeys drops the keys that only a broken row has had.
func (d *Decoder) forgetKeys(keep int) {
	if keep == len(d.keys) {
		return
	}
	for _, key := range d.keys[keep:] {
		delete(d.seen, key)
	}
	sh := &d.root.shape
	d.keys, *sh = d.keys[:keep], shape{nodes: sh.nodes, byName: sh.byName, met: sh.met}
}
