package shuffle

import (
	"bytes"
	"encoding/binary"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A slot holds a short key itself, so that finding one costs one cache miss.
type slot struct {
	// A short key's words. For a long key, its hash and its offset in the arena.
	low, high uint64

	// The low half of the hash, above the key's length plus one. Zero if free.
	tag uint64

	state uint64
}

const (
	slotBytes   = 32
	fewestSlots = 2048
	cachedSlots = 1 << 17 // the most until a census speaks for more
	trialSlots  = 1 << 21 // the most unless a larger table has much to gain
	mostSlots   = 1 << 23
	freshBit    = 1 << 31
)

func (s *slot) length() int { return int(uint32(s.tag)) - 1 }

// A table is a hash table from keys to states, with linear probing. It is
// indexed by the low bits of the hash. Partitions and their order come from the
// high bits, so our own output spreads over the table as any input does.
type table struct {
	account *memory.Account
	limit   int // on slots and arena together
	most    int // slots

	buffer []byte
	slots  []slot
	arena  []byte
	count  int

	// The keys being looked up, the short ones and the long ones apart.
	probes      [step]slot
	short, long []uint8
	homes       [step]uint32
	found       [step]uint32
}

func newTable(account *memory.Account, limit int) *table {
	t := &table{account: account, limit: limit, short: make([]uint8, step), long: make([]uint8, step)}
	t.resize(account.Alloc(fewestSlots * slotBytes))
	return t
}

// hash prepares at most a step of keys, and returns the bytes of the long ones.
func (t *table) hash(keys *Batch) (longBytes int) {
	data, bounds := keys.Data[:cap(keys.Data)], keys.Bounds
	short, long := (*[step]uint8)(t.short[:step]), (*[step]uint8)(t.long[:step])
	shorts, longs := 0, 0
	// Every key is first taken for a short one, as a branch would mispredict.
	for i := 0; len(bounds) >= 2; i, bounds = i+1, bounds[2:] {
		start, length := int(bounds[0]), bounds[1]-bounds[0]
		var low, high uint64
		if start+sortpartition.ShortKey <= len(data) {
			low, high = sortpartition.Words((*[sortpartition.ShortKey]byte)(data[start:]), length)
		} else {
			var padded [sortpartition.ShortKey]byte
			copy(padded[:], data[start:])
			low, high = sortpartition.Words(&padded, length)
		}
		p := &t.probes[uint8(i)]
		p.low, p.high, p.tag = low, high, sortpartition.HashWords(low, high, length)<<32|uint64(length+1)
		isLong := int((sortpartition.ShortKey - length) >> 31)
		short[uint8(shorts)], long[uint8(longs)] = uint8(i), uint8(i)
		shorts, longs = shorts+1-isLong, longs+isLong
	}
	t.short, t.long = short[:shorts], long[:longs]
	for _, i := range t.long {
		key := keys.At(int(i))
		hash := sortpartition.Hash(key)
		t.probes[i] = slot{low: hash, tag: hash<<32 | uint64(len(key)+1)}
		longBytes += len(key)
	}
	return longBytes
}

// lookUp finds or adds the keys that were hashed, for which there must be room.
func (t *table) lookUp(keys *Batch) States {
	n, mask := keys.Len(), uint32(len(t.slots)-1)
	for i := range t.homes[:n] {
		t.homes[i] = uint32(t.probes[i].tag>>32) & mask * slotBytes
	}
	memory.Prefetch(t.buffer, t.homes[:n])
	if len(t.buffer) > cacheBytes {
		t.lookNearHome(mask)
	}
	t.lookUpShort(mask)
	t.lookUpLong(keys, mask)
	return States{slots: t.slots, found: t.found[:n]}
}

// lookNearHome settles the short keys that are in one of their first slots, a
// slot of each at a time. Following one key's slots would wait for each miss.
func (t *table) lookNearHome(mask uint32) {
	slots, rest := t.slots, (*[step]uint8)(t.short[:step])
	for distance, gaining := uint32(0), true; gaining; distance++ {
		n := 0
		for _, i := range t.short {
			p := &t.probes[i]
			at := (uint32(p.tag>>32) + distance) & mask
			s := &slots[at]
			t.found[i], rest[uint8(n)], t.homes[uint8(n)] = at, i, (at+2)*slotBytes
			differs := (s.tag ^ p.tag) | (s.low ^ p.low) | (s.high ^ p.high)
			n += int((differs | -differs) >> 63)
		}
		gaining, t.short = 4*n < 3*len(t.short), rest[:n]
		memory.Prefetch(t.buffer, t.homes[:n])
	}
}

func (t *table) lookUpShort(mask uint32) {
	slots := t.slots
	for _, i := range t.short {
		p := &t.probes[i]
		at := uint32(p.tag>>32) & mask
		for {
			s := &slots[at]
			if (s.tag^p.tag)|(s.low^p.low)|(s.high^p.high) == 0 {
				break
			}
			if s.tag == 0 {
				s.low, s.high, s.tag = p.low, p.high, p.tag
				t.count++
				at |= freshBit
				break
			}
			at = (at + 1) & mask
		}
		t.found[i] = at
	}
}

func (t *table) lookUpLong(keys *Batch, mask uint32) {
	for n, i := range t.long {
		t.homes[n] = uint32(t.slots[uint32(t.probes[i].low)&mask].high)
	}
	memory.Prefetch(t.arena, t.homes[:len(t.long)])
	for _, i := range t.long {
		p, key := &t.probes[i], keys.At(int(i))
		at := uint32(p.low) & mask
		for {
			s := &t.slots[at]
			if s.tag == p.tag && bytes.Equal(t.arena[s.high:][:len(key)], key) {
				break
			}
			if s.tag == 0 {
				s.low, s.high, s.tag = p.low, uint64(len(t.arena)), p.tag
				t.arena = append(t.arena, key...)
				t.count++
				at |= freshBit
				break
			}
			at = (at + 1) & mask
		}
		t.found[i] = at
	}
}

// makeRoom grows the table for a step of new keys, and reports whether it could.
// An empty table always can.
func (t *table) makeRoom(longBytes int) bool {
	if 2*(t.count+step) > len(t.slots) {
		size := 4 * len(t.buffer)
		if size > trialSlots*slotBytes || size+cap(t.arena) > t.limit {
			size = 2 * len(t.buffer)
		}
		if len(t.slots) >= t.most || size+cap(t.arena) > t.limit {
			return false
		}
		t.resize(t.account.Alloc(size))
	}
	if need := len(t.arena) + longBytes; need > cap(t.arena) {
		size := max(need, min(4*cap(t.arena), t.limit-len(t.buffer), MaxRecord))
		if t.count > 0 && size < 2*cap(t.arena) || t.count > 0 && size+len(t.buffer) > t.limit {
			return false
		}
		old := t.arena
		t.arena = t.account.Alloc(size)[:len(old)]
		copy(t.arena, old)
		t.account.Free(old)
	}
	return true
}

func (t *table) resize(buffer []byte) {
	clear(buffer)
	slots := memory.As[slot](buffer)
	mask := uint32(len(slots) - 1)
	for i := range t.slots {
		if s := &t.slots[i]; s.tag != 0 {
			at := uint32(s.tag>>32) & mask
			for slots[at].tag != 0 {
				at = (at + 1) & mask
			}
			slots[at] = *s
		}
	}
	t.account.Free(t.buffer)
	t.buffer, t.slots = buffer, slots
}

// drain empties the table, and passes on its keys and states a step at a time.
func (t *table) drain(yield func(keys *Batch, states []uint64) error) error {
	var keys Batch
	states := make([]uint64, 0, step)
	for first := 0; first < len(t.slots); first += step {
		some := t.slots[first : first+step]
		taken := 0
		for i := range some {
			t.found[uint8(taken)], t.homes[uint8(taken)] = uint32(i), uint32(some[i].high)
			taken += int(-uint32(some[i].tag) >> 31)
		}
		if len(t.arena) > cacheBytes {
			memory.Prefetch(t.arena, t.homes[:taken])
		}
		keys.Reset()
		states = states[:0]
		for _, i := range t.found[:taken] {
			keys.Extend(t.appendKey(keys.Data, &some[i]))
			states = append(states, some[i].state)
		}
		clear(some)
		if err := yield(&keys, states); err != nil {
			return err
		}
	}
	t.count, t.arena = 0, t.arena[:0]
	return nil
}

func (t *table) appendKey(dst []byte, s *slot) []byte {
	if s.length() > sortpartition.ShortKey {
		return append(dst, t.arena[s.high:][:s.length()]...)
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, s.low), s.high)[:len(dst)+s.length()]
}

func (t *table) free() {
	t.account.Free(t.buffer)
	t.account.Free(t.arena)
	t.buffer, t.slots, t.arena = nil, nil, nil
}
