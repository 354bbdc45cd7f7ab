package table

import (
	"bytes"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Splitter sorts the rows of batches out by a key that has a few values.
type Splitter struct {
	encoder *rowcode.Encoder
	most    int

	keys   shuffle.Batch // in the order in which they first came
	rows   [][]uint32
	guess  [256]uint8 // by hash, the key that last had it
	hashes []uint64
}

// NewSplitter returns a splitter for at most so many values, which is below 256.
func NewSplitter(keys []int, most int) *Splitter {
	return &Splitter{encoder: rowcode.NewEncoder(rowcode.Layout{Keys: keys}), most: most}
}

// Split returns the rows of b for each value so far, which are valid until the
// next call. It reports false if the values are too many.
func (s *Splitter) Split(b *column.Batch) (rows [][]uint32, fit bool) {
	for i := range s.rows {
		s.rows[i] = s.rows[i][:0]
	}
	keys := s.encoder.Encode(b)
	s.hashes = sortpartition.HashAll(slices.Grow(s.hashes[:0], b.Len), keys)
	for row, hash := range s.hashes {
		guess := &s.guess[uint8(hash)]
		if key := keys.At(row); len(s.rows) == 0 || !sortpartition.Equal(key, s.keys.At(int(*guess))) {
			if *guess = s.number(key); len(s.rows) > s.most {
				return nil, false
			}
		}
		s.rows[*guess] = append(s.rows[*guess], uint32(row))
	}
	return s.rows, true
}

// number finds a key, or adds it.
func (s *Splitter) number(key []byte) uint8 {
	for i := range s.rows {
		if bytes.Equal(key, s.keys.At(i)) {
			return uint8(i)
		}
	}
	s.keys.Append(key)
	s.rows = append(s.rows, nil)
	return uint8(len(s.rows) - 1)
}
