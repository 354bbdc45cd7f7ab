package sequence

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/syncmark"
	"github.com/rddbatch/rddbatch/internal/hadoop/vlong"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

var (
	errCutShort = errors.New("the SequenceFile is cut short or corrupt")
	errTooLarge = errors.New("a record or block is larger than the limit of 256 MiB")
)

// An input reads the fields of a file. It keeps its first error, and gives
// zeros from then on, so that callers check once for each record.
type input struct {
	url      string
	stored   *compress.Range
	buffered *bufio.Reader
	size     int64
	position int64
	record   int64 // where the current record or block starts, for messages
	err      error
}

func openInput(ctx context.Context, store source.Store, file source.File, offset, length int64) *input {
	stored := compress.OpenStored(ctx, store, file, offset, length)
	return &input{
		url: store.URL(file.Path), stored: stored, buffered: bufio.NewReaderSize(stored, int(min(file.Size, 64<<10))+64),
		size: file.Size, position: offset, record: offset,
	}
}

func (in *input) close()           { in.stored.Close() }
func (in *input) remaining() int64 { return in.size - in.position }

// fail records a fault in the file's contents, unless cause is nil.
func (in *input) fail(cause error) {
	if in.err == nil && cause != nil {
		in.err = retry.Permanent(fmt.Errorf("%s: at byte %d: %w", in.url, in.record, cause))
	}
}

// checkLength returns a length that the file gave, or zero if it is impossible.
func (in *input) checkLength(n int64) int {
	switch {
	case n < 0 || n > in.remaining():
		in.fail(errCutShort)
	case n > MaxRecord:
		in.fail(errTooLarge)
	}
	if in.err != nil {
		return 0
	}
	return int(n)
}

var zeros [markerSize]byte

// next returns up to markerSize bytes, which are valid until the next call.
func (in *input) next(n int) []byte {
	if in.checkLength(int64(n)); in.err == nil {
		var field []byte
		if field, in.err = in.buffered.Peek(n); in.err == nil {
			in.skipBuffered(n)
			return field
		}
	}
	return zeros[:n]
}

func (in *input) skipBuffered(n int) {
	_, _ = in.buffered.Discard(n) // cannot fail
	in.position += int64(n)
}

// readFull fills p, whose length checkLength has passed.
func (in *input) readFull(p []byte) {
	if in.err == nil {
		_, in.err = io.ReadFull(in.buffered, p)
		in.position += int64(len(p))
	}
}

func (in *input) uint32() uint32 { return binary.BigEndian.Uint32(in.next(4)) }

func (in *input) vlong() int64 {
	var field [9]byte
	field[0] = in.next(1)[0]
	copy(field[1:], in.next(vlong.Size(field[0])-1))
	value, _ := vlong.Consume(field[:])
	return value
}

// skipToSync moves to the first sync, and reports whether it starts before end.
func (in *input) skipToSync(sync []byte, end int64) bool {
	skipped, found, err := syncmark.Seek(in.buffered, sync, end-in.position, in.remaining())
	in.position, in.err = in.position+skipped, err
	return found
}
