package builtin

import (
	"iter"

	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A SortJob is the argument of [Sort].
type SortJob struct {
	Paths []string
	Order LineOrder
}

// Sort returns the lines of files in order. Lines that tie keep their order.
var Sort = rdd.Define("rddbatch sort", func(s *rdd.Session, job SortJob) (rdd.Files, error) {
	order := job.Order
	spec := rdd.ShuffleSpec[*text.Block, []byte]{Name: "sort", Placement: rdd.Sorted, ReadOnce: true, Write: order.write, Read: order.read}
	return rdd.AsText(rdd.Shuffle(spec, textBlocks(s, job.Paths, order.wholeLines()))), nil
})

// write sends each line as its own key if it can, and else as its key's value.
func (o LineOrder) write(_ *rdd.Task, _ int, blocks iter.Seq[*text.Block], w *shuffle.Writer) (err error) {
	var keys shuffle.Batch
	encoder := newKeyEncoder(o)
	for block := range blocks {
		lines := &shuffle.Batch{Data: block.Data, Bounds: block.Lines()}
		if o.wholeLines() {
			err = w.Write(lines, nil)
		} else {
			keys.Reset()
			for i := range lines.Len() {
				keys.Extend(encoder.append(keys.Data, lines.At(i)))
			}
			err = w.Write(&keys, lines)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o LineOrder) read(t *rdd.Task, r *shuffle.Reader, yield func([]byte) bool) error {
	out, free := newLineWriter(t, yield)
	defer free()
	for wholeLines := o.wholeLines(); r.Next(); {
		line := r.Value()
		if wholeLines {
			line = r.Key()
		}
		if out.text = append(out.text, line...); !out.endLine() {
			return nil
		}
	}
	out.flush()
	return nil
}
