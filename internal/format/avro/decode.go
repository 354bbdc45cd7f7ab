package avro

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// maxFreeValues is how many more records or items than bytes a block may have.
// Only those of a type such as null take no bytes.
const maxFreeValues = 1 << 20

// maxValues bounds one record in memory, where a null struct of one byte has a
// value for each of its fields.
const maxValues = 1 << 26

// A cursor reads the records of a block. After an error it reads zeros, and the
// vectors that it was filling are useless.
type cursor struct {
	data   []byte
	at     int
	items  int // that lists and maps may yet have
	values int // in those of the current record, at most
	depth  int // of recursion
	err    error

	json  *jsonvalue.Encoder
	spare map[*node][]*column.Vector // for values on their way to JSON
}

func (c *cursor) start(data []byte) { c.data, c.at, c.items = data, 0, len(data)+maxFreeValues }

// finish checks that the records took all of the block.
func (c *cursor) finish() error {
	if c.at != len(c.data) {
		return typed.Corruptf("it has bytes after its last record")
	}
	return c.err
}

func (c *cursor) fail(err error) {
	if c.at = len(c.data); c.err == nil {
		c.err = err
	}
}

var errShort = typed.Corruptf("it runs past the end of the block")

func (c *cursor) long() int64 {
	if c.at+8 <= len(c.data) {
		if b := c.data[c.at]; b < 0x80 {
			c.at++
			return int64(b>>1) ^ -int64(b&1)
		}
		// With no branch on the length, which is seldom predictable.
		word := binary.LittleEndian.Uint64(c.data[c.at:])
		if ends := ^word & 0x8080808080808080; ends != 0 {
			c.at += bits.TrailingZeros64(ends)/8 + 1
			n := word & (ends ^ (ends - 1))
			n = n&0x007f007f007f007f | n&0x7f007f007f007f00>>1
			n = n&0x00003fff00003fff | n&0x3fff00003fff0000>>2
			n = n&0x000000000fffffff | n&0x0fffffff00000000>>4
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	var n uint64
	for at, shift := c.at, 0; at < len(c.data) && shift < 64; at, shift = at+1, shift+7 {
		b := c.data[at]
		if n |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			c.at = at + 1
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	c.fail(errShort)
	return 0
}

// take returns n bytes, or none after an error.
func (c *cursor) take(n int64) []byte {
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail(errShort)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

// choice reads which of n branches or symbols follows, or -1 after an error.
func (c *cursor) choice(n int) int {
	i := c.long()
	if uint64(i) >= uint64(n) || c.err != nil {
		c.fail(typed.Corruptf("a union or an enum has no choice %d", i))
		return -1
	}
	return int(i)
}

// branch returns the node of the value that follows, which is n unless that is
// a union. It is the common case of choice, short enough to be inlined.
func (c *cursor) branch(n *node) *node {
	if n.shape == union && c.at < len(c.data) {
		// The byte of a small number is its double, and any other turns large.
		if i := int(bits.RotateLeft8(c.data[c.at], -1)); i < len(n.children) && i < 64 {
			c.at++
			return n.children[i]
		}
	}
	return n
}

// run reads how many items come next in a list or a map, and their size in bytes, or -1.
func (c *cursor) run() (items int, size int64) {
	n, size := c.long(), int64(-1)
	if n < 0 {
		n, size = -n, c.long()
	}
	if uint64(n) > uint64(c.items) {
		c.fail(errShort)
		return 0, -1
	}
	c.items -= int(n)
	return int(n), size
}

// read appends a value to v.
func (c *cursor) read(n *node, v *column.Vector) {
	switch n = c.branch(n); n.shape {
	case nothing:
		v.AppendNull()
	case varint:
		appendNumber(v, c.long())
	case boolean, float, double:
		appendFixedWidth(v, c.take(widths[n.shape]))
	case counted:
		c.appendBytes(n, v, c.take(c.long()))
	case fixed:
		c.appendBytes(n, v, c.take(int64(n.size)))
	case enum:
		if i := c.choice(len(n.symbols)); i >= 0 {
			v.AppendBytes(n.symbols[i])
		}
	case record:
		for i, field := range n.children {
			if into := n.into[i]; into != unwanted {
				c.read(field, v.Children[into])
			} else {
				c.skip(field)
			}
		}
		v.Added()
	case array, pairs:
		c.readItems(n, v)
	case mixed:
		if i := c.choice(len(n.children)); i >= 0 {
			c.readAsJSON(n.children[i], v)
		}
	case recursion:
		c.recur(func() { c.readAsJSON(n.children[0], v) })
	case union:
		if i := c.choice(len(n.children)); i >= 0 {
			c.read(n.children[i], v)
		}
	}
}

var widths = [...]int64{boolean: 1, float: 4, double: 8}

func appendNumber(v *column.Vector, n int64) {
	switch v.Type.Form {
	case column.Millis:
		v.AppendInt(typed.MillisToMicros(n))
	case column.Nanos:
		micros, beyond := typed.FloorDiv(n, 1000)
		v.AppendWide(beyond, micros)
	default:
		v.AppendInt(n)
	}
}

func appendFixedWidth(v *column.Vector, b []byte) {
	switch len(b) {
	case 1:
		v.AppendInt(int64(min(b[0], 1)))
	case 4:
		v.AppendFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	case 8:
		v.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	}
}

func (c *cursor) appendBytes(n *node, v *column.Vector, b []byte) {
	switch {
	case c.err != nil:
	case n.typ.Kind == column.Decimal:
		if v.AppendInt(0); n.typ.HasHigh() {
			v.High = append(v.High, 0)
		}
		if err := typed.SetDecimal(v, v.Len-1, b); err != nil {
			c.fail(err)
		}
	case n.shape == fixed && n.typ.Form == column.UUID:
		v.Extend(typed.AppendUUIDText(v.Data, b))
	default:
		v.AppendBytes(b)
	}
}

func (c *cursor) readItems(n *node, v *column.Vector) {
	first := v.Children[0].Len
	for items, _ := c.run(); items > 0; items, _ = c.run() {
		if c.values += items * n.weight; c.values > maxValues {
			c.fail(typed.Refusef("it holds more than %d values", maxValues))
		}
		for ; items > 0 && c.err == nil; items-- {
			for i, child := range n.children {
				c.read(child, v.Children[i])
			}
		}
	}
	v.AppendRange(first, v.Children[0].Len)
}

func (c *cursor) readAsJSON(n *node, v *column.Vector) {
	if c.json == nil {
		c.json, c.spare = jsonvalue.NewEncoder(nil), map[*node][]*column.Vector{}
		c.json.Printer.ISO = true
	}
	var value *column.Vector
	if spare := c.spare[n]; len(spare) > 0 {
		value, c.spare[n] = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		value = column.NewVector(n.typ)
	}
	switch c.read(n, value); {
	case c.err != nil:
	case value.IsNull(0):
		v.AppendNull()
	default:
		v.Extend(c.json.Append(v.Data, value, 0))
	}
	value.Reset()
	c.spare[n] = append(c.spare[n], value)
}

func (c *cursor) recur(visit func()) {
	if c.depth++; c.depth > typed.MaxDepth {
		c.fail(typed.Refusef("a record is nested in itself more than %d deep", typed.MaxDepth))
	}
	if c.err == nil {
		visit()
	}
	c.depth--
}

func (c *cursor) skip(n *node) {
	switch n = c.branch(n); n.shape {
	case nothing:
	case varint, enum:
		c.long()
	case boolean, float, double:
		c.take(widths[n.shape])
	case counted:
		c.take(c.long())
	case fixed:
		c.take(int64(n.size))
	case union, mixed:
		if i := c.choice(len(n.children)); i >= 0 {
			c.skip(n.children[i])
		}
	case record:
		c.skipEach(n.children)
	case array, pairs:
		for items, size := c.run(); items > 0; items, size = c.run() {
			if size >= 0 {
				c.take(size)
				continue
			}
			for ; items > 0 && c.err == nil; items-- {
				c.skipEach(n.children)
			}
		}
	case recursion:
		c.recur(func() { c.skipEach(n.children) })
	}
}

func (c *cursor) skipEach(nodes []*node) {
	for _, n := range nodes {
		c.skip(n)
	}
}
