package table

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/dense"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// A roster numbers the values of a key from 1, in the order in which they come.
type roster struct {
	encoder  *rowcode.Encoder
	known    map[string]uint32 // by their encodings
	keyBytes int

	listed   *dense.List // in front of known; nil if it does not suit the keys
	unlisted column.BatchSelection
	numbers  []uint32
}

func newRoster(schema column.Schema, keys []int, longestList int) *roster {
	return &roster{encoder: rowcode.NewEncoder(rowcode.Layout{Keys: keys}), known: map[string]uint32{}, listed: dense.New(schema, keys, longestList)}
}

func (r *roster) len() int { return len(r.known) }

// bytes returns about how much memory the values take.
func (r *roster) bytes() int { return r.keyBytes + 64*r.len() }

// number returns the number of each row's key. They are valid until the next call.
func (r *roster) number(b *column.Batch) []uint32 {
	if r.listed == nil || b.Len == 0 {
		return r.search(b)
	}
	numbers, missing, useful := r.listed.Find(b)
	if len(missing) > 0 {
		found := r.search(r.unlisted.Of(b, missing))
		r.listed.Add(0, found)
		for i, number := range found {
			numbers[missing[i]] = number
		}
	}
	if !useful {
		r.listed = nil
	}
	return numbers
}

func (r *roster) search(b *column.Batch) []uint32 {
	keys := r.encoder.Encode(b)
	r.numbers = reuse.Slice(r.numbers, b.Len)
	for row := range r.numbers {
		key := keys.At(row)
		number := r.known[string(key)]
		if number == 0 {
			number = uint32(r.len() + 1)
			r.known[string(key)], r.keyBytes = number, r.keyBytes+len(key)
		}
		r.numbers[row] = number
	}
	return r.numbers
}
