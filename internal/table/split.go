package table

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// A Splitter sorts the rows of batches out by a key that has a few values.
type Splitter struct {
	keys *roster
	most int

	rows   [][]uint32
	places []uint32 // that rows are parts of
}

// NewSplitter returns a splitter for at most so many values, which is below 256.
func NewSplitter(schema column.Schema, keys []int, most int) *Splitter {
	const longestList = 1 << 12
	return &Splitter{keys: newRoster(schema, keys, longestList), most: most}
}

// Split returns the rows of b for each value so far, which are valid until the
// next call. It reports false if the values are too many.
func (s *Splitter) Split(b *column.Batch) (rows [][]uint32, fit bool) {
	numbers := s.keys.number(b)
	if s.keys.len() > s.most {
		return nil, false
	}
	// Each value has room for all the rows.
	s.places = reuse.Slice(s.places, s.keys.len()*b.Len)
	var ends [256]uint32
	for i := range s.keys.len() {
		ends[i+1] = uint32(i * b.Len)
	}
	places := s.places
	for row, number := range numbers {
		end := ends[uint8(number)]
		places[end], ends[uint8(number)] = uint32(row), end+1
	}
	s.rows = s.rows[:0]
	for i := range s.keys.len() {
		s.rows = append(s.rows, places[i*b.Len:ends[i+1]])
	}
	return s.rows, true
}
