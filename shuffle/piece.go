package shuffle

import (
	"context"
	"math"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sortpartition"
)

const (
	entryBytes = 16
	noLimit    = math.MaxInt64
)

// A pieceSorter cuts a stream into pieces that fit its memory, and sorts each.
type pieceSorter struct {
	account *memory.Account
	spec    *Spec
	sorter  sortpartition.Sorter

	data, entries reusable
	input         stream
	buffer        []byte // the last piece, then what was read beyond it
	parsed        int
	room          int // for entries
}

func newPieceSorter(account *memory.Account, spec *Spec) *pieceSorter {
	return &pieceSorter{account: account, spec: spec}
}

// start begins on a stream, with about limit bytes of memory.
func (s *pieceSorter) start(input stream, limit int64) {
	size, largest := input.size()
	if need := size.bytes + 2*entryBytes*size.records; need > limit {
		part := float64(limit) / float64(need)
		size.bytes = min(size.bytes, max(int64(part*float64(size.bytes)), int64(largest)+2*blockSize))
		size.records = int64(part*float64(size.records)) + 1
	}
	s.input, s.parsed, s.room = input, 0, int(size.records)
	s.buffer = s.data.get(s.account, int(size.bytes)+sortpartition.ShortKey)[:0]
	s.entries.get(s.account, 2*entryBytes*s.room)
}

// next returns the next sorted piece, which is valid until the one after.
func (s *pieceSorter) next(ctx context.Context) (p piece, last bool, err error) {
	if p, err = s.cut(ctx, s.spec.Order == ByHash); err != nil {
		return piece{}, false, err
	}
	if scratch := s.space()[s.room:]; s.spec.Order == ByHash {
		p.exact = s.sorter.SortByRank(p.data, p.entries, scratch)
	} else {
		s.sorter.SortByKey(p.data, p.entries, scratch)
	}
	return p, s.finished(), nil
}

// cut is like next, but leaves the records in the order in which they lie.
func (s *pieceSorter) cut(ctx context.Context, hashed bool) (piece, error) {
	s.buffer = s.buffer[:copy(s.buffer, s.buffer[s.parsed:])]
	// What stays free lets readers of the last record move whole words.
	filled, err := s.input.fill(ctx, s.buffer[:len(s.buffer):cap(s.buffer)-sortpartition.ShortKey])
	if s.buffer = s.buffer[:len(filled)]; err != nil {
		return piece{}, err
	}
	return piece{data: s.buffer, entries: s.parse(s.space()[:s.room], hashed)}, nil
}

func (s *pieceSorter) finished() bool { return len(s.input) == 0 && s.parsed == len(s.buffer) }

func (s *pieceSorter) space() []sortpartition.Entry {
	return memory.As[sortpartition.Entry](s.entries.buffer)
}

// parse makes entries for the whole records in the buffer, while there is room.
func (s *pieceSorter) parse(entries []sortpartition.Entry, hashed bool) []sortpartition.Entry {
	data := s.buffer
	n, at, longest := 0, 0, uint32(0)
	for n < len(entries) {
		count, size, length := parseShort(data, at, entries[n:], hashed)
		n, at, longest = n+count, at+size, max(longest, length)
		keyStart, keyEnd := field(data, at)
		_, end := field(data, keyEnd)
		if end > len(data) || n == len(entries) {
			break
		}
		e := sortpartition.Entry{Start: uint32(keyStart), Len: uint32(keyEnd - keyStart)}
		if hashed && e.Len <= sortpartition.ShortKey {
			e.Rank = sortpartition.Hash(data[keyStart:keyEnd])
		}
		entries[n], n, at, longest = e, n+1, end, max(longest, e.Len)
	}
	if hashed && (longest > sortpartition.ShortKey || s.spec.Group != nil) {
		for i := range entries[:n] {
			if e := &entries[i]; e.Len > sortpartition.ShortKey || s.spec.Group != nil {
				e.Rank = sortpartition.Hash(s.spec.group(data[e.Start : e.Start+e.Len]))
			}
		}
	}
	s.parsed = at
	return entries[:n]
}

// parseShort makes entries while lengths fit a byte, and stops well before the end of
// data. It hashes as if all keys were short, which overlaps the wait for the next length.
func parseShort(data []byte, from int, entries []sortpartition.Entry, hashed bool) (n, size int, longest uint32) {
	const reach = 2 << 8
	at := uint(from)
	for ; n < len(entries) && at+reach <= uint(len(data)); n++ {
		record := (*[reach]byte)(data[at : at+reach])
		keyLen := uint32(record[0])
		valueLen := uint32(record[1+keyLen])
		if keyLen|valueLen >= 0x80 {
			break
		}
		e := &entries[n]
		if e.Start, e.Len = uint32(at+1), keyLen; hashed {
			low, high := sortpartition.Words((*[sortpartition.ShortKey]byte)(record[1:]), keyLen)
			e.Rank = sortpartition.HashWords(low, high, keyLen)
		}
		at, longest = at+uint(2+keyLen+valueLen), max(longest, keyLen)
	}
	return n, int(at) - from, longest
}

func (s *pieceSorter) free() {
	s.data.free(s.account)
	s.entries.free(s.account)
}

// A piece is sorted records in memory.
type piece struct {
	data       []byte
	entries    []sortpartition.Entry
	exact      bool // whether neighbours have the same rank just if they have the same key
	done       int
	key, value []byte
}

func (p *piece) keyOf(e sortpartition.Entry) []byte { return p.data[e.Start : e.Start+e.Len] }

// cacheBytes is the size from which a piece's records are unlikely to be cached.
const cacheBytes = 1 << 20

func (p *piece) next() bool {
	if p.done == len(p.entries) {
		return false
	}
	if p.done%prefetchAhead == 0 && len(p.data) > cacheBytes {
		p.prefetch(p.done)
	}
	e := p.entries[p.done]
	p.done++
	start, end := field(p.data, int(e.Start+e.Len))
	p.key, p.value = p.keyOf(e), p.data[start:end]
	return true
}

const prefetchAhead = 16

// prefetch asks for the keys and values to come, and for where they are likely to end.
func (p *piece) prefetch(at int) {
	var offsets [3 * prefetchAhead]uint32
	usual, last := uint32(len(p.data)/len(p.entries)), uint32(len(p.data)-1)
	ahead := p.entries[min(at+prefetchAhead, len(p.entries)):min(at+2*prefetchAhead, len(p.entries))]
	for i, e := range ahead {
		offsets[3*i], offsets[3*i+1], offsets[3*i+2] = e.Start, e.Start+e.Len, min(e.Start+usual-2, last)
	}
	memory.Prefetch(p.data, offsets[:3*len(ahead)])
}

// reusable is a buffer that is replaced only when it is too small.
type reusable struct{ buffer []byte }

// get returns at least n bytes, of arbitrary contents.
func (r *reusable) get(account *memory.Account, n int) []byte {
	if n > len(r.buffer) {
		r.free(account)
		r.buffer = account.Alloc(n)
		r.buffer = r.buffer[:cap(r.buffer)]
	}
	return r.buffer
}

func (r *reusable) free(account *memory.Account) {
	account.Free(r.buffer)
	r.buffer = nil
}
