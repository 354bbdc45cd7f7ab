// Package swar tests the eight bytes of a word at once, with plain arithmetic. It
// suits texts that are too short to be worth a call to vector code.
package swar

import (
	"encoding/binary"
	"math/bits"
)

// Ones has a 1 in each byte. A byte times Ones is that byte eight times.
const Ones = 0x0101010101010101

// Below sets the top bit of the lowest byte that is less than limit, and perhaps of
// higher bytes. It is 0 if there is none. The limit is at most 128.
func Below(word, limit uint64) uint64 { return (word - limit*Ones) &^ word & (0x80 * Ones) }

// Zeros is [Below] for bytes that are zero.
func Zeros(word uint64) uint64 { return (word - Ones) &^ word & (0x80 * Ones) }

// Equal is [Below] for bytes that equal c.
func Equal(word uint64, c byte) uint64 { return Zeros(word ^ uint64(c)*Ones) }

// Before returns how many bytes come before the first that a test found, or 8.
func Before(found uint64) int { return bits.TrailingZeros64(found) / 8 }

// Load returns eight bytes of text from a place on, with zeros past its end.
func Load(text []byte, at int) (word uint64) {
	if last := len(text) - 8; last >= 0 {
		from := min(at, last)
		return binary.LittleEndian.Uint64(text[from:]) >> (8 * (at - from) & 63)
	}
	for i, c := range text[at:] {
		word |= uint64(c) << (8 * i & 63)
	}
	return word
}
