// Package sortpartition places and orders keys, which are plain bytes here.
//
// [Hash] and [Ranges] say where a key goes, a [Sorter] orders the keys in one
// buffer, and a [Tournament] merges ordered streams. All three look at a key's
// 64-bit rank first, which is its hash or its leading bytes, and touch the key
// itself only on a tie. Nothing here does I/O.
//
// This is the engine's machinery, and may change from one release to the next. The
// exception is what package shuffle promises of [Batch].
package sortpartition

import (
	"encoding/binary"

	"github.com/rddbatch/rddbatch/internal/reuse"
)

// A Batch is a list of byte strings that lie in one buffer.
type Batch struct {
	Data []byte

	// Bounds holds the start and the end in Data of each string in turn.
	Bounds []uint32
}

// Len returns the number of strings.
func (b *Batch) Len() int { return len(b.Bounds) / 2 }

// At returns string i.
func (b *Batch) At(i int) []byte { return b.Data[b.Bounds[2*i]:b.Bounds[2*i+1]] }

// Slice returns the strings from i up to j, without copying.
func (b *Batch) Slice(i, j int) Batch { return Batch{b.Data, b.Bounds[2*i : 2*j]} }

// Changes returns the index of each string that differs from the one before it,
// in the memory of dst. The first is compared with last.
func (b *Batch) Changes(dst []uint32, last []byte) []uint32 {
	dst = reuse.Slice(dst, b.Len())
	if len(dst) == 0 {
		return dst
	}
	count := 0
	if dst[0] = 0; !Equal(b.At(0), last) {
		count++
	}
	data, bounds := b.Data[:cap(b.Data)], b.Bounds
	for i := 1; i < len(dst); i++ {
		pair := (*[4]uint32)(bounds[2*i-2:])
		before, start, length := uint(pair[0]), uint(pair[2]), pair[3]-pair[2]
		var differs uint64
		if length <= ShortKey && max(before, start)+ShortKey <= uint(len(data)) {
			differs = shortDifference(data[before:], data[start:], length) | uint64(length^(pair[1]-pair[0]))
		} else if string(data[before:pair[1]]) != string(data[start:pair[3]]) {
			differs = 1
		}
		dst[count] = uint32(i)
		count += int((differs | -differs) >> 63)
	}
	return dst[:count]
}

// Append adds a copy of s.
func (b *Batch) Append(s []byte) {
	start, end := len(b.Data), len(b.Data)+len(s)
	if len(s) > ShortKey || cap(s) < ShortKey || start+ShortKey > cap(b.Data) {
		b.Extend(append(b.Data, s...))
		return
	}
	// One move that runs past the end is cheaper than a call.
	*(*[ShortKey]byte)(b.Data[start : start+ShortKey]) = [ShortKey]byte(s[:ShortKey])
	b.Data = b.Data[:end]
	b.Bounds = append(b.Bounds, uint32(start), uint32(end))
}

// Extend takes b.Data with one more string appended to it.
func (b *Batch) Extend(data []byte) {
	b.Bounds = append(b.Bounds, uint32(len(b.Data)), uint32(len(data)))
	b.Data = data
}

// DropFirst removes the first n strings of a batch that was made by appending.
func (b *Batch) DropFirst(n int) {
	if n == 0 {
		return
	}
	cut := b.Bounds[2*n-1]
	b.Data, b.Bounds = append(b.Data[:0], b.Data[cut:]...), append(b.Bounds[:0], b.Bounds[2*n:]...)
	for i := range b.Bounds {
		b.Bounds[i] -= cut
	}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Data, b.Bounds = b.Data[:0], b.Bounds[:0] }

// Prefix returns the first 8 bytes of key as a number, padded with zeros. A key
// with a lesser prefix is the lesser key.
func Prefix(key []byte) uint64 {
	if cap(key) < 8 {
		var padded [8]byte
		copy(padded[:], key)
		return binary.BigEndian.Uint64(padded[:])
	}
	// Reading past the end and masking spares a branch that text mispredicts.
	return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * uint(min(len(key), 8))))
}
