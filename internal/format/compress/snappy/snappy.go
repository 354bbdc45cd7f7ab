// Package snappy decodes and encodes Snappy blocks, and is quickest on the short
// elements that columns of numbers come to.
//
// A block is a series of elements, each a literal or a copy of earlier output, and
// where one starts is known only from the one before it. That wait is most of a
// plain decoder's time. This one first works out, with vectors, what every byte
// would mean if a copy started there, and then only follows the steps. With AVX-512
// the vectors follow them too, and list the copies. Without AVX2 the work goes to
// klauspost/compress, as does what an [Encoder] has no shortcut for.
package snappy

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/klauspost/compress/s2"
)

// ErrCorrupt is the error for a block that is damaged, or is not of the expected size.
var ErrCorrupt = errors.New("it is damaged, or not of the stated size")

const (
	planSize = 1024
	listSize = 2048
	listRoom = listSize/2 + 32

	// margin is more than one step of follow can read of the input, or write.
	margin = 160
)

// A plan says, for each byte of a stretch of input, what a copy there would be.
//
//nolint:unused // only the assembly names its fields
type plan struct {
	length     [planSize]uint8 // or 255, if the byte starts no copy that follow takes
	offsetHigh [planSize]uint8 // the low byte is the next of the input
	literal    [planSize]uint8 // the length of a literal of up to 60 bytes after the copy, or 0
	step       [planSize]uint8 // past both
}

// A list has the copies of a stretch of input, up to the first element that a plan
// would not take.
//
//nolint:unused // only the assembly names its fields
type list struct {
	at      [listRoom]uint16 // where each starts, and then where the last ends
	offset  [listRoom]uint16
	_       [2]uint8 // zeros, which are read as the lengths before the first
	lengths [listRoom]struct{ copied, literal uint8 }

	// A move is a copy and the literal before it, ready to be done without checks.
	sizes     [listRoom]struct{ literal, whole uint8 } // whole is 0 if it needs them
	literalAt [listRoom]uint16
	copyFrom  [listRoom]uint16 // 65535 less the distance from the move's start
}

// Decode fills dst, which must have exactly the block's size.
func Decode(dst, src []byte) error {
	size, at := binary.Uvarint(src)
	if at <= 0 || at > binary.MaxVarintLen32 || size != uint64(len(dst)) {
		return ErrCorrupt
	}
	switch {
	case len(src) <= 2*margin:
	case hasWideVectors:
		return decodeByLists(dst, src[at:])
	case hasVectors:
		return decodeByPlans(dst, src[at:])
	}
	if _, err := s2.Decode(dst, src); err != nil {
		return ErrCorrupt
	}
	return nil
}

func decodeByPlans(dst, src []byte) error {
	var p plan
	var read, written, planStart, planEnd int
	for read < len(src) {
		if read, written = decodeElement(dst, src, read, written); read < 0 {
			return ErrCorrupt
		}
		if read >= planEnd && read < len(src)-margin {
			planStart, planEnd = read, min(read+planSize, len(src)-margin)
			makePlan(&p, src[planStart:planEnd])
		}
		if read < planEnd && written < len(dst)-margin {
			read, written = follow(&p, dst[:len(dst)-margin], src[planStart:planEnd], read-planStart, written)
			read += planStart
		}
	}
	if written != len(dst) {
		return ErrCorrupt
	}
	return nil
}

func decodeByLists(dst, src []byte) error {
	var l list
	var read, written int
	for read < len(src) {
		if read, written = decodeElement(dst, src, read, written); read < 0 {
			return ErrCorrupt
		}
		if read < len(src)-margin && written < len(dst)-margin {
			stretch, taken := src[read:min(read+listSize, len(src)-margin)], 0
			copies := makeList(&l, stretch)
			prepareMoves(&l, copies, min(written, math.MaxUint16-1))
			taken, written = followList(&l, copies, dst[:len(dst)-margin], stretch, written)
			read += taken
		}
	}
	if written != len(dst) {
		return ErrCorrupt
	}
	return nil
}

// The kinds of element, in the low bits of its first byte.
const (
	literal = iota
	copy1   // with an offset of 1 byte and 3 bits
	copy2
	copy4
)

// decodeElement takes one element of any kind, and returns how much is then read
// and written. The first is negative if the element is bad.
func decodeElement(dst, src []byte, read, written int) (int, int) {
	tag := int(src[read])
	kind, length := tag&3, tag>>2+1
	extra := [...]int{literal: max(length-60, 0), copy1: 1, copy2: 2, copy4: 4}[kind]
	if read += 1 + extra; read > len(src) {
		return -1, 0
	}
	number := 0
	for i := range extra {
		number = number<<8 | int(src[read-1-i])
	}
	if kind == copy1 {
		length, number = tag>>2&7+4, tag>>5<<8|number
	} else if kind == literal && extra > 0 {
		length = number + 1
	}
	end := written + length
	switch {
	case end > len(dst), kind == literal && length > len(src)-read, kind != literal && (number == 0 || number > written):
		return -1, 0
	case kind == literal:
		return read + copy(dst[written:end], src[read:]), end
	}
	for from := written - number; written < end; { // a copy may repeat its own output
		written += copy(dst[written:end], dst[from:written])
	}
	return read, end
}
