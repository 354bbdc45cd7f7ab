package table

import (
	"cmp"
	"encoding/binary"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/packed"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// joinBySorting is for a right side that does not fit in memory. The left rows wait in a
// spool. Their keys and numbers are joined as in a shuffle, and sorted back by those numbers.
func (b *broadcastJoin) joinBySorting(t *rdd.Task, p part, right *shuffle.Reader, yield func(*column.Batch) bool) error {
	waiting := right.NewSpool()
	defer waiting.Reset()
	var upstream error
	left, err := right.Alike(func(w *shuffle.Writer) error {
		if err := b.writeNumbered(b.leftBatches(t, p, &upstream), w, waiting); err != nil {
			return err
		}
		return upstream
	})
	if err != nil {
		return err
	}
	defer left.Close()
	byKey, err := right.Before(left, b.Kind == Lookup) // which must find any key that is repeated
	if err != nil {
		return err
	}
	defer byKey.Close()
	byNumber, err := byKey.Sort(func(w *shuffle.Writer) (err error) { return b.writeMatches(byKey, w) })
	if err != nil {
		return err
	}
	defer byNumber.Close()
	return b.reunite(waiting, byNumber, yield)
}

// writeNumbered writes the key of each left row with its side and its number, and has the row wait.
func (b *broadcastJoin) writeNumbered(batches iter.Seq[*column.Batch], w *shuffle.Writer, waiting *shuffle.Spool) error {
	keys := rowcode.NewEncoder(b.leftRows.key)
	var packer packed.Packer
	var values shuffle.Batch
	var number uint64
	for batch := range batches {
		for values.Reset(); values.Len() < batch.Len; number++ {
			values.Extend(binary.BigEndian.AppendUint64(append(values.Data, shuffle.LeftSide), number))
		}
		if err := cmp.Or(w.Write(keys.Encode(batch), &values), waiting.Add(packer.Pack(batch))); err != nil {
			return err
		}
	}
	return nil
}

// writeMatches writes the right part of each row of the result, keyed by its left row's number.
func (b *broadcastJoin) writeMatches(byKey *shuffle.Reader, w *shuffle.Writer) (err error) {
	var numbers, rights shuffle.Batch
	flush := func() error {
		defer numbers.Reset()
		defer rights.Reset()
		return w.Write(&numbers, &rights)
	}
	nulls := b.rightValue.Nulls()
	failure := b.match(byKey, func(_, number, right []byte) bool {
		if right == nil {
			right = nulls
		}
		numbers.Append(number)
		if rights.Append(right); isFull(&rights) {
			err = flush()
		}
		return err == nil
	}, func(*shuffle.CoGroups) bool { return true })
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	return flush()
}

func isFull(records *shuffle.Batch) bool {
	return records.Len() >= column.BatchRows || len(records.Data) >= portionBytes
}

// reunite yields the waiting rows that have matches, with those.
func (b *broadcastJoin) reunite(waiting *shuffle.Spool, matches *shuffle.Reader, yield func(*column.Batch) bool) error {
	unpacker, out := packed.NewUnpacker(b.left.Schema), b.newWidener(nil, yield)
	flush := func(batch *column.Batch) bool {
		defer out.rights.Reset()
		return out.flush(batch)
	}
	var first uint64 // the number of the batch's first row
	more := matches.Next()
	_, err := waiting.Each(func(data []byte) bool {
		batch := unpacker.Unpack(data)
		for ; more; more = matches.Next() {
			row := binary.BigEndian.Uint64(matches.Key()) - first
			if row >= uint64(batch.Len) {
				break
			}
			out.lefts = append(out.lefts, uint32(row))
			if out.rights.Append(matches.Value()); isFull(&out.rights) && !flush(batch) {
				return false
			}
		}
		first += uint64(batch.Len)
		return matches.Err() == nil && flush(batch) && more
	})
	return cmp.Or(matches.Err(), err)
}
