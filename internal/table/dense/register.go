package dense

import (
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A register numbers a few keys from 1, in the order in which they come. It takes a
// key in pieces of up to 16 bytes, and numbers each together with all before it.
type register struct {
	slots []piece // mostly free, so that a piece is nearly always in its first
	shift uint    // that leaves a place among them of a hash
	count int

	before []int64 // the numbers that are being extended, if some values are null
}

type piece struct {
	low, high uint64
	context   uint32 // the number of what came before, above how many bytes count
	number    uint32 // 0 if the slot is free
}

const (
	pieceBytes  = sortpartition.ShortKey
	slotBytes   = pieceBytes + 8
	lengthBits  = 5
	mostPieces  = 1 << 13
	fewestSlots = 1 << 11
	multiplier  = 0x5851f42d4c957f2d
	longestText = 4 * pieceBytes

	nullLength = pieceBytes + 2 // which no piece of a value has

	// unnumbered stands for a key that is too long, or that came too late.
	unnumbered = 1<<(32-lengthBits) - 1
)

func (r *register) home(low, high uint64, context uint32) uint64 {
	return ((uint64(context)*multiplier+low)*multiplier + high) * multiplier >> (r.shift & 63)
}

func (p *piece) is(low, high uint64, context uint32) bool {
	return (p.low^low)|(p.high^high)|uint64(p.context^context) == 0
}

// extend replaces each number with that of its key followed by the row's value.
func (r *register) extend(numbers []int64, v *column.Vector) {
	// Spreading out waits until now, when the list has been found worth going on with.
	if wanted := min(max(8*r.count, fewestSlots), 4*mostPieces); len(r.slots) < wanted {
		r.resize(1 << bits.Len(uint(wanted-1)))
	}
	if r.before = append(r.before[:0], numbers[:len(v.Nulls)]...); v.Type.InData() {
		r.extendByTexts(numbers, v.Data[:cap(v.Data)], v.Bounds[:2*len(numbers)])
	} else {
		r.extendByNumbers(numbers, v)
	}
	for i, null := range v.Nulls {
		if null {
			numbers[i] = r.number(0, 0, contextOf(r.before[i], nullLength))
		}
	}
}

func (r *register) extendByNumbers(numbers []int64, v *column.Vector) {
	values := v.Ints
	if v.Type.Kind == column.Float { // -0 and 0 get two numbers, which does no harm
		values = simd.View[int64](v.Floats)
	}
	for i, x := range values[:len(numbers)] {
		context := contextOf(numbers[i], 8)
		if p := &r.slots[r.home(uint64(x), 0, context)]; p.is(uint64(x), 0, context) {
			numbers[i] = int64(p.number)
		} else {
			numbers[i] = r.number(uint64(x), 0, context)
		}
	}
}

// contextOf is never 0, which keeps a free slot from matching.
func contextOf(before int64, length uint32) uint32 { return uint32(before)<<lengthBits + length + 1 }

func (r *register) extendByTexts(numbers []int64, data []byte, bounds []uint32) {
	for i := 0; i < len(numbers); i++ {
		if i = knownTexts(numbers, i, data, bounds, r.slots, r.shift); i < len(numbers) {
			numbers[i] = r.numberText(numbers[i], data[bounds[2*i]:bounds[2*i+1]])
		}
	}
}

func (r *register) numberText(number int64, text []byte) int64 {
	if len(text) > longestText {
		return unnumbered
	}
	for ; ; text = text[pieceBytes:] {
		whole := text[:cap(text)]
		if len(whole) < pieceBytes {
			var padded [pieceBytes]byte
			copy(padded[:], text)
			whole = padded[:]
		}
		low, high := sortpartition.Words((*[pieceBytes]byte)(whole), uint32(min(len(text), pieceBytes)))
		if number = r.number(low, high, contextOf(number, uint32(min(len(text), pieceBytes+1)))); len(text) <= pieceBytes {
			return number
		}
	}
}

func (r *register) number(low, high uint64, context uint32) int64 {
	p := r.slotFor(low, high, context)
	if p.number > 0 {
		return int64(p.number)
	} else if r.full() || context>>lengthBits == unnumbered {
		return unnumbered
	}
	r.count++
	if *p = (piece{low, high, context, uint32(r.count)}); 2*r.count > len(r.slots) {
		r.resize(2 * len(r.slots))
	}
	return int64(r.count)
}

func (r *register) full() bool { return r.count == mostPieces }

func (r *register) slotFor(low, high uint64, context uint32) *piece {
	for at := r.home(low, high, context); ; at = (at + 1) & uint64(len(r.slots)-1) {
		if p := &r.slots[at]; p.number == 0 || p.is(low, high, context) {
			return p
		}
	}
}

func (r *register) resize(slots int) {
	old := r.slots
	r.slots, r.shift = make([]piece, slots), uint(bits.LeadingZeros64(uint64(slots-1)))
	clear(r.slots) // a fresh page that is read before it is written faults twice, and interrupts every core
	for _, p := range old {
		if p.number > 0 {
			*r.slotFor(p.low, p.high, p.context) = p
		}
	}
}
