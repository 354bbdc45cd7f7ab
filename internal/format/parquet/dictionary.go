package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rddbatch/rddbatch/internal/simd"
)

// A dictionary numbers the distinct values of a column chunk as they first come.
// It takes either words or ranges of bytes.
type dictionary struct {
	width int
	keys  []uint64 // of each value: the word itself, or the low half of a textKey
	slots []int32  // an open-addressed table of indexes, plus one

	varying uint64 // the bits in which keys differ

	// Of ranges only.
	highs  []uint64 // the other half
	text   []byte   // the values, as the dictionary page has them
	starts []uint32 // of each value in text, and then its end
}

// A sparse table has few collisions, each of which is a mispredicted branch.
const slotsPerKey = 4

func (d *dictionary) reset(width int) {
	const firstSlots = 256
	d.width, d.keys, d.highs, d.text, d.starts = width, d.keys[:0], d.highs[:0], d.text[:0], append(d.starts[:0], 0)
	d.varying = 0
	d.rehash(firstSlots)
}

func (d *dictionary) holdsWords() bool { return len(d.highs) == 0 }

// size is that of the dictionary page.
func (d *dictionary) size() int { return max(len(d.text), d.width*len(d.keys)) }

func (d *dictionary) memory() int { return d.size() + 12*len(d.keys) + 4*len(d.slots) }

// need is the least memory that would do. A small table has more slots than that.
func (d *dictionary) need() int { return d.size() + (12+4*slotsPerKey)*len(d.keys) }

// appendPlain appends the values that have these indexes, as a plain page has them.
func (d *dictionary) appendPlain(dst []byte, indexes []int32) []byte {
	if !d.holdsWords() {
		for _, i := range indexes {
			dst = append(dst, d.text[d.starts[i]:d.starts[i+1]]...)
		}
		return dst
	}
	var words [256]uint64
	for some := range slices.Chunk(indexes, len(words)) {
		simd.Gather(words[:], d.keys, some)
		dst = appendWords(dst, words[:len(some)], d.width)
	}
	return dst
}

// page returns all the values, in spare's memory if it needs any.
func (d *dictionary) page(spare *[]byte) []byte {
	if !d.holdsWords() {
		return d.text
	}
	*spare = appendWords((*spare)[:0], d.keys, d.width)
	return *spare
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x5851f42d4c957f2d, b^0x9e3779b97f4a7c15)
	return high ^ low
}

// closeBits are all that numbers which lie close together differ in.
const closeBits = 16

// wordHome gives numbers that lie close together slots that do, so that they seldom
// collide and take little of the cache.
func wordHome(word uint64) uint64 { return mix(word>>closeBits, 0) + word }

// probe returns the slot to try after another. The step depends on the key, since
// the next slots may be a long run of such numbers.
func probe(at, key uint64) uint64 { return at + (mix(key, 1) | 1) }

func (d *dictionary) slot(at uint64) *int32 { return &d.slots[at&uint64(len(d.slots)-1)] }

func (d *dictionary) rehash(slots int) {
	d.slots = reserve(d.slots[:0], slots)[:slots]
	clear(d.slots)
	most := slots/2 + 1 // until the next rehash
	if d.keys = reserve(d.keys, most); !d.holdsWords() {
		d.highs, d.starts = reserve(d.highs, most), reserve(d.starts, most+1)
	}
	for i, key := range d.keys {
		at := wordHome(key)
		if !d.holdsWords() {
			at = mix(key, d.highs[i])
		}
		for *d.slot(at) != 0 {
			at = probe(at, key)
		}
		*d.slot(at) = int32(i + 1)
	}
}

// add files a key in a free slot, and returns its index.
func (d *dictionary) add(key uint64, slot *int32) int32 {
	d.keys = append(d.keys, key)
	d.varying |= key ^ d.keys[0]
	if *slot = int32(len(d.keys)); 2*len(d.keys) > len(d.slots) {
		d.spreadOut()
	}
	return int32(len(d.keys) - 1)
}

// spreadOut mostly waits for the next batch, as the dictionary may be given up before that.
func (d *dictionary) spreadOut() {
	if slotsPerKey*len(d.keys) > len(d.slots) {
		d.rehash(max(2*len(d.slots), min(8*len(d.slots), 64<<10))) // small tables are soon outgrown
	}
}

