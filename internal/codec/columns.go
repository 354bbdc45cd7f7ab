package codec

import (
	"encoding/binary"
	"time"

	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// A batch of values is decoded a field at a time. Within one value each field waits
// for the length of the one before, but those of different values do not, and a loop
// over one kind of field has few branches.

// columns is a batch on its way. Each value has a place in data, of its next field.
type columns struct {
	data   []byte
	places []uint32
	arena  *Arena
}

// placesFor returns room for the places of n values.
func (a *Arena) placesFor(n int) []uint32 {
	a.places = reuse.Slice(a.places, n)
	return a.places
}

// placesAfter returns the places that lie skip bytes after the starts in bounds.
func (a *Arena) placesAfter(bounds []uint32, skip int) []uint32 {
	places := a.placesFor(len(bounds) / 2)
	for i := range places {
		places[i] = bounds[2*i] + uint32(skip)
	}
	return places
}

func (p *program) decodeColumns(data []byte, places []uint32, values stride.Run, a *Arena) {
	c := columns{data[:cap(data)], places, a}
	for i := range p.ops {
		switch o := &p.ops[i]; o.kind {
		case opWords:
			for at := 0; at < o.n; at += 8 {
				c.decodeWords(values.Field(o.offset + uintptr(at)))
			}
		case opString:
			c.decodeStrings(values.Field(o.offset))
		case opTime:
			c.decodeTimes(values.Field(o.offset))
		default:
			field := program{ops: p.ops[i : i+1]}
			for j, at := range c.places {
				c.moveTo(j, field.decodeValue(c.data[at:], values.From(j).First, a, 0))
			}
		}
	}
}

// moveTo notes that value i goes on with rest, which is an end of the data.
func (c *columns) moveTo(i int, rest []byte) { c.places[i] = uint32(len(c.data) - len(rest)) }

func (c *columns) decodeWords(words stride.Run) {
	data, places := c.data, c.places
	for i, at := range places {
		if at := uint(at); at+8 <= uint(len(data)) {
			if x, length := leadingUvarint(binary.LittleEndian.Uint64(data[at : at+8])); length <= 8 {
				*stride.At[int64](words, i), places[i] = unzigzag(x), uint32(at)+uint32(length)
				continue
			}
		}
		x, rest := varint(data[at:])
		*stride.At[int64](words, i) = x
		c.moveTo(i, rest)
	}
}

func (c *columns) decodeStrings(strings stride.Run) {
	c.arena.bounds = reuse.Slice(c.arena.bounds, 2*len(c.places))
	data, places, bounds := c.data, c.places, simd.Pairs(c.arena.bounds)
	for i, at := range places {
		start, length := at+1, uint32(data[at])
		if length >= 0x80 {
			text, rest := takeCounted(data[at:])
			start, length = uint32(len(data)-len(rest)-len(text)), uint32(len(text))
		}
		bounds[i][0], bounds[i][1], places[i] = start, start+length, start+length
	}
	c.arena.Fill(strings, data, c.arena.bounds)
}

func (c *columns) decodeTimes(times stride.Run) {
	data, places := c.data, c.places
	for i, at := range places {
		t := stride.At[time.Time](times, i)
		if at := uint(at); at+32 <= uint(len(data)) {
			src := (*[32]byte)(data[at : at+32])
			seconds, first := leadingUvarint(binary.LittleEndian.Uint64(src[:]))
			nanos, second := leadingUvarint(binary.LittleEndian.Uint64(src[first&15:]))
			if offset := src[(first+second)&31]; first <= 8 && nanos < 1e9 && offset == 0 {
				*t, places[i] = time.Unix(unzigzag(seconds), int64(nanos)).UTC(), uint32(at)+uint32(first+second+1)
				continue
			}
		}
		c.moveTo(i, decodeTime(data[at:], t, c.arena))
	}
}
