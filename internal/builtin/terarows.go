package builtin

import (
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// The sort benchmark's files are rows of a fixed size that start with their key.
const (
	rowSize      = 100
	keySize      = 10
	rowsPerBlock = 1280
)

// A rowBlock is whole rows that follow each other in a file. It is valid only
// during the call that it is handed to.
type rowBlock struct {
	url    string
	offset int64
	rows   []byte
}

func rowBlocks(s *rdd.Session, path string) *rdd.Dataset[rowBlock] {
	read := func(t *rdd.Task, store source.Store, piece inputsplit.Piece, yield func(rowBlock) bool) error {
		r, err := openRows(t, store, piece)
		if err != nil {
			return err
		}
		defer r.Close()
		buffer := make([]byte, min(rowsPerBlock*rowSize, r.end-r.offset))
		for ; r.offset < r.end; r.offset += int64(len(buffer)) {
			buffer = buffer[:min(int64(len(buffer)), r.end-r.offset)]
			if _, err := io.ReadFull(r, buffer); err != nil || !yield(rowBlock{piece.URL, r.offset, buffer}) {
				return err
			}
		}
		return nil
	}
	return rdd.ReadFiles(s, rdd.Format[rowBlock]{Name: "read", Read: read}, path)
}

// A rowRange is the rows that start in a piece.
type rowRange struct {
	io.ReadCloser
	offset, end int64
}

func openRows(ctx context.Context, store source.Store, piece inputsplit.Piece) (r rowRange, err error) {
	if piece.Size%rowSize != 0 || compress.BySuffix(piece.Path) != nil {
		return r, rdd.Permanent(fmt.Errorf("%s is not plain rows of %d bytes, as teragen writes", piece.URL, rowSize))
	}
	nextRow := func(offset int64) int64 { return min((offset+rowSize-1)/rowSize*rowSize, piece.Size) }
	r.offset, r.end = nextRow(piece.Offset), nextRow(piece.Offset+piece.Length)
	r.ReadCloser, err = store.Open(ctx, piece.File.File, r.offset, r.end-r.offset)
	return r, err
}

// writePart writes blocks as they are, to a part that is named as by one of
// Hadoop's map ("m") or reduce ("r") tasks.
func writePart(kind string) func(*rdd.Task, iter.Seq[[]byte], *sink.Attempt) error {
	return func(t *rdd.Task, blocks iter.Seq[[]byte], files *sink.Attempt) error {
		return writeBlocks(files, fmt.Sprintf("part-%s-%05d", kind, t.Partition()), blocks)
	}
}

func writeBlocks(files *sink.Attempt, name string, blocks iter.Seq[[]byte]) error {
	file, err := files.CreateRaw(name)
	if err != nil {
		return err
	}
	for block := range blocks {
		if _, err := file.Write(block); err != nil {
			return err
		}
	}
	return file.Close()
}
