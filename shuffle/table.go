package shuffle

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sortpartition"
)

const (
	fewestKeys = 4 * step
	cachedKeys = 1 << 13 // the most until a census speaks for more
	smallKeys  = 1 << 16 // the most that are moved when the table grows
	trialKeys  = 1 << 20 // the most unless the table has proved its worth
	mostKeys   = 1 << 22

	keyWords = 2
	longKey  = sortpartition.ShortKey + 1 // stands for any greater length
)

// A table is a hash table from keys to states. Its entries lie in the order in
// which their keys came, so it touches no more memory than they fill, and common
// keys lie together. An entry is a state and two words: a short key itself, or a long
// one's ticket, and its length above its offset in the arena. Entry 0 has no key.
type table struct {
	account *memory.Account
	limit   int // on all its memory
	most    int // entries
	width   int // words in an entry

	shelves   []byte
	directory directory
	entries   []byte
	words     []uint64 // of the entries
	lengths   []byte   // of each entry's key, up to longKey
	room      int      // for entries
	arena     []byte

	// The keys being looked up, and which are yet to be found, the long ones apart.
	probes      [step]probe
	short, long []uint8
	offsets     [2 * step]uint32
	found       [step]uint32
	fresh       [step]bool
}

// A probe is a key as an entry would hold it.
type probe struct {
	low, high uint64
	ticket    ticket
	length    uint32
}

// shortTicket gives keys with the same words, which differ in length, different tags.
// They are from 128 up, and those of long keys are below.
func shortTicket(low, high uint64, length uint32) ticket {
	a, b := bits.Mul64(low^0x9e3779b97f4a7c15, high^0xc2b2ae3d27d4eb4f)
	return ticket(uint32((a^b)*0xd6e8feb86659fd93>>32) + length | 0x80)
}

func longTicket(key []byte) ticket { return ticket(sortpartition.Hash(key))&^0x80 | 1 }

func newTable(account *memory.Account, limit, stateWords int) *table {
	t := &table{account: account, limit: min(limit, 1<<30), width: stateWords + keyWords, short: make([]uint8, step), long: make([]uint8, step)}
	t.moveEntries(fewestKeys)
	t.empty()
	t.relist(fewestKeys / shelfLoad)
	return t
}

// keys returns how many the table has.
func (t *table) keys() int { return len(t.lengths) - 1 }

func (t *table) key(number uint32) *[keyWords]uint64 { return t.keyAt(int(number) * t.width) }

// keyAt returns the key of the entry that starts at a word.
func (t *table) keyAt(start int) *[keyWords]uint64 {
	end := start + t.width
	return (*[keyWords]uint64)(t.words[end-keyWords : end])
}

func (t *table) longKey(key *[keyWords]uint64) []byte { return t.arena[uint32(key[1]):][:key[1]>>32] }

// hash prepares at most a step of keys, and returns the bytes of the long ones.
func (t *table) hash(keys *Batch) (longBytes int) {
	if t.hashAsShort(keys.Data[:cap(keys.Data)], keys.Bounds) <= sortpartition.ShortKey {
		t.long = t.long[:0]
		return 0
	}
	long, count := (*[step]uint8)(t.long[:step]), 0
	for i := range keys.Len() {
		long[uint8(count)] = uint8(i)
		count += int((sortpartition.ShortKey - t.probes[uint8(i)].length) >> 31)
	}
	t.long = long[:count]
	for _, i := range t.long {
		key := keys.At(int(i))
		ticket := longTicket(key)
		t.probes[i] = probe{uint64(ticket), math.MaxUint64, ticket, longKey}
		longBytes += len(key)
	}
	return longBytes
}

// hashEach takes every key from first on for a short one, as a branch would mispredict.
func (t *table) hashEach(first int, data []byte, bounds []uint32) (longest uint32) {
	for i := 2*first + 1; i < len(bounds); i += 2 {
		start, length := uint(bounds[i-1]), bounds[i]-bounds[i-1]
		var low, high uint64
		if end := start + sortpartition.ShortKey; end <= uint(len(data)) {
			low, high = sortpartition.Words((*[sortpartition.ShortKey]byte)(data[start:end]), length)
		} else {
			var padded [sortpartition.ShortKey]byte
			copy(padded[:], data[start:])
			low, high = sortpartition.Words(&padded, length)
		}
		t.probes[uint8(i/2)], longest = probe{low, high, shortTicket(low, high, length), length}, max(longest, length)
	}
	return longest
}

