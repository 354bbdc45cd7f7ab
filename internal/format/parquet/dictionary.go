package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A dictionary numbers the distinct values of a column chunk as they first come.
type dictionary struct {
	width  int
	plain  []byte   // the values, as the dictionary page has them
	starts []uint32 // of each value in plain, and then its end
	keys   []uint64 // of each value: itself if it fits in a word, else its hash
	slots  []int32  // an open-addressed table of indexes, plus one
}

// A sparse table has few collisions, each of which is a mispredicted branch.
const slotsPerKey = 4

func (d *dictionary) reset(width int) {
	const firstSlots = 256
	d.width, d.plain, d.starts, d.keys = width, d.plain[:0], append(d.starts[:0], 0), d.keys[:0]
	d.rehash(firstSlots)
}

func (d *dictionary) memory() int { return len(d.plain) + 12*len(d.keys) + 4*len(d.slots) }

// encoded returns value i as a plain page has it.
func (d *dictionary) encoded(i int32) []byte { return d.plain[d.starts[i]:d.starts[i+1]] }

// home returns the first slot to try for a key.
func (d *dictionary) home(key uint64) int {
	high, low := bits.Mul64(key^0x5851f42d4c957f2d, 0x9e3779b97f4a7c15)
	return int(high^low) & (len(d.slots) - 1)
}

func (d *dictionary) rehash(slots int) {
	d.slots = extend(d.slots[:0], slots)
	clear(d.slots)
	more := slots/slotsPerKey + 1 - len(d.keys) // before the next rehash
	d.keys, d.starts = slices.Grow(d.keys, more), slices.Grow(d.starts, more)
	for i, key := range d.keys {
		at := d.home(key)
		for d.slots[at] != 0 {
			at = (at + 1) & (slots - 1)
		}
		d.slots[at] = int32(i + 1)
	}
}

// added files the value that was just appended to plain, and returns its index.
func (d *dictionary) added(key uint64, slot int) int32 {
	d.keys, d.starts = append(d.keys, key), append(d.starts, uint32(len(d.plain)))
	if d.slots[slot] = int32(len(d.keys)); slotsPerKey*len(d.keys) > len(d.slots) {
		d.rehash(max(2*len(d.slots), min(8*len(d.slots), 32<<10))) // small tables are soon outgrown
	}
	return int32(len(d.keys) - 1)
}

func (d *dictionary) indexWords(indexes []int32, words []uint64) {
	// With no branch in it, this pass has many cache misses under way at once.
	for i, word := range words {
		indexes[i] = d.slots[d.home(word)] - 1
	}
	for i, word := range words {
		if guess := indexes[i]; guess >= 0 && d.keys[guess] == word {
			continue
		}
		for at := d.home(word); ; at = (at + 1) & (len(d.slots) - 1) {
			index := d.slots[at] - 1
			if index < 0 {
				d.plain = appendWords(d.plain, words[i:i+1], d.width)
				index = d.added(word, at)
			}
			if d.keys[index] == word {
				indexes[i] = index
				break
			}
		}
	}
}

func (d *dictionary) indexRanges(indexes []int32, data []byte, ranges [][2]uint32) {
	for i, r := range ranges {
		value := data[r[0]:r[1]]
		key := keyOf(value)
		for at := d.home(key); ; at = (at + 1) & (len(d.slots) - 1) {
			index := d.slots[at] - 1
			if index < 0 {
				d.plain = appendValue(d.plain, value, d.width)
				index = d.added(key, at)
			}
			if d.keys[index] == key && (len(value) < 8 || bytes.Equal(d.value(index), value)) {
				indexes[i] = index
				break
			}
		}
	}
}

func (d *dictionary) value(i int32) []byte {
	if d.width == 0 {
		return d.encoded(i)[4:]
	}
	return d.encoded(i)
}

// keyOf packs a value under 8 bytes with its length, and sets the top bit of a
// longer one's hash so that the two kinds never meet.
func keyOf(value []byte) uint64 {
	n := len(value)
	switch {
	case n >= 8:
		return xxhash.Sum64(value) | 1<<63
	case cap(value) >= 8:
		return binary.LittleEndian.Uint64(value[:8])&(1<<(8*n)-1) | uint64(n)<<56
	}
	word := [8]byte{7: byte(n)}
	copy(word[:], value)
	return binary.LittleEndian.Uint64(word[:])
}
