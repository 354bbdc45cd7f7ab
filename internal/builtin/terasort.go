package builtin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A TeraSortJob is the argument of [TeraSort].
type TeraSortJob struct {
	Path  string
	Parts int      // or 0, to follow the input
	Cuts  [][]byte // from [TeraCuts]
}

// TeraSort returns rows in the order of their keys.
var TeraSort = rdd.Define("rddbatch terasort", func(s *rdd.Session, job TeraSortJob) (rdd.Files, error) {
	sorted := rdd.Shuffle(rdd.ShuffleSpec[rowBlock, []byte]{
		Name: "terasort", Placement: rdd.Sorted, Partitions: job.Parts, Cuts: job.Cuts, ReadOnce: true, Write: sendRows, Read: gatherRows,
	}, rowBlocks(s, job.Path))
	return rdd.AsFiles(sorted, func(t *rdd.Task, blocks iter.Seq[[]byte], files *sink.Attempt) error {
		if t.Partition() == 0 && job.Parts > 0 {
			var list []byte
			for _, cut := range job.Cuts {
				list = sequence.AppendText(list, cut)
			}
			if err := writeBlocks(files, "_partition.lst", slices.Values([][]byte{list})); err != nil {
				return err
			}
		}
		return writePart("r")(t, blocks, files)
	}), nil
})

func sendRows(_ *rdd.Task, _ int, blocks iter.Seq[rowBlock], w *shuffle.Writer) error {
	var keyBounds, restBounds []uint32
	for at := uint32(0); at < rowsPerBlock*rowSize; at += rowSize {
		keyBounds, restBounds = append(keyBounds, at, at+keySize), append(restBounds, at+keySize, at+rowSize)
	}
	var keys, rests shuffle.Batch
	for block := range blocks {
		n := 2 * len(block.rows) / rowSize
		keys, rests = shuffle.Batch{Data: block.rows, Bounds: keyBounds[:n]}, shuffle.Batch{Data: block.rows, Bounds: restBounds[:n]}
		if err := w.Write(&keys, &rests); err != nil {
			return err
		}
	}
	return nil
}

func gatherRows(_ *rdd.Task, r *shuffle.Reader, yield func([]byte) bool) error {
	block := make([]byte, 0, outputBytes+rowSize)
	for r.Next() {
		if block = append(append(block, r.Key()...), r.Value()...); len(block) >= outputBytes {
			if !yield(block) {
				return nil
			}
			block = block[:0]
		}
	}
	yield(block)
	return nil
}

// TeraCuts returns the keys at which Hadoop would cut the rows at path into parts.
func TeraCuts(ctx context.Context, stores source.Resolver, path string, parts int) (cuts [][]byte, _ error) {
	if parts < 2 {
		return nil, nil
	}
	keys, err := sampleKeys(ctx, stores, path)
	if err != nil {
		return nil, err
	}
	if parts > len(keys) {
		return nil, fmt.Errorf("%d parts are more than the %d keys sampled from %s; ask for fewer", parts, len(keys), path)
	}
	slices.SortFunc(keys, bytes.Compare)
	stride := float32(len(keys)) / float32(parts) // Hadoop's precision decides some cuts
	for i := 1; i < parts; i++ {
		cuts = append(cuts, keys[int(math.Round(float64(float32(stride*float32(i)))))])
	}
	return cuts, nil
}

// sampleKeys returns the first keys of a few of Hadoop's splits, at even distances.
func sampleKeys(ctx context.Context, stores source.Resolver, path string) (keys [][]byte, _ error) {
	const mostSplits, mostKeys = 10, 100_000
	files, err := inputsplit.List(ctx, stores, []string{path}, inputsplit.ListOptions{})
	if err != nil {
		return nil, err
	}
	var pieces []inputsplit.Piece
	for _, split := range inputsplit.PlanAsHadoop(files, inputsplit.HadoopOptions{Maps: 1}) {
		pieces = append(pieces, split.Pieces...)
	}
	slices.SortFunc(pieces, func(a, b inputsplit.Piece) int {
		return cmp.Or(strings.Compare(a.URL, b.URL), cmp.Compare(a.Offset, b.Offset))
	})
	samples := min(mostSplits, len(pieces))
	for i := range samples {
		piece := pieces[i*(len(pieces)/samples)]
		piece.Length = min(piece.Length, int64(mostKeys/samples*rowSize))
		rows, err := readRows(ctx, stores, piece)
		if err != nil {
			return nil, err
		}
		for row := range slices.Chunk(rows, rowSize) {
			keys = append(keys, bytes.Clone(row[:keySize]))
		}
	}
	return keys, nil
}

func readRows(ctx context.Context, stores source.Resolver, piece inputsplit.Piece) ([]byte, error) {
	store, _, err := stores.Resolve(ctx, piece.URL)
	if err != nil {
		return nil, err
	}
	r, err := openRows(ctx, store, piece)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	rows := make([]byte, r.end-r.offset)
	_, err = io.ReadFull(r, rows)
	return rows, err
}
