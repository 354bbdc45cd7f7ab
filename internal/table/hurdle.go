package table

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// A Hurdle lets a source drop rows that cannot be among the first n of an order, since it
// has given n others that beat them in the order's first column.
type Hurdle struct {
	rough roughTest
	best  contenders
	keys  *rowcode.Encoder
	some  column.BatchSelection
	all   []uint32
}

// NewHurdle returns a hurdle for batches of just that column, whose nulls come last. It returns
// nil if n is large, or if the type has no quick test.
func NewHurdle(first *column.Type, descending bool, n int64) *Hurdle {
	schema, rough := column.Schema{{Type: first}}, roughTest{Order: Order{Descending: descending}}
	if n <= 0 || n > column.BatchRows/2 || !rough.canTell(schema) {
		return nil
	}
	key := rowcode.Layout{Order: []Order{rough.Order}}
	rough.decoder = rowcode.NewDecoder(schema, key)
	return &Hurdle{rough: rough, best: contenders{n: int(n), room: math.MaxInt}, keys: rowcode.NewEncoder(key)}
}

// Select returns the rows that may still be among the first. They are valid until the next call.
func (h *Hurdle) Select(b *column.Batch) []uint32 {
	if h.best.bar == nil {
		return h.first(b.Len)
	}
	return h.rough.passing(b, h.best.bar)
}

// Raise learns of rows that the source has given. Once it has a bar it looks at only the
// first of a batch, which bounds the work where each row beats those before it.
func (h *Hurdle) Raise(b *column.Batch) {
	count := b.Len
	if h.best.bar != nil {
		count = min(count, column.BatchRows/8)
	}
	h.best.admit(h.keys.Encode(h.some.Of(b, h.first(count))))
	if n := h.best.n; len(h.best.entries) > n+n/8 { // each row that passes may cost a page of every column
		h.best.raiseBar()
	}
}

func (h *Hurdle) first(count int) []uint32 {
	h.all = span(h.all, len(h.all), count)
	return h.all[:count]
}
