package parquet

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// takeSieve declines if a column must be converted, since that may show a row to be bad.
func (s *scanner) takeSieve(sieve *tabular.Sieve) {
	decoded := s.output.Decoded.Fields
	sources := make([]*lazyColumn, len(s.request.Columns))
	for i, wanted := range s.request.Columns {
		at := decoded.Index(wanted.Name)
		if at < 0 || !decoded[at].Type.Equal(wanted.Type) {
			return
		}
		sources[i] = s.columns[at]
	}
	sieve.Taken = true
	for i, c := range s.columns {
		c.spare, s.rows.Children[i] = true, column.NewVector(decoded[i].Type)
	}
	for i, c := range sources {
		c.spare = c.spare && sieve.Spare[i]
	}
	for _, given := range sieve.Tests {
		t := &test{Test: given, batch: column.Batch{Columns: make([]*column.Vector, len(given.Columns))}}
		for _, i := range given.Columns {
			t.columns = append(t.columns, sources[i])
		}
		s.tests = append(s.tests, t)
	}
}

// A test filters rows. If it is of one column with a dictionary, it is put to the
// dictionary instead, and rows are then judged by their indexes.
type test struct {
	tabular.Test
	columns []*lazyColumn
	batch   column.Batch
	passed  []uint32
	part    column.Selection // of the dictionary
	indexes []uint32

	// Of an optional test.
	selective bool // whether it paid the last time
	resting   int  // windows
	nextRest  int

	// Of the row group.
	tested   int       // rows
	verdicts simd.Bits // the values of the dictionary that pass
}

func (t *test) forgetDictionary() { t.tested, t.verdicts = 0, t.verdicts[:0] }

// Each time in a row that an optional test passes most rows, more windows go untested, up to so many.
const longestRest = 30

// filter returns those of a window's rows that pass.
func (t *test) filter(w window, rows []uint32) (passed []uint32, err error) {
	if t.resting--; len(rows) == 0 || t.resting >= 0 {
		return rows, nil
	}
	t.passed, t.tested = extend(t.passed[:0], len(rows)), t.tested+len(rows)
	if err := t.columns[0].load(w); err != nil {
		return nil, err
	}
	if t.suitsDictionary(w) {
		passed, err = t.filterIndexes(t.columns[0].leaf, rows)
	} else {
		passed, err = t.filterValues(w, rows)
	}
	if t.selective = 2*len(passed) <= len(rows); t.selective {
		t.nextRest = 0
	} else if t.Optional {
		t.resting, t.nextRest = t.nextRest, min(2*t.nextRest+1, longestRest)
	}
	return passed, err
}

// suitsDictionary reports whether testing the dictionary costs less than testing the
// rows that are likely to come.
func (t *test) suitsDictionary(w window) bool {
	c := t.columns[0]
	if len(t.columns) > 1 || c.whole != nil || t.Optional && !t.selective {
		return false
	}
	size, coming := c.leaf.dictionary.Len, float64(t.tested)*float64(w.of.to-w.start)/float64(w.end-w.of.from)
	return len(t.verdicts) > 0 || float64(size) <= coming
}

func (t *test) filterValues(w window, rows []uint32) (_ []uint32, err error) {
	for i, c := range t.columns {
		if t.batch.Columns[i], err = c.values(w, rows); err != nil {
			return nil, err
		}
	}
	t.batch.Len = len(rows)
	places := t.Select(&t.batch)
	if len(rows) == w.size() {
		return places, nil
	}
	simd.Pick(t.passed, rows, places)
	return t.passed[:len(places)], nil
}

func (t *test) filterIndexes(leaf *leafReader, rows []uint32) ([]uint32, error) {
	size := leaf.dictionary.Len
	if len(t.verdicts) == 0 {
		t.judge(leaf.dictionary)
	}
	count := simd.Keep(t.passed, rows, leaf.picksAt(rows), t.verdicts, size)
	if count < 0 {
		return nil, leaf.blame(errIndex)
	}
	return t.passed[:count], nil
}

// judge tests a dictionary, a batch at a time.
func (t *test) judge(dictionary *column.Vector) {
	t.verdicts = extend(t.verdicts, simd.BitWords(dictionary.Len))
	clear(t.verdicts)
	for first := 0; first < dictionary.Len; first += column.BatchRows {
		t.indexes = extend(t.indexes[:0], min(column.BatchRows, dictionary.Len-first))
		for i := range t.indexes {
			t.indexes[i] = uint32(first + i)
		}
		t.batch.Len, t.batch.Columns[0] = len(t.indexes), t.part.Of(dictionary, t.indexes)
		for _, i := range t.Select(&t.batch) {
			t.verdicts.Add(uint32(first) + i)
		}
	}
}
