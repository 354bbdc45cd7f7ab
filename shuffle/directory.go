package shuffle

import (
	"encoding/binary"
	"math/bits"
)

// A directory leads from a hash to the numbers of the entries that may have it.
// It takes four bytes for each, so that it stays in a cache long after they do not.
// A hash belongs in one shelf, and goes to the next if that is full.
//
// Shelves are chosen by low bits of the hash. Partitions and their order come from
// the high bits, so our own output spreads over them as any input does.
type directory []shelf

// A shelf has eight tags, which are 0 while free, and then a number of three bytes for each.
type shelf [shelfBytes]byte

const (
	shelfBytes = 32
	shelfLoad  = 4 // entries for each shelf, with which few shelves overflow
	eachByte   = 0x0101010101010101
)

// A ticket is where a hash belongs, above a byte that is its tag.
type ticket uint32

func (d directory) home(t ticket) uint32 { return uint32(t) >> 8 & uint32(len(d)-1) }

func (d directory) after(at uint32) uint32 { return (at + 1) & uint32(len(d)-1) }

// tagged sets the top bit of each byte that has the tag.
func (s *shelf) tagged(tag byte) uint64 {
	const low7 = 0x7f * eachByte
	differs := binary.LittleEndian.Uint64(s[:]) ^ uint64(tag)*eachByte
	return ^(differs&low7 + low7 | differs | low7)
}

// number returns the entry at the first of some tagged places.
func (s *shelf) number(tagged uint64) uint32 {
	place := uint(bits.TrailingZeros64(tagged|1<<63)) / 8 % 8
	return binary.LittleEndian.Uint32(s[7+3*place:]) >> 8
}

// first returns the first entry that has the tag, or 0, without a branch.
func (s *shelf) first(tag byte) uint32 {
	tagged := s.tagged(tag)
	return s.number(tagged) & uint32(int64(tagged|-tagged)>>63)
}

// put lists an entry, and reports whether there was room.
func (s *shelf) put(tag byte, number uint32) bool {
	place := uint(bits.TrailingZeros64(s.tagged(0))) / 8
	if place >= 8 {
		return false
	}
	s[place], s[8+3*place], s[9+3*place], s[10+3*place] = tag, byte(number), byte(number>>8), byte(number>>16)
	return true
}

// put lists an entry.
func (d directory) put(t ticket, number uint32) {
	for at := d.home(t); !d[at].put(byte(t), number); {
		at = d.after(at)
	}
}
