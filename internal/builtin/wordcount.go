package builtin

import (
	"encoding/binary"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scan"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// wordEnds are those of Hadoop's example, which leaves out the vertical tab.
var wordEnds = scan.NewSet(' ', '\t', '\n', '\r', '\f')

// WordCount returns lines of a word, a tab and how often the files have it.
var WordCount = rdd.Define("rddbatch wordcount", func(s *rdd.Session, paths []string) (rdd.Files, error) {
	spec := rdd.ShuffleSpec[textBlock, []byte]{Name: "count", Write: countWords, Read: sumCounts}
	return rdd.AsText(rdd.Shuffle(spec, textBlocks(s, paths, true))), nil
})

func countWords(t *rdd.Task, _ int, blocks iter.Seq[textBlock], w *shuffle.Writer) error {
	// A block is cut into words a little at a time, so that their bounds stay
	// in the cache, and stay small when one line is huge.
	const stretch = 16 << 10
	var words shuffle.Batch
	m := meter.From(t)
	for block := range blocks {
		for rest := block.Data; len(rest) > 0; {
			words.Data = rest[:min(len(rest), stretch)]
			for len(words.Data) < len(rest) && !wordEnds.Has(rest[len(words.Data)]) {
				words.Data = rest[:len(words.Data)+1]
			}
			rest = rest[len(words.Data):]
			words.Bounds = wordEnds.Fields(words.Bounds[:0], words.Data)
			m.SeeKeys(words.Len(), func(dst []byte, i int) []byte { return append(dst, words.At(i)...) })
			if err := w.Combine(&words, counter{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// counter is the [shuffle.Combiner] whose state is the count itself.
type counter struct{}

func (counter) Fold(_ int, states shuffle.States) {
	for i := range states.Len() {
		count, _ := states.At(i)
		*count++
	}
}

func (counter) Append(dst []byte, count uint64) []byte { return binary.AppendUvarint(dst, count) }
func (counter) HeapSize() int64                        { return 0 }
func (counter) Reset()                                 {}

func sumCounts(t *rdd.Task, r *shuffle.Reader, yield func([]byte) bool) error {
	out, free := newLineWriter(t, yield)
	defer free()
	for words := r.Groups(); words.NextKey(); {
		var total uint64
		for words.NextValue() {
			count, _ := binary.Uvarint(words.Value())
			total += count
		}
		out.text = spelling.AppendInt(append(append(out.text, words.Key()...), '\t'), int64(total))
		if !out.endLine() {
			return nil
		}
	}
	out.flush()
	return nil
}
