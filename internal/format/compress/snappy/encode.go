package snappy

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
)

// A Shape says how the values of a column lie end to end.
type Shape int

// The shapes.
const (
	Unknown Shape = iota
	Words         // of 8 bytes
	Texts         // each after its length in 4 bytes
)

// BigEndian is the shape of numbers of some width that have their upper bytes first.
// They are treated as texts, since it is their starts that repeat.
func BigEndian(width int) Shape {
	if width <= lengthSize {
		return Unknown
	}
	return Shape(width)
}

// An Encoder compresses the blocks of one column. In many columns all that repeats is
// one end of each value: the upper bytes of a number, or the length and first letters
// of a code. Looking for just that is several times as quick as searching at every
// byte, and now and then the encoder tries on a sample whether it packs as well.
// Its zero value is ready to use.
type Encoder struct {
	untilTrial int  // blocks
	cut        uint // where in a value the part that is looked for starts or ends; 0 to search everywhere
}

const (
	trialEvery = 32       // blocks
	sampleSize = 32 << 10 // at most
	leastTried = 64 << 10 // a shorter block would not repay a trial
)

// Encode returns head and values as one block, in dst's memory if that is enough.
// Values that do not have the shape only pack less well.
func (e *Encoder) Encode(dst, head, values []byte, shape Shape) []byte {
	dst = slices.Grow(dst[:0], s2.MaxEncodedLen(len(head))+s2.MaxEncodedLen(len(values))+len(values)/4+margin)
	if e.untilTrial--; e.untilTrial < 0 && shape != Unknown && len(values) >= leastTried {
		e.untilTrial, e.cut = trialEvery, shape.bestCut(dst, values[:min(len(values)/4, sampleSize)])
	}
	return shape.append(appendHead(dst, head, values), values, e.cut)
}

func (s Shape) bestCut(dst, sample []byte) (best uint) {
	spare, least := appendHead(dst, nil, sample), math.MaxInt
	first, last := uint(1), uint(mostLow)
	if s != Words {
		first, last = min(s.sharedLetters(sample)+1, mostLetters), mostLetters
	}
	for cut := first; cut <= last; cut++ {
		if size := len(s.append(spare, sample, cut)); size < least {
			best, least = cut, size
		} else if s != Words || size > least+least/64 {
			break // and later ones would be worse yet
		}
	}
	if plain := len(appendAnything(spare, sample)); least > plain+plain/64 {
		return 0
	}
	return best
}

// The functions that append elements count on dst to have room for them.

func (s Shape) append(dst, values []byte, cut uint) []byte {
	switch {
	case cut == 0 || s == Unknown:
		return appendAnything(dst, values)
	case s == Words:
		return appendWords(dst, values, cut)
	}
	return s.appendTexts(dst, values, cut)
}

func appendHead(dst, head, values []byte) []byte {
	return appendAnything(binary.AppendUvarint(dst, uint64(len(head)+len(values))), head)
}

// appendAnything has the library write a block whose length falls on the last bytes
// of dst, and then puts those back. So dst must be at least as long as that is.
func appendAnything(dst, src []byte) []byte {
	var last [binary.MaxVarintLen64]byte
	start := len(dst) - binary.PutUvarint(last[:], uint64(len(src)))
	copy(last[:], dst[start:])
	block := s2.EncodeSnappy(dst[start:cap(dst)], src)
	copy(dst[start:], last[:])
	return dst[:start+len(block)]
}

func appendLiteral(dst, text []byte) []byte {
	switch n := len(text) - 1; {
	case n < 0:
	case n < 60:
		dst = append(dst, byte(n)<<2)
	case n < 1<<8:
		dst = append(dst, 60<<2, byte(n))
	default:
		dst = binary.LittleEndian.AppendUint32(append(dst, 63<<2), uint32(n))
	}
	return append(dst, text...)
}

// lastSeen has places by hash, but for multiples of 64 KB, as an offset has 16 bits.
type lastSeen [1 << 13]uint16

const multiplier = 0x9e3779b97f4a7c15

// swap files a place under a key, and returns how far back the last one there was,
// or 0. That is only a guess at where the key was last seen.
func (seen *lastSeen) swap(key uint64, at int) uint16 {
	slot := &seen[key*multiplier>>(64-13)]
	offset := uint16(at) - *slot
	*slot = uint16(at)
	return offset
}
