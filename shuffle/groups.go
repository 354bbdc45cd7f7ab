package shuffle

import (
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// Groups reads a partition one key at a time. No group has to fit in memory.
type Groups struct {
	batcher
	grouped Batch    // the spec's group of each key, if that is not the key
	starts  []uint32 // of the batch's groups that are still to come
	scratch []uint32
	key     Batch // a copy of the current one, since its batch may not last

	// The group's records in this batch that were not handed out lie from at to end.
	at, end int
}

// groupedRecords is how many are taken from the reader at a time.
const groupedRecords = 2048

// Groups returns the reader's groups. From then on, move through them alone.
func (r *Reader) Groups() *Groups { return &Groups{batcher: batcher{reader: r}} }

// NextKey moves to the next group, past what is left of the current one.
func (g *Groups) NextKey() bool {
	for len(g.starts) == 0 {
		if !g.nextBatch() {
			return false
		}
	}
	g.at, g.starts = int(g.starts[0]), g.starts[1:]
	g.findEnd()
	g.key.Reset()
	g.key.Append(g.reader.spec.group(g.keys.At(g.at)))
	return true
}

// Key returns the key of the group, which is valid until NextKey is called.
func (g *Groups) Key() []byte { return g.key.Data }

// NextValue moves to the group's next record, if it has one.
func (g *Groups) NextValue() bool {
	g.at++
	return g.at <= g.end || g.goOn()
}

// goOn is NextValue where the group has no more records in this batch.
func (g *Groups) goOn() bool {
	if g.at = g.end; len(g.starts) > 0 || g.key.Len() == 0 || !g.nextBatch() || g.end == 0 {
		return false
	}
	g.at++
	return true
}

// Value returns the current value, which is valid until the next move.
func (g *Groups) Value() []byte { return g.values.At(g.at - 1) }

// Whole returns the keys and values of the current batch, and where groups start in it
// after the current one. All but the last of those end within it.
func (g *Groups) Whole() (keys, values *Batch, starts []uint32) {
	if g.reader.spec.Group != nil {
		return &g.grouped, &g.values, g.starts
	}
	return &g.keys, &g.values, g.starts
}

// SkipWhole has NextKey go to the last of those groups. The current one must be done with.
func (g *Groups) SkipWhole() { g.starts = g.starts[len(g.starts)-1:] }

// nextBatch moves to the next batch, which may start with more of the current group.
func (g *Groups) nextBatch() bool {
	if g.at, g.end = 0, 0; !g.next(groupedRecords) {
		return false
	}
	if g.ranked != nil && g.reader.spec.Group == nil {
		g.scratch = rankChanges(g.scratch, g.ranked, !sortpartition.Equal(g.keys.At(0), g.key.Data))
	} else {
		g.scratch = g.reader.spec.groupsOf(&g.keys, &g.grouped).Changes(g.scratch, g.key.Data)
	}
	if g.key.Len() == 0 && (len(g.scratch) == 0 || g.scratch[0] > 0) {
		g.scratch = append([]uint32{0}, g.scratch...) // an empty key does not differ from none
	}
	g.starts = g.scratch
	g.findEnd()
	return true
}

// rankChanges is [Batch.Changes] for entries whose ranks tell their keys apart.
func rankChanges(dst []uint32, entries []sortpartition.Entry, firstChanges bool) []uint32 {
	dst = reuse.Slice(dst, len(entries))
	count := 0
	if dst[0] = 0; firstChanges {
		count++
	}
	for i := 1; i < len(entries); i++ {
		if dst[count] = uint32(i); entries[i].Rank != entries[i-1].Rank {
			count++
		}
	}
	return dst[:count]
}

func (g *Groups) findEnd() {
	if g.end = g.keys.Len(); len(g.starts) > 0 {
		g.end = int(g.starts[0])
	}
}
