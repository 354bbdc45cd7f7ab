package builtin

import (
	"cmp"
	"iter"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/source/local"
)

// A SortJob is the argument of [Sort].
type SortJob struct {
	Paths []string
	Order LineOrder
}

// Sort returns the lines of files in order. Lines that tie keep their order.
var Sort = rdd.Define("rddbatch sort", func(s *rdd.Session, job SortJob) (rdd.Files, error) {
	order := job.Order
	spec := rdd.ShuffleSpec[textBlock, []byte]{Name: "sort", Placement: rdd.Sorted, ReadOnce: true, Write: order.write, Read: order.read}
	return rdd.AsText(rdd.Shuffle(spec, textBlocks(s, job.Paths, order.wholeLines()))), nil
})

func (o LineOrder) write(_ *rdd.Task, _ int, blocks iter.Seq[textBlock], w *shuffle.Writer) (err error) {
	encoder := newKeyEncoder(o)
	for block := range blocks {
		keys, values := encoder.records(block.Block)
		if block.cheapToReread() {
			err = w.WriteStretch(inputsplit.Piece{File: *block.file, Offset: block.Offset, Length: int64(len(block.Data))}, keys, values)
		} else {
			err = w.Write(keys, values)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cheapToReread reports whether the block's very bytes lie at its offset in a local
// file. The first may follow a byte order mark.
func (b textBlock) cheapToReread() bool {
	return b.Offset > 0 && compress.BySuffix(b.file.Path) == nil && !readahead.IsRemote(b.store)
}

// rereader returns what reads the blocks that write left in their files.
func (o LineOrder) rereader(t *rdd.Task) shuffle.Rereader {
	encoder := newKeyEncoder(o)
	return func(stretch inputsplit.Piece, write func(keys, values *shuffle.Batch) error) error {
		input, err := local.Store{}.Open(t, stretch.File.File, stretch.Offset, stretch.Length)
		if err != nil {
			return err
		}
		defer input.Close()
		var failure error
		err = text.Cut(t, input, text.Options{}, func(block *text.Block) bool {
			failure = write(encoder.records(block))
			return failure == nil
		})
		return cmp.Or(failure, err)
	}
}

func (o LineOrder) read(t *rdd.Task, r *shuffle.Reader, yield func([]byte) bool) error {
	out, free := newLineWriter(t, yield)
	defer free()
	r.RestoreWith(o.rereader(t))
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
