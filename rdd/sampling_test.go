package rdd_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

func TestSortingBalancesAFormatOfLargeBlocks(t *testing.T) {
	const blocks, blockBytes, perBlock = 8, 1 << 20, 50_000
	// As with a row group of Parquet, one byte decides which range owns a block.
	read := func(_ *rdd.Task, _ source.Store, piece inputsplit.Piece, yield func(int) bool) error {
		for block := range blocks {
			if at := int64(block*blockBytes+blockBytes/2-1) - piece.Offset; at < 0 || at >= piece.Length {
				continue
			}
			for i := range perBlock {
				if !yield(i*7919%perBlock*blocks + block) {
					return nil
				}
			}
		}
		return nil
	}
	s := sessionFor(t, rdd.Config{SplitSize: blockBytes})
	folder := folderOf(t, map[string]string{"in": strings.Repeat("x", blocks*blockBytes)})
	numbers, seen := watched(rdd.ReadFiles(s, rdd.Format[int]{Name: "Blocks", Read: read}, folder))
	sizes := sizesOf(t, rdd.SortBy(numbers, func(n int) int { return n }, rdd.Partitions(4)))
	if slices.Min(sizes) < blocks*perBlock/5 || seen.Load() > blocks*perBlock*5/4 {
		t.Errorf("the partitions have %v records, after reading %d", sizes, seen.Load())
	}
}

func TestSortingAFewRecordsOfLargeBlocksReadsFewOfThemTwice(t *testing.T) {
	const blocks, blockBytes, barren, perBlock = 32, 4 << 20, 6, 300
	var decoded atomic.Int64
	read := func(_ *rdd.Task, _ source.Store, piece inputsplit.Piece, yield func(int) bool) error {
		for block := range blocks {
			if at := int64(block*blockBytes+blockBytes/2-1) - piece.Offset; at < 0 || at >= piece.Length {
				continue
			}
			decoded.Add(1)
			for i := 0; i < perBlock && block >= barren; i++ {
				if !yield(i) {
					return nil
				}
			}
		}
		return nil
	}
	folder := folderOf(t, map[string]string{"in": ""})
	if err := os.Truncate(filepath.Join(folder, "in"), blocks*blockBytes); err != nil {
		t.Fatal(err)
	}
	numbers := rdd.ReadFiles(sessionFor(t, rdd.Config{SplitSize: blocks * blockBytes}), rdd.Format[int]{Name: "Blocks", Read: read}, folder)
	sizes := sizesOf(t, rdd.SortBy(numbers, func(n int) int { return n }, rdd.Partitions(2)))
	if sizes[0]+sizes[1] != (blocks-barren)*perBlock || decoded.Load() <= blocks+barren || decoded.Load() > blocks+2*barren {
		t.Errorf("the partitions have %v records, after reading %d blocks", sizes, decoded.Load())
	}
}
