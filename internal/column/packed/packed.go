// Package packed turns a column batch into bytes and back, so that it can be kept.
//
// The bytes are the number of rows, and then one vector after the other: its nulls,
// and its values much as they lie in memory. Integers are distances from the least,
// in as few bytes each as the farthest needs. Only the program that packed a batch
// reads it, so the bytes have no version and are not checked.
package packed

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A Packer packs batches. Its zero value is ready to use.
type Packer struct {
	data    []byte
	lengths []int64
	narrow  []uint32
	levels  []*level // by how many lists a vector lies in
}

// A level has what it takes to gather the elements of lists.
type level struct {
	rows      []uint32
	selection column.Selection
}

// Pack returns the bytes of b, which are valid until the next call.
func (p *Packer) Pack(b *column.Batch) []byte {
	p.data = binary.LittleEndian.AppendUint32(p.data[:0], uint32(b.Len))
	for _, v := range b.Columns {
		p.putVector(v, b.Len, 0)
	}
	return p.data
}

func (p *Packer) putVector(v *column.Vector, n, depth int) {
	if len(v.Nulls) == 0 {
		p.data = append(p.data, 0)
	} else {
		p.data = append(append(p.data, 1), memory.Bytes(v.Nulls[:n])...)
	}
	switch t := v.Type; {
	case t.InInts():
		if p.putInts(v.Ints[:n]); t.HasHigh() {
			p.putInts(v.High[:n])
		}
	case t.Kind == column.Float:
		p.data = append(p.data, memory.Bytes(v.Floats[:n])...)
	case t.InData():
		p.putTexts(v, n)
	case t.Kind == column.Struct:
		for _, field := range v.Children {
			p.putVector(field, n, depth)
		}
	case t.Kind != column.Null:
		p.putElements(v, n, depth)
	}
}

func (p *Packer) putInts(numbers []int64) {
	least, most, _ := simd.Stretch(math.MaxInt64, math.MinInt64, numbers)
	p.data, p.narrow = binary.LittleEndian.AppendUint64(p.data, uint64(least)), reuse.Slice(p.narrow, len(numbers))
	switch room, farthest := memory.Bytes(p.narrow), uint64(most-least); {
	case farthest <= math.MaxUint8:
		p.data = append(append(p.data, 1), narrowed[uint8](room, numbers, least)...)
	case farthest <= math.MaxUint16:
		p.data = append(append(p.data, 2), narrowed[uint16](room, numbers, least)...)
	case farthest <= math.MaxUint32:
		simd.Places(p.narrow, numbers, least, math.MaxUint32)
		p.data = append(append(p.data, 4), room...)
	default:
		p.data = append(append(p.data, 8), memory.Bytes(numbers)...)
	}
}

type distance interface{ uint8 | uint16 }

func narrowed[T distance](room []byte, numbers []int64, least int64) []byte {
	distances := memory.As[T](room)[:len(numbers)]
	for i, n := range numbers {
		distances[i] = T(n - least)
	}
	return memory.Bytes(distances)
}

// putLengths returns what it has put, which lasts until its next call. A null has none.
func (p *Packer) putLengths(v *column.Vector, n int) (lengths []int64, total int) {
	p.lengths = reuse.Slice(p.lengths, n)
	for i := range p.lengths {
		start, end := v.Range(i)
		if v.IsNull(i) {
			end = start
		}
		p.lengths[i], total = int64(end-start), total+end-start
	}
	p.putInts(p.lengths)
	return p.lengths, total
}

// shortText is a length that is moved without a call.
const shortText = 32

func (p *Packer) putTexts(v *column.Vector, n int) {
	lengths, total := p.putLengths(v, n)
	at := len(p.data)
	data := slices.Grow(p.data, total+shortText)[:at+total+shortText]
	for i, length := range lengths {
		if text := v.Data[v.Bounds[2*i]:]; length <= shortText && len(text) >= shortText {
			*(*[shortText]byte)(data[at:]) = [shortText]byte(text)
		} else {
			copy(data[at:], text[:length])
		}
		at += int(length)
	}
	p.data = data[:at]
}

func (p *Packer) putElements(v *column.Vector, n, depth int) {
	if depth == len(p.levels) {
		p.levels = append(p.levels, new(level))
	}
	l := p.levels[depth]
	lengths, _ := p.putLengths(v, n)
	l.rows = l.rows[:0]
	for i, length := range lengths {
		for element := range uint32(length) {
			l.rows = append(l.rows, v.Bounds[2*i]+element)
		}
	}
	for _, child := range v.Children {
		p.putVector(l.selection.Of(child, l.rows), len(l.rows), depth+1)
	}
}

// An Unpacker makes batches of one schema from what a [Packer] gave.
type Unpacker struct {
	batch   *column.Batch
	rest    []byte
	lengths []int64
	narrow  []uint32
}

// NewUnpacker returns an unpacker for a schema.
func NewUnpacker(schema column.Schema) *Unpacker { return &Unpacker{batch: column.NewBatch(schema)} }

// Unpack returns a batch that is valid until the next call. Its texts lie in data.
func (u *Unpacker) Unpack(data []byte) *column.Batch {
	u.batch.Len, u.rest = int(binary.LittleEndian.Uint32(data)), data[4:]
	for _, v := range u.batch.Columns {
		u.getVector(v, u.batch.Len)
	}
	return u.batch
}

func (u *Unpacker) take(n int) (taken []byte) {
	taken, u.rest = u.rest[:n], u.rest[n:]
	return taken
}

func (u *Unpacker) fill(dst []byte) { copy(dst, u.take(len(dst))) }

func (u *Unpacker) getVector(v *column.Vector, n int) {
	if v.Resize(n); u.take(1)[0] == 1 {
		v.Nulls = reuse.Slice(v.Nulls, n)
		u.fill(memory.Bytes(v.Nulls))
	}
	switch t := v.Type; {
	case t.InInts():
		if u.getInts(v.Ints); t.HasHigh() {
			u.getInts(v.High)
		}
	case t.Kind == column.Float:
		u.fill(memory.Bytes(v.Floats))
	case t.InData():
		v.Data = u.take(u.getBounds(v))
	case t.Kind != column.Null:
		if t.Kind != column.Struct {
			n = u.getBounds(v)
		}
		for _, child := range v.Children {
			u.getVector(child, n)
		}
	}
}

func (u *Unpacker) getInts(numbers []int64) {
	least, width := int64(binary.LittleEndian.Uint64(u.take(8))), int(u.take(1)[0])
	if width == 8 {
		u.fill(memory.Bytes(numbers))
		return
	}
	u.narrow = reuse.Slice(u.narrow, len(numbers))
	aligned := memory.Bytes(u.narrow)[:width*len(numbers)]
	switch u.fill(aligned); width {
	case 1:
		widen(numbers, aligned, least)
	case 2:
		widen(numbers, memory.As[uint16](aligned), least)
	default:
		simd.Widen(numbers, u.narrow, least)
	}
}

func widen[T distance](numbers []int64, distances []T, least int64) {
	for i, d := range distances[:len(numbers)] {
		numbers[i] = least + int64(d)
	}
}

// getBounds lays the values of v end to end, and returns where they end.
func (u *Unpacker) getBounds(v *column.Vector) int {
	u.lengths = reuse.Slice(u.lengths, v.Len)
	u.getInts(u.lengths)
	var end uint32
	for i, length := range u.lengths {
		v.Bounds[2*i], v.Bounds[2*i+1] = end, end+uint32(length)
		end += uint32(length)
	}
	return int(end)
}
