package table

import (
	"bytes"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/dense"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Splitter sorts the rows of batches out by a key that has a few values.
type Splitter struct {
	encoder *rowcode.Encoder
	most    int

	keys   shuffle.Batch // in the order in which they first came
	listed *dense.List   // their numbers, from 1; nil if it does not suit them
	rows   [][]uint32
	places []uint32 // that rows are parts of

	unlisted column.BatchSelection
	numbers  []uint32
}

// NewSplitter returns a splitter for at most so many values, which is below 256.
func NewSplitter(schema column.Schema, keys []int, most int) *Splitter {
	const longestList = 1 << 12
	return &Splitter{encoder: rowcode.NewEncoder(rowcode.Layout{Keys: keys}), most: most, listed: dense.New(schema, keys, longestList)}
}

// Split returns the rows of b for each value so far, which are valid until the
// next call. It reports false if the values are too many.
func (s *Splitter) Split(b *column.Batch) (rows [][]uint32, fit bool) {
	numbers := s.number(b)
	if s.keys.Len() > s.most {
		return nil, false
	}
	// Each value has room for all the rows.
	s.places = reuse.Slice(s.places, s.keys.Len()*b.Len)
	var ends [256]uint32
	for i := range s.keys.Len() {
		ends[i+1] = uint32(i * b.Len)
	}
	places := s.places
	for row, number := range numbers {
		end := ends[uint8(number)]
		places[end], ends[uint8(number)] = uint32(row), end+1
	}
	s.rows = s.rows[:0]
	for i := range s.keys.Len() {
		s.rows = append(s.rows, places[i*b.Len:ends[i+1]])
	}
	return s.rows, true
}

// number returns the number of each row's key.
func (s *Splitter) number(b *column.Batch) []uint32 {
	if s.listed == nil || b.Len == 0 {
		return s.search(b)
	}
	numbers, missing, useful := s.listed.Find(b)
	if len(missing) > 0 {
		found := s.search(s.unlisted.Of(b, missing))
		s.listed.Add(0, found)
		for i, number := range found {
			numbers[missing[i]] = number
		}
	}
	if !useful {
		s.listed = nil
	}
	return numbers
}

// search numbers keys by their encoding. It stops once they are too many.
func (s *Splitter) search(b *column.Batch) []uint32 {
	keys := s.encoder.Encode(b)
	s.numbers = s.numbers[:0]
	for row := 0; row < b.Len && s.keys.Len() <= s.most; row++ {
		key, i := keys.At(row), 0
		for i < s.keys.Len() && !bytes.Equal(key, s.keys.At(i)) {
			i++
		}
		if i == s.keys.Len() {
			s.keys.Append(key)
		}
		s.numbers = append(s.numbers, uint32(i+1))
	}
	return s.numbers
}
