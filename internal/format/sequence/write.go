package sequence

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"

	"github.com/rddbatch/rddbatch/internal/hadoop/vlong"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// Hadoop's defaults for the bytes between markers, and in a block.
const syncInterval, blockBytes = 100 << 10, 1_000_000

var errTooLargeToWrite = errors.New("a record for a SequenceFile is larger than the limit of 240 MiB")

// A Writer writes one SequenceFile.
type Writer struct {
	header Header
	out    *bufio.Writer // keeps its first error, so only the last write is checked
	sync   []byte

	sinceSync int // bytes of records, before compression if in a block
	count     int64
	parts     [4]buffer // of a block: key lengths, keys, value lengths, values
	stored    buffer
}

// NewWriter starts a file on w. Its buffers come from the account of ctx, and
// Close gives them back.
func NewWriter(ctx context.Context, w io.Writer, header Header) *Writer {
	header.Blocks = header.Blocks && header.Codec != nil
	// A fixed marker could occur in the data, as when a value is such a file.
	marker := make([]byte, markerSize)
	rand.Read(marker)
	empty := buffer{account: memory.From(ctx)}
	s := &Writer{
		header: header, out: bufio.NewWriterSize(w, 64<<10), sync: append([]byte(syncEscape), marker...),
		parts: [4]buffer{empty, empty, empty, empty}, stored: empty,
	}
	_, _ = s.out.Write(header.appendTo(nil, marker))
	return s
}

// Append adds a record, given its serialised key and value.
func (w *Writer) Append(key, value []byte) error {
	// A block also holds earlier records, and a codec may expand its input.
	if len(key)+len(value) > MaxRecord-MaxRecord/16 {
		return retry.Permanent(errTooLargeToWrite)
	}
	if w.header.Blocks {
		return w.appendToBlock(key, value)
	}
	if w.header.Codec != nil {
		if err := w.compress(value); err != nil {
			return err
		}
		value = w.stored.data
	}
	prefix := w.out.AvailableBuffer()
	if w.sinceSync >= syncInterval {
		prefix, w.sinceSync = append(prefix, w.sync...), 0
	}
	prefix = binary.BigEndian.AppendUint32(prefix, uint32(len(key)+len(value)))
	prefix = binary.BigEndian.AppendUint32(prefix, uint32(len(key)))
	w.sinceSync += len(prefix) + len(key) + len(value)
	return w.write(prefix, key, value)
}

func (w *Writer) write(fields ...[]byte) (err error) {
	for _, field := range fields {
		_, err = w.out.Write(field)
	}
	return err
}

func (w *Writer) compress(plain []byte) error {
	w.stored.reset()
	return w.stored.appendCompressed(w.header.Codec, plain)
}

func (w *Writer) appendToBlock(key, value []byte) error {
	for i, item := range [][]byte{key, value} {
		var room [9]byte
		length := vlong.Append(room[:0], int64(len(item)))
		copy(w.parts[2*i].extend(len(length)), length)
		copy(w.parts[2*i+1].extend(len(item)), item)
		w.sinceSync += len(length) + len(item)
	}
	if w.count++; w.sinceSync < blockBytes {
		return nil
	}
	return w.writeBlock()
}

func (w *Writer) writeBlock() error {
	err := w.write(w.sync, vlong.Append(nil, w.count))
	for i := 0; i < len(w.parts) && err == nil; i++ {
		if err = w.compress(w.parts[i].data); err == nil {
			err = w.write(vlong.Append(nil, int64(len(w.stored.data))), w.stored.data)
		}
		w.parts[i].reset()
	}
	w.count, w.sinceSync = 0, 0
	return err
}

// Close ends the file, and leaves the underlying writer open.
func (w *Writer) Close() (err error) {
	if w.count > 0 {
		err = w.writeBlock()
	}
	for i := range w.parts {
		w.parts[i].free()
	}
	w.stored.free()
	if err != nil {
		return err
	}
	return w.out.Flush()
}