// lookUp finds or adds the keys that were hashed, for which there must be room. It
// works in passes, so that their cache misses overlap.
func (t *table) lookUp(keys *Batch) States {
	n := keys.Len()
	t.guess(n)
	t.confirm(n)
	t.prefetchMiddles(n)

	clear(t.fresh[:n])
	clear(t.words[len(t.lengths)*t.width:][:(len(t.short)+len(t.long))*t.width])
	for _, i := range t.short {
		t.settle(i, nil)
	}
	t.prefetchLongKeys()
	for _, i := range t.long {
		if key, start := keys.At(int(i)), int(t.found[i]); start == 0 || !bytes.Equal(key, t.longKey(t.keyAt(start))) {
			t.settle(i, key)
		}
	}
	return t.states(n)
}

// prefetchLongKeys asks for both ends of those that were guessed.
func (t *table) prefetchLongKeys() {
	for n, i := range t.long {
		place := t.keyAt(int(t.found[i]))[1]
		t.offsets[2*n], t.offsets[2*n+1] = uint32(place), uint32(place+place>>32-1)
	}
	memory.Prefetch(t.arena, t.offsets[:2*len(t.long)])
}

// prefetchMiddles asks for what lies between the ends of the n entries that were guessed.
func (t *table) prefetchMiddles(n int) {
	const lineBytes = 64
	for at := lineBytes; at < 8*(t.width-1); at += lineBytes {
		for i, start := range t.found[:n] {
			t.offsets[i] = 8*start + uint32(at)
		}
		memory.Prefetch(t.entries, t.offsets[:n])
	}
}

func (t *table) states(n int) States {
	return States{entries: t.entries[:8*len(t.lengths)*t.width], words: t.words, width: t.width, starts: t.found[:n], fresh: &t.fresh}
}

// guessEach finds the state of the first entry in each key's shelf that has its tag.
func (t *table) guessEach(n int) {
	d := t.directory
	for i := range t.found[:n] {
		ticket := t.probes[i].ticket
		t.found[i] = d[d.home(ticket)].first(byte(ticket)) * uint32(t.width)
	}
}

// confirmEach lists the short keys for which the guesses are wrong.
func (t *table) confirmEach(n int) {
	wrong, keys, count := (*[step]uint8)(t.short[:step]), t.words[t.width-keyWords:], uint64(0)
	for i, start := range t.found[:n] {
		p, key := &t.probes[i], (*[keyWords]uint64)(keys[start:])
		differs := (key[0] ^ p.low) | (key[1] ^ p.high) | uint64((start-1)>>31)
		wrong[uint8(count)] = uint8(i)
		count += (differs | -differs) >> 63 & uint64(p.ticket>>7)
	}
	t.short = wrong[:count]
}

// settle searches for a key that is short, or else is given, and adds it if it is new.
func (t *table) settle(i uint8, long []byte) {
	p, d := &t.probes[i], t.directory
	for at := d.home(p.ticket); ; at = d.after(at) {
		s := &d[at]
		for tagged := s.tagged(byte(p.ticket)); tagged != 0; tagged &= tagged - 1 {
			number := s.number(tagged)
			if key := t.key(number); key[0] == p.low && (long == nil && key[1] == p.high || long != nil && bytes.Equal(t.longKey(key), long)) {
				t.found[i] = number * uint32(t.width)
				return
			}
		}
		if number := uint32(len(t.lengths)); s.put(byte(p.ticket), number) {
			if long != nil {
				p.high, t.arena = uint64(len(long))<<32|uint64(len(t.arena)), append(t.arena, long...)
			}
			*t.key(number), t.lengths = [keyWords]uint64{p.low, p.high}, append(t.lengths, byte(p.length))
			t.found[i], t.fresh[i] = number*uint32(t.width), true
			return
		}
	}
}

// spare returns n fresh states that have no keys. They overwrite any entries.
func (t *table) spare(n int) States {
	for i := range t.found[:n] {
		t.found[i], t.fresh[i] = uint32((i+1)*t.width), true
	}
	s := t.states(n)
	s.entries = t.entries[:8*(n+1)*t.width]
	clear(s.entries)
	return s
}

// drain empties the table, and passes on its keys and states a step at a time.
func (t *table) drain(yield func(keys *Batch, states States) error) error {
	var keys Batch
	for first := 1; first < len(t.lengths); first += step {
		keys.Reset()
		for i, length := range t.lengths[first:min(first+step, len(t.lengths))] {
			if key := t.key(uint32(first + i)); length == longKey {
				keys.Append(t.longKey(key))
			} else {
				keys.Extend(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(keys.Data, key[0]), key[1])[:len(keys.Data)+int(length)])
			}
			t.found[i] = uint32((first + i) * t.width)
		}
		if err := yield(&keys, t.states(keys.Len())); err != nil {
			return err
		}
	}
	t.empty()
	return nil
}
