package parquet

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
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
		t := &test{passing: given.Select, batch: column.Batch{Columns: make([]*column.Vector, len(given.Columns))}}
		for _, i := range given.Columns {
			t.columns = append(t.columns, sources[i])
		}
		s.tests = append(s.tests, t)
	}
}

// A test filters rows. If it is of one column with a dictionary, it is put to the
// dictionary instead, and rows are then judged by their indexes.
type test struct {
	passing func(*column.Batch) []uint32
	columns []*lazyColumn
	batch   column.Batch
	passed  []uint32

	// Of the row group.
	tested   int     // rows
	verdicts []uint8 // for each value of the dictionary, 1 if it passes
}

func (t *test) forgetDictionary() { t.tested, t.verdicts = 0, t.verdicts[:0] }

// filter returns those of a window's rows that pass.
func (t *test) filter(w window, rows []uint32) (_ []uint32, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	t.passed, t.tested = extend(t.passed[:0], len(rows)), t.tested+len(rows)
	if len(t.columns) == 1 {
		c := t.columns[0]
		if err := c.load(w); err != nil {
			return nil, err
		}
		// Waiting until the rows have cost as much keeps a large dictionary from doing harm.
		if size := c.leaf.dictionary.Len; c.whole == nil && size <= min(t.tested, maxJudged) {
			return t.filterIndexes(c.leaf, rows)
		}
	}
	for i, c := range t.columns {
		if t.batch.Columns[i], err = c.values(w, rows); err != nil {
			return nil, err
		}
	}
	t.batch.Len = len(rows)
	places := t.passing(&t.batch)
	if len(rows) == w.size() {
		return places, nil
	}
	for i, place := range places {
		t.passed[i] = rows[place]
	}
	return t.passed[:len(places)], nil
}

// maxJudged bounds the vectors that a test of a dictionary makes.
const maxJudged = 16 * column.BatchRows

func (t *test) filterIndexes(leaf *leafReader, rows []uint32) ([]uint32, error) {
	if len(t.verdicts) == 0 {
		t.batch.Len, t.batch.Columns[0] = leaf.dictionary.Len, leaf.dictionary
		t.verdicts = extend(t.verdicts, t.batch.Len)
		clear(t.verdicts)
		for _, index := range t.passing(&t.batch) {
			t.verdicts[index] = 1
		}
	}
	count := judge(t.passed, rows, leaf.picks, t.verdicts)
	if count < 0 {
		return nil, leaf.blame(errIndex)
	}
	return t.passed[:count], nil
}

// judge writes the rows whose picks pass to dst and counts them, or returns -1 if a
// pick is out of range.
func judge(dst, rows []uint32, picks []int32, verdicts []uint8) (count int) {
	for _, row := range rows {
		at := uint(uint32(picks[row]))
		if at >= uint(len(verdicts)) {
			return -1
		}
		dst[count] = row
		count += int(verdicts[at])
	}
	return count
}
