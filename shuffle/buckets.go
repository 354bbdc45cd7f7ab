package shuffle

import (
	"encoding/binary"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// buckets holds records in memory. Each bucket is one stream of bytes in a
// chain of chunks, which are cut from slabs and grow with the bucket.
type buckets struct {
	slabs    [][]byte // the length of each is the part that is cut
	bytes    int      // of all slabs
	chains   []chain
	tails    []tail // apart from chains, as only these are touched for each record
	largest  int    // no record with a long key or value is larger
	nonEmpty bool
	omitted  map[int][]omission // by bucket

	// A lane is neighbouring buckets whose slabs are their own, so that they can be
	// freed before the others.
	lanes     [][]int // the numbers of each one's slabs
	laneWidth int
}

// An address is the number of a slab and an offset in it. A chunk starts with
// the address of the next chunk and its own size.
type address uint64

const (
	chunkHeader   = 12
	smallestChunk = 512
	largestChunk  = 32 << 10
	firstSlab     = 64 << 10
	smallSlab     = 256 << 10
	smallOutput   = 8 << 20
)

type chain struct {
	first, last address
	extent
}

// An extent is the size of one bucket of one run.
type extent struct {
	bytes, records int64
}

// discarded is the extent of a bucket that is gone, also in a stored run's index.
var discarded = extent{records: -1}

// A tail is the last chunk of a chain, with what the chain has yet to count.
type tail struct {
	chunk         []byte
	used, records uint32
}

func newBuckets(n, laneWidth int) *buckets {
	return &buckets{chains: make([]chain, n), tails: make([]tail, n), lanes: make([][]int, (n+laneWidth-1)/laneWidth), laneWidth: laneWidth}
}

func (b *buckets) add(account *memory.Account, bucket uint32, key, value []byte) {
	t := &b.tails[bucket]
	t.records++
	room, size := t.chunk[t.used:], 2+len(key)+len(value)
	if size > len(room) || len(key)|len(value) >= 0x80 {
		b.addSlowly(account, bucket, key, value)
		return
	}
	t.used += uint32(size)
	room[0] = byte(len(key))
	copy(room[1:], key)
	room[1+len(key)] = byte(len(value))
	if len(value) > 0 {
		copy(room[2+len(key):], value)
	}
}

// addAll adds record i to bucket places[i].
func (b *buckets) addAll(account *memory.Account, places []uint32, keys, values Batch) {
	// Empty strings too need memory for whole moves to read.
	if cap(keys.Data) == 0 {
		keys.Data = noValues.Data
	}
	if cap(values.Data) == 0 {
		values.Data = noValues.Data
	}
	for {
		done := scatter(b.tails, places, &keys, &values)
		if done == len(places) {
			return
		}
		b.add(account, places[done], keys.At(done), values.At(done))
		places, keys.Bounds, values.Bounds = places[done+1:], keys.Bounds[2*done+2:], values.Bounds[2*done+2:]
	}
}

// addSlowly adds a record that has long lengths or spans chunks.
func (b *buckets) addSlowly(account *memory.Account, bucket uint32, key, value []byte) {
	b.largest = max(b.largest, len(key)+len(value)+recordOverhead)
	var length [binary.MaxVarintLen64]byte
	b.write(account, bucket, binary.AppendUvarint(length[:0], uint64(len(key))))
	b.write(account, bucket, key)
	b.write(account, bucket, binary.AppendUvarint(length[:0], uint64(len(value))))
	b.write(account, bucket, value)
}

func (b *buckets) write(account *memory.Account, bucket uint32, data []byte) {
	t := &b.tails[bucket]
	for {
		n := copy(t.chunk[t.used:], data)
		t.used += uint32(n)
		if data = data[n:]; len(data) == 0 {
			return
		}
		b.extend(account, bucket)
	}
}

// extend gives a bucket a new last chunk.
func (b *buckets) extend(account *memory.Account, bucket uint32) {
	c, t := &b.chains[bucket], &b.tails[bucket]
	c.count(t)
	at := b.cut(account, &b.lanes[int(bucket)/b.laneWidth], int(min(max(c.bytes/4, smallestChunk), largestChunk)))
	if t.chunk == nil {
		c.first = at
	} else {
		binary.LittleEndian.PutUint64(b.from(c.last), uint64(at))
	}
	c.last = at
	t.chunk, _ = b.chunk(at)
	b.nonEmpty = true
}

func (c *chain) count(t *tail) {
	c.bytes += int64(t.used)
	c.records += int64(t.records)
	t.used, t.records = 0, 0
}

// cut returns a new chunk of at most size bytes.
func (b *buckets) cut(account *memory.Account, lane *[]int, size int) address {
	last := -1
	if len(*lane) > 0 {
		last = (*lane)[len(*lane)-1]
	}
	if last < 0 || cap(b.slabs[last])-len(b.slabs[last]) < smallestChunk {
		// A small output shares huge pages with others, and a large one has its own.
		slabSize := memory.HugePage
		if last = len(b.slabs); b.bytes < smallOutput {
			slabSize = min(max(b.bytes, firstSlab), smallSlab)
		}
		b.slabs, *lane = append(b.slabs, account.Alloc(slabSize)[:0]), append(*lane, last)
		b.bytes += slabSize
	}
	slab := b.slabs[last]
	start := len(slab)
	b.slabs[last] = slab[:min(start+size, cap(slab))]
	binary.LittleEndian.PutUint32(b.slabs[last][start+8:], uint32(len(b.slabs[last])-start))
	return address(last)<<32 | address(start)
}

func (b *buckets) from(at address) []byte { return b.slabs[at>>32][uint32(at):] }

// chunk returns the room in a chunk, and its successor if it has one.
func (b *buckets) chunk(at address) (data []byte, next address) {
	header := b.from(at)
	return header[chunkHeader:binary.LittleEndian.Uint32(header[8:])], address(binary.LittleEndian.Uint64(header))
}

// finish ends the writing.
func (b *buckets) finish() {
	for i := range b.chains {
		b.chains[i].count(&b.tails[i])
	}
	b.tails = nil
}

func (b *buckets) free(account *memory.Account) {
	for _, slab := range b.slabs {
		account.Free(slab)
	}
	b.slabs = nil
}

// discard marks the buckets of a lane as gone, and returns the numbers of its slabs.
func (b *buckets) discard(lane int) (slabs []int) {
	for i := lane * b.laneWidth; i < min((lane+1)*b.laneWidth, len(b.chains)); i++ {
		b.chains[i].extent = discarded
	}
	slabs, b.lanes[lane] = b.lanes[lane], nil
	return slabs
}

// A chainPosition is a place in a bucket.
type chainPosition struct {
	chunk  address
	offset int
}

// read fills dst from a position, and moves it on. The bucket must have that
// many bytes left.
func (b *buckets) read(at *chainPosition, dst []byte) {
	for {
		data, next := b.chunk(at.chunk)
		n := copy(dst, data[at.offset:])
		at.offset += n
		if dst = dst[n:]; len(dst) == 0 {
			return
		}
		*at = chainPosition{chunk: next}
	}
}
