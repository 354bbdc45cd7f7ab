// Package swar tests the eight bytes of a word at once, with plain arithmetic. It
// suits texts that are too short to be worth a call to vector code.
package swar

// Ones has a 1 in each byte. A byte times Ones is that byte eight times.
const Ones = 0x0101010101010101

// Below sets the top bit of the lowest byte that is less than limit, and perhaps of
// higher bytes. It is 0 if there is none. The limit is at most 128.
func Below(word, limit uint64) uint64 { return (word - limit*Ones) &^ word & (0x80 * Ones) }

// Zeros is [Below] for bytes that are zero.
func Zeros(word uint64) uint64 { return (word - Ones) &^ word & (0x80 * Ones) }
