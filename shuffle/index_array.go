package shuffle

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// fillArray reports whether the keys suit an array, which it has then filled.
func (x *index) fillArray(r *Reader) bool {
	n := &x.numbers
	if !x.share(measured, func(bucket int) bool { return x.measure(r, bucket) }) {
		return false
	}
	if n.chosen.Do(x.chooseArray); n.array == nil {
		return false
	}
	x.share(cleared, func(bucket int) bool {
		clear(n.array[bucket*len(n.array)/len(x.buckets) : (bucket+1)*len(n.array)/len(x.buckets)])
		return true
	})
	filler := arrayFiller{index: x, account: memory.From(r.ctx)}
	defer filler.free()
	x.share(numbered, func(bucket int) bool {
		if !n.spoiled.Load() && !r.eachWritten(bucket, filler.add) {
			n.spoiled.Store(true)
		}
		return true
	})
	meter.From(r.ctx).Add(meter.Traffic{ShuffleRead: filler.read})
	return !n.spoiled.Load()
}

func (x *index) measure(r *Reader, bucket int) (ok bool) {
	b := &x.buckets[bucket]
	b.least, b.most = math.MaxInt64, math.MinInt64
	var room [step]int64
	return r.eachWritten(bucket, func(keys, _ *Batch) {
		numbers := room[:keys.Len()]
		x.numbers.numbering(numbers, keys)
		b.least, b.most = min(b.least, slices.Min(numbers)), max(b.most, slices.Max(numbers))
	})
}

func (x *index) chooseArray() {
	n, least, most := &x.numbers, x.buckets[0].least, x.buckets[0].most
	for bucket := range x.buckets {
		least, most = min(least, x.buckets[bucket].least), max(most, x.buckets[bucket].most)
	}
	n.least, n.span = least, uint64(most-least)
	if room := memory.As[Match](x.directory); n.span < uint64(len(room)) && n.span+1 >= uint64(x.records) {
		n.array = room[:n.span+1]
		n.used.Store(int64(x.buckets[0].start))
	}
}

// An arrayFiller is one task's part in filling an array.
type arrayFiller struct {
	*index
	account *memory.Account
	stored  *table // the match of each value so far, until they prove too many
	many    bool
	read    int64 // bytes

	keys    [step]int64
	offsets [step]uint32
}

func (f *arrayFiller) add(keys, values *Batch) {
	f.read += int64(values.Bounds[len(values.Bounds)-1]-keys.Bounds[0]) + 1
	n, numbers := &f.numbers, f.keys[:keys.Len()]
	n.numbering(numbers, keys)
	for i, number := range numbers {
		f.offsets[i] = offsetBytes * uint32(number-n.least)
	}
	memory.Prefetch(f.directory, f.offsets[:len(numbers)])
	states := f.store(values)
	for i, number := range numbers {
		match, _ := states.At(i)
		if n.array[number-n.least] != 0 {
			n.spoiled.Store(true)
		}
		n.array[number-n.least] = Match(*match)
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