func (d *dictionary) indexWords(indexes []int32, words []uint64) {
	if d.spreadOut(); len(d.keys) == 0 {
		d.indexWord(words[0])
	}
	if d.findWords(indexes, words) {
		return
	}
	for i, index := range indexes {
		if index < 0 {
			indexes[i] = d.indexWord(words[i])
		}
	}
}

// findWords gives -1 for a word that is not in its first slot. With no branch to
// mispredict, it has many cache misses under way at once.
func (d *dictionary) findWords(indexes []int32, words []uint64) (all bool) {
	slots, keys, indexes := d.slots, d.keys, indexes[:len(words)]
	var union int32
	var varying uint64
	first := keys[0]
	for i, word := range words {
		index := slots[wordHome(word)&uint64(len(slots)-1)] - 1
		indexes[i], union, varying = index, union|index, varying|(word^first)
	}
	// If there are more slots than such numbers, no two of them can share one.
	if varying |= d.varying; varying < min(uint64(len(slots)), 1<<closeBits) {
		return union >= 0
	}
	for i, word := range words {
		index := indexes[i]
		difference := keys[index&^(index>>31)] ^ word
		index |= int32(int64(difference|-difference) >> 63)
		indexes[i], union = index, union|index
	}
	return union >= 0
}

func (d *dictionary) indexWord(word uint64) int32 {
	for at := wordHome(word); ; at = probe(at, word) {
		if slot := d.slot(at); *slot == 0 {
			return d.add(word, slot)
		} else if d.keys[*slot-1] == word {
			return *slot - 1
		}
	}
}

func (d *dictionary) indexRanges(indexes []int32, data []byte, ranges [][2]uint32) {
	d.spreadOut()
	for i := 0; i < len(ranges); i++ {
		if ranges[i][1]-ranges[i][0] < shortText {
			i += d.findShort(indexes[i:], data[:cap(data)], ranges[i:])
		}
		if i < len(ranges) {
			indexes[i] = d.indexText(data[ranges[i][0]:ranges[i][1]])
		}
	}
}

// findShort stops at a value that is long or is not in its first slot, and returns
// how many came before it.
func (d *dictionary) findShort(indexes []int32, data []byte, ranges [][2]uint32) int {
	slots, keys, highs := d.slots, d.keys, d.highs[:len(d.keys)]
	indexes = indexes[:len(ranges)]
	for i, r := range ranges {
		start, n := int(r[0]), r[1]-r[0]
		if n >= shortText || start+shortText > len(data) {
			return i
		}
		low, high := shortKey((*[shortText]byte)(data[start:start+shortText]), n)
		index := uint(slots[mix(low, high)&uint64(len(slots)-1)]) - 1
		if index >= uint(len(keys)) || keys[index] != low || highs[index] != high {
			return i
		}
		indexes[i] = int32(index)
	}
	return len(ranges)
}

func (d *dictionary) indexText(value []byte) int32 {
	low, high := textKey(value)
	for at := mix(low, high); ; at = probe(at, low) {
		slot := d.slot(at)
		if *slot == 0 {
			d.text = appendValue(d.text, value, d.width)
			d.highs, d.starts = append(d.highs, high), append(d.starts, uint32(len(d.text)))
			return d.add(low, slot)
		}
		i := *slot - 1
		if d.keys[i] == low && d.highs[i] == high && (len(value) < shortText || bytes.HasSuffix(d.text[:d.starts[i+1]], value)) {
			return i
		}
	}
}

// shortText is the length below which a value fits in its key.
const shortText = 16

// textKey packs a short value with its length in the top byte. For a longer one it
// gives a hash, and the length under a top byte that no short one has.
func textKey(value []byte) (low, high uint64) {
	if len(value) >= shortText {
		return xxh3.Hash(value), 0xff<<56 | uint64(len(value))
	}
	if cap(value) < shortText {
		value = append(make([]byte, 0, shortText), value...)
	}
	return shortKey((*[shortText]byte)(value[:shortText]), uint32(len(value)))
}

func shortKey(value *[shortText]byte, n uint32) (low, high uint64) {
	mask := &shortMasks[n%shortText]
	return binary.LittleEndian.Uint64(value[:8]) & mask[0], binary.LittleEndian.Uint64(value[8:])&mask[1] | uint64(n)<<56
}

// shortMasks keep the first n bytes of two words.
var shortMasks = func() (masks [shortText][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()
