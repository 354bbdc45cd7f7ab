package parquet

import (
	"encoding/binary"
	"io"
)

// A cursor walks Thrift's compact encoding, for the parts of the metadata that are too
// many to decode by reflection. After a fault it gives zeros.
type cursor struct {
	data  []byte
	at    int
	kind  byte // of the value at the cursor, or noValue once that is taken
	depth int
	err   error
}

const (
	noValue = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBytes
	thriftList
	thriftStruct = 12
)

func newCursor(data []byte) cursor { return cursor{data: data, kind: thriftStruct} }

func (c *cursor) fail(err error) {
	if c.at = len(c.data); c.err == nil {
		c.err = err
	}
}

// take passes the kind of the value, which must lie between two.
func (c *cursor) take(least, greatest byte) {
	if c.kind < least || c.kind > greatest {
		c.fail(errThriftShape)
	}
	c.kind = noValue
}

func (c *cursor) cut(n uint64) []byte {
	if n > uint64(len(c.data)-c.at) {
		c.fail(io.ErrUnexpectedEOF)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) nibbles() (high int, low byte) {
	if c.at >= len(c.data) {
		c.fail(io.ErrUnexpectedEOF)
		return 0, 0
	}
	b := c.data[c.at]
	c.at++
	return int(b >> 4), b & 15
}

func (c *cursor) varint() uint64 {
	value, n := binary.Uvarint(c.data[c.at:])
	if c.at += n; n <= 0 {
		c.fail(io.ErrUnexpectedEOF)
	}
	return value
}

func zigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

func (c *cursor) int64() int64 {
	c.take(thriftInt16, thriftInt64)
	return zigzag(c.varint())
}

func (c *cursor) int32() int32 { return int32(c.int64()) }

func (c *cursor) bytes() []byte {
	c.take(thriftBytes, thriftBytes)
	return c.cut(c.varint())
}

// fields calls visit at each field of a struct, and skips those that it leaves.
func (c *cursor) fields(visit func(id int)) {
	c.take(thriftStruct, thriftStruct)
	if c.depth++; c.depth > maxThriftDepth {
		c.fail(errThriftShape)
	}
	for id := 0; ; {
		var step int
		if step, c.kind = c.nibbles(); c.kind == noValue {
			break
		}
		if id += step; step == 0 {
			id = int(zigzag(c.varint()))
		}
		if visit(id); c.kind != noValue {
			c.skip()
		}
	}
	c.depth--
}

// elements calls visit at each element of a list, which it must take.
func (c *cursor) elements(visit func()) {
	c.take(thriftList, thriftList)
	short, kind := c.nibbles()
	n := uint64(short)
	if short == 15 {
		n = c.varint()
	}
	if n > maxThriftList || n > 0 && (kind == noValue || kind == thriftList) {
		c.fail(errThriftShape)
	}
	for ; n > 0 && c.err == nil; n-- {
		c.kind = max(kind, thriftByte) // here a bool has a byte
		visit()
	}
}

// skip passes the value, unless it is taken, and returns its encoding.
func (c *cursor) skip() []byte {
	start := c.at
	switch c.kind {
	case noValue, thriftTrue, thriftFalse:
	case thriftByte:
		c.cut(1)
	case thriftDouble:
		c.cut(8)
	case thriftBytes:
		c.bytes()
	case thriftList:
		c.elements(func() { c.skip() })
	case thriftStruct:
		c.fields(func(int) {})
	default:
		c.int64()
	}
	c.kind = noValue
	return c.data[start:c.at]
}
