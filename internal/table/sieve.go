package table

import (
	"iter"
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sortpartition"
)

const (
	widestSieve   = 1 << 14 // the most rows of a key that are worth sieving for
	mostSieved    = 1 << 16 // keys
	mostRanks     = 1 << 20 // of all keys, each of which gets n at its first row
	shortestTrial = 1 << 17 // in rows
)

// Leading drops some of the rows whose rank within their key is above n.
func Leading(t Table, per []int, order []Order, n int64) Table {
	return sieve(t, per, order, int(min(n, math.MaxInt32)), false)
}

// sieve drops, before a shuffle, rows that n others of their key are known to beat.
func sieve(t Table, per []int, order []Order, n int, last bool) Table {
	if n > widestSieve || n < 1 || len(order) == 0 {
		return t
	}
	return Table{t.Schema, rdd.MapPartitions(t.Rows, func(task *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		room := int(min(memory.From(task).Share()/8, 1<<30))
		s := sifter{n: n, room: room, orders: rowcode.NewEncoder(rowcode.Layout{Order: order})}
		if !last {
			s.flip = ^uint64(0)
		}
		var selection column.BatchSelection
		for b := range Portions(batches) {
			if s.resting > 0 {
				s.resting -= b.Len
			} else {
				if s.keys == nil {
					s.keys = newRoster(t.Schema, per, min(room/8, 16*mostSieved))
				}
				if numbers := s.keys.number(b); s.isFull() {
					s.forget(b.Len)
				} else {
					b = selection.Of(b, s.sift(b, numbers))
				}
			}
			if !yield(b) {
				break
			}
		}
		return nil
	})}
}

// A sifter knows the best rows of the keys that it met last, by only the first bytes of their orders.
type sifter struct {
	n, room int
	flip    uint64 // which makes the better rank the greater
	orders  *rowcode.Encoder

	keys  *roster
	ranks []uint64 // n for each key, as a heap with the lowest first
	rows  []uint32

	seen, passed int // the rows of this trial
	resting      int
}

func (s *sifter) isFull() bool {
	ranks := s.n * s.keys.len()
	return s.keys.len() > mostSieved || ranks > mostRanks || s.keys.bytes()+8*ranks > s.room
}

// forget is for a batch whose keys are too many, and whose rows all pass.
func (s *sifter) forget(rows int) {
	s.keys, s.ranks = nil, s.ranks[:0]
	s.seen, s.passed = s.seen+rows, s.passed+rows
	s.endTrial()
}

// sift returns which rows may be among the n of their keys, which have these numbers.
func (s *sifter) sift(b *column.Batch, numbers []uint32) []uint32 {
	orders := s.orders.Encode(b)
	s.ranks, s.rows = append(s.ranks, make([]uint64, s.n*s.keys.len()-len(s.ranks))...), s.rows[:0]
	for row, number := range numbers {
		first := int(number-1) * s.n
		if rank := sortpartition.Prefix(orders.At(row)) ^ s.flip; rank >= s.ranks[first] {
			replaceLowest(s.ranks[first:][:s.n], rank)
			s.rows = append(s.rows, uint32(row))
		}
	}
	if s.seen, s.passed = s.seen+b.Len, s.passed+len(s.rows); s.seen >= max(4*len(s.ranks), shortestTrial) {
		s.endTrial()
	}
	return s.rows
}

// endTrial has the sifter rest if it has dropped few rows.
func (s *sifter) endTrial() {
	if 4*s.passed > 3*s.seen {
		s.resting = 16 * max(s.seen, shortestTrial/4)
	}
	s.seen, s.passed = 0, 0
}

func replaceLowest(heap []uint64, rank uint64) {
	at := 0
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1] < heap[child] {
			child++
		}
		if heap[child] >= rank {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = rank
}
