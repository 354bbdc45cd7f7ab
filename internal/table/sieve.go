package table

import (
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/sortpartition"
)

const (
	sievePlaces = 1 << 13
	trialRows   = 4 * sievePlaces // for each row that a key keeps
	widestSieve = 32              // the most rows of a key that are worth sieving for
	longestKey  = 128             // that a sieve remembers
)

// Leading drops some of the rows whose rank within their key is above n.
func Leading(t Table, per []int, order []Order, n int64) Table {
	return sieve(t, per, order, int(min(n, math.MaxInt32)), false)
}

// sieve drops, before a shuffle, rows that n others of their key are known to
// beat. It knows only the keys that it met last, which takes in the common ones,
// and only the first bytes of their orders. It rests after a trial in which it drops few.
func sieve(t Table, per []int, order []Order, n int, last bool) Table {
	if n > widestSieve || n < 1 || len(order) == 0 {
		return t
	}
	flip := ^uint64(0)
	if last {
		flip = 0
	}
	return t.transform(t.Schema, func() step {
		encoder := rowcode.NewEncoder(rowcode.Layout{Keys: per, Order: order, Grouped: true})
		known, ranks := make([][]byte, sievePlaces), make([]uint64, n*sievePlaces)
		var selection column.BatchSelection
		var rows []uint32
		var seen, passed, resting int
		return func(batch *column.Batch, yield func(*column.Batch) bool) bool {
			if seen >= trialRows*n {
				if 4*passed > 3*seen {
					resting = 16 * seen
				}
				seen, passed = 0, 0
			}
			if resting > 0 {
				resting -= batch.Len
				return yield(batch)
			}
			for b := range Portions(slices.Values([]*column.Batch{batch})) {
				records := encoder.Encode(b)
				rows = rows[:0]
				for i := range b.Len {
					key := rowcode.Group(records.At(i))
					place, found := findPlace(known, key)
					best := ranks[place*n:][:n]
					if !found || len(key) >= longestKey {
						known[place] = append(known[place][:0], key[:min(len(key), longestKey)]...)
						clear(best)
					}
					if admitRank(best, sortpartition.Prefix(records.At(i)[len(key):])^flip) {
						rows = append(rows, uint32(i))
					}
				}
				if seen, passed = seen+b.Len, passed+len(rows); !yield(selection.Of(b, rows)) {
					return false
				}
			}
			return true
		}
	})
}

// findPlace returns where a key is known. Otherwise it returns a free place near the
// one that its hash gives, or that very place if none is free.
func findPlace(known [][]byte, key []byte) (place int, found bool) {
	const near = 4
	home := int(sortpartition.Hash(key) % sievePlaces)
	for step := range near {
		place = home ^ step
		if found = sortpartition.Equal(key, known[place]); found || len(known[place]) == 0 {
			return place, found
		}
	}
	return home, false
}

// admitRank reports whether rank is no lower than the lowest of best, which rise,
// and if so puts it among them.
func admitRank(best []uint64, rank uint64) bool {
	if rank < best[0] {
		return false
	}
	i := 1
	for ; i < len(best) && best[i] < rank; i++ {
		best[i-1] = best[i]
	}
	best[i-1] = rank
	return true
}
