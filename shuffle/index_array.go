package shuffle

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// fillArray reports whether the keys suit an array, which it has then filled.
func (x *index) fillArray(r *Reader) bool {
	n, f := &x.numbers, &arrayFiller{index: x, reader: unsortedReader{Reader: r}, account: memory.From(r.ctx)}
	defer f.free()
	if !x.share(measured, f.measure) {
		return false
	}
	if n.chosen.Do(x.chooseArray); n.room == nil {
		return false
	}
	x.share(cleared, func(bucket int) bool {
		clear(n.room[bucket*len(n.room)/len(x.buckets) : (bucket+1)*len(n.room)/len(x.buckets)])
		return true
	})
	if n.ranks != nil {
		if !x.share(marked, func(bucket int) bool { return f.reader.each(bucket, f.mark) }) {
			return false
		}
		n.ranked.Do(x.rank)
	}
	x.share(numbered, func(bucket int) bool {
		if !n.spoiled.Load() && !f.reader.each(bucket, f.add) {
			n.spoiled.Store(true)
		}
		return true
	})
	meter.From(r.ctx).Add(meter.Traffic{ShuffleRead: f.read})
	return !n.spoiled.Load()
}

func (x *index) chooseArray() {
	n, least, most := &x.numbers, x.buckets[0].least, x.buckets[0].most
	for bucket := range x.buckets {
		least, most = min(least, x.buckets[bucket].least), max(most, x.buckets[bucket].most)
	}
	n.least, n.span = least, uint64(most-least)
	room, words := memory.As[uint32](x.directory), simd.BitWords(int(min(n.span, mostRanked))+2)
	switch {
	case n.span+1 < uint64(x.records) || n.spoiled.Load():
		return
	case n.span < uint64(len(room)):
		n.room, n.array = room[:n.span+1], room[:n.span+1]
	case n.span < mostRanked && x.records+2*words <= len(room):
		n.room = room[:x.records+words]
		n.array, n.present, n.ranks = room[:x.records], n.room[x.records:], room[len(n.room):][:words]
	case racksBytes(x.records) > 0 && racksBytes(x.records) <= len(x.directory):
		n.room, n.racks = room[:racksBytes(x.records)/offsetBytes], newRacks(x.directory[:racksBytes(x.records)], least)
	}
	n.used.Store(int64(x.buckets[0].start))
}

func (x *index) rank() {
	n, before := &x.numbers, 0
	for i, word := range n.present {
		n.ranks[i], before = uint32(before), before+bits.OnesCount32(word)
	}
	n.spoiled.Store(before != x.records)
}

// An arrayFiller is one task's part in filling an array.
type arrayFiller struct {
	*index
	reader  unsortedReader
	account *memory.Account
	stored  *table // the match of each value so far, until they prove too many
	many    bool
	read    int64 // bytes

	keys    [step]int64
	offsets [step]uint32
}

func (f *arrayFiller) numbersOf(keys *Batch) []int64 {
	f.numbers.numbering(f.keys[:keys.Len()], keys)
	return f.keys[:keys.Len()]
}

// measure also looks for a repeated key among the first of one bucket, before room is cleared in vain.
func (f *arrayFiller) measure(bucket int) (ok bool) {
	b := &f.buckets[bucket]
	b.least, b.most = math.MaxInt64, math.MinInt64
	var sample []int64
	ok = f.reader.each(bucket, func(keys, _ *Batch) {
		numbers := f.numbersOf(keys)
		b.least, b.most = min(b.least, slices.Min(numbers)), max(b.most, slices.Max(numbers))
		if bucket == 0 && len(sample) < 8*step {
			sample = append(sample, numbers...)
		}
	})
	if slices.Sort(sample); len(slices.Compact(sample)) < len(sample) {
		f.numbers.spoiled.Store(true)
	}
	return ok
}

// mark notes some keys as present.
func (f *arrayFiller) mark(keys, _ *Batch) {
	n, numbers := &f.numbers, f.numbersOf(keys)
	for i, number := range numbers {
		f.offsets[i] = offsetBytes * (uint32(len(n.array)) + uint32(number-n.least)/32)
	}
	memory.Prefetch(f.directory, f.offsets[:len(numbers)])
	for _, number := range numbers {
		place := uint32(number - n.least)
		atomic.OrUint32(&n.present[place/32], 1<<(place%32))
	}
}

func (f *arrayFiller) add(keys, values *Batch) {
	f.read += int64(values.Bounds[len(values.Bounds)-1]-keys.Bounds[0]) + 1
	n, numbers := &f.numbers, f.numbersOf(keys)
	if n.array == nil {
		n.racks.locate(f.offsets[:], numbers)
	} else {
		for i, number := range numbers {
			f.offsets[i] = offsetBytes * n.placeOf(uint32(number-n.least))
		}
	}
	memory.Prefetch(f.directory, f.offsets[:len(numbers)])
	states := f.store(values)
	for i, offset := range f.offsets[:len(numbers)] {
		match, _ := states.At(i)
		if n.array == nil {
			if !n.spoiled.Load() && n.racks.put(offset, numbers[i], Match(*match)) {
				continue
			}
		} else if n.array[offset/offsetBytes] == 0 {
			n.array[offset/offsetBytes] = Match(*match)
			continue
		}
		n.spoiled.Store(true)
	}
}

// store adds the values that are new to the index, and returns the match of each.
func (f *arrayFiller) store(values *Batch) (states States) {
	if f.stored == nil {
		f.stored = newTable(f.account, int(f.account.Share()/4), 1)
		f.stored.most = smallKeys
	}
	if f.many = f.many || !f.stored.makeRoom(f.stored.hash(values)); f.many {
		states = f.stored.spare(values.Len())
	} else {
		states = f.stored.lookUp(values)
	}
	size := 0
	for i := range states.Len() {
		if _, fresh := states.At(i); fresh {
			n := len(values.At(i))
			size += offsetBytes + (bits.Len(uint(n|1))+6)/7 + n
		}
	}
	if size == 0 {
		return states
	}
	end := f.numbers.used.Add(int64(size))
	if end > int64(len(f.data)) {
		f.numbers.spoiled.Store(true)
		return states
	}
	data := f.data[:end-int64(size)]
	for i := range states.Len() {
		if match, fresh := states.At(i); fresh {
			*match, data = uint64(len(data)), appendField(data[:len(data)+offsetBytes], values.At(i))
			binary.LittleEndian.PutUint32(data[*match:], uint32(len(data)))
		}
	}
	return states
}

func (f *arrayFiller) free() {
	if f.stored != nil {
		f.stored.free()
	}
}
