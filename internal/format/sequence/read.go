package sequence

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/rddbatch/rddbatch/internal/hadoop/vlong"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

// A batch is handed on once it has this many bytes or records.
const batchBytes, batchRecords = 128 << 10, 4096

// A Batch is one or more records. It and its slices are valid only during the
// call that it is handed to.
type Batch struct {
	Header *Header

	data    []byte
	records []record
}

// A record is where a key and a value lie in a batch's data.
type record struct{ key, keyEnd, value, valueEnd uint32 }

// Len returns the number of records.
func (b *Batch) Len() int { return len(b.records) }

// Record returns the serialised key and value of record i.
func (b *Batch) Record(i int) (key, value []byte) {
	r := b.records[i]
	return b.data[r.key:r.keyEnd:r.keyEnd], b.data[r.value:r.valueEnd:r.valueEnd]
}

// ReadHeader returns the header of file.
func ReadHeader(ctx context.Context, store source.Store, file source.File) (Header, error) {
	in := openInput(ctx, store, file, 0, 0)
	defer in.close()
	header, _ := readHeader(in)
	return header, in.err
}

// Read calls yield with the records that length bytes of file from offset own,
// until it returns false.
func Read(ctx context.Context, store source.Store, file source.File, offset, length int64, yield func(*Batch) bool) error {
	length = min(length, file.Size-offset)
	if length <= 0 && file.Size > 0 {
		return nil
	}
	end, afterHeader := offset+length, length
	if offset > 0 {
		afterHeader = 0
	}
	in := openInput(ctx, store, file, 0, afterHeader)
	defer in.close()
	header, sync := readHeader(in)
	if in.err == nil && offset > in.position {
		in = openInput(ctx, store, file, offset, length)
		defer in.close()
	}
	if in.err != nil || offset > 0 && !in.skipToSync(sync, end) {
		return in.err
	}

	account := memory.From(ctx)
	r := reader{in: in, batch: Batch{Header: &header}, yield: yield, plain: buffer{account: account}, stored: buffer{account: account}}
	defer r.plain.free()
	defer r.stored.free()
	return r.run(ctx, sync[len(syncEscape):], end)
}

type reader struct {
	in            *input
	batch         Batch
	plain, stored buffer
	yield         func(*Batch) bool
	stopped       bool
}

// run reads up to the first sync that starts at or after end.
func (r *reader) run(ctx context.Context, marker []byte, end int64) error {
	in, blocks := r.in, r.batch.Header.Blocks
	for in.remaining() > 0 && in.err == nil && !r.stopped {
		if r.batch.Len() == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		in.record = in.position
		length := in.uint32()
		switch isSync := length == math.MaxUint32; {
		case !isSync && !blocks:
			r.readRecord(int64(length))
		case !isSync || !bytes.Equal(in.next(markerSize), marker):
			in.fail(errors.New("the SequenceFile is corrupt: its sync marker should be here"))
		case in.record >= end:
			r.flush()
			return nil
		case blocks:
			r.readBlock()
		}
	}
	r.flush()
	return in.err
}

// flush hands on the batch, unless reading has failed or been stopped.
func (r *reader) flush() {
	if r.batch.Len() > 0 && r.in.err == nil && !r.stopped {
		r.batch.data = r.plain.data
		r.stopped = !r.yield(&r.batch)
	}
	r.batch.records = r.batch.records[:0]
}

func (r *reader) readRecord(length int64) {
	in, start := r.in, len(r.plain.data)
	keyLength := int64(in.uint32())
	in.checkLength(length)
	in.readFull(r.plain.extend(in.checkLength(keyLength)))
	keyEnd := len(r.plain.data)
	if valueLength := in.checkLength(length - keyLength); r.batch.Header.Codec == nil {
		in.readFull(r.plain.extend(valueLength))
	} else {
		r.decompress(valueLength, start+MaxRecord)
	}
	r.batch.records = append(r.batch.records, record{uint32(start), uint32(keyEnd), uint32(keyEnd), uint32(len(r.plain.data))})
	if len(r.plain.data) >= batchBytes || r.batch.Len() == batchRecords {
		r.flush()
		r.plain.reset()
	}
}

// decompress adds the contents of the next size bytes to r.plain.
func (r *reader) decompress(size, limit int) {
	r.stored.reset()
	if r.in.readFull(r.stored.extend(size)); r.in.err == nil && size > 0 {
		r.in.fail(r.plain.appendDecompressed(r.batch.Header.Codec, r.stored.data, limit))
	}
}

// A column is the keys or the values of a block, as indexes into its data.
type column struct{ lengths, lengthsEnd, items, itemsEnd int }

func (r *reader) readColumn() column {
	start := len(r.plain.data)
	r.decompress(r.in.checkLength(r.in.vlong()), MaxRecord)
	middle := len(r.plain.data)
	r.decompress(r.in.checkLength(r.in.vlong()), MaxRecord)
	return column{start, middle, middle, len(r.plain.data)}
}

func (c *column) next(data []byte) (start, end uint32, ok bool) {
	length, n := vlong.Consume(data[c.lengths:c.lengthsEnd])
	if n == 0 || length < 0 || length > int64(c.itemsEnd-c.items) {
		return 0, 0, false
	}
	c.lengths += n
	c.items += int(length)
	return uint32(c.items) - uint32(length), uint32(c.items), true
}

func (c *column) exhausted() bool { return c.lengths == c.lengthsEnd && c.items == c.itemsEnd }

var errBlockLengths = errors.New("the SequenceFile is corrupt: the lengths in a block do not add up")

func (r *reader) readBlock() {
	r.plain.reset()
	count := r.in.vlong()
	keys := r.readColumn()
	values := r.readColumn()
	for ; count > 0 && r.in.err == nil; count-- {
		key, keyEnd, hasKey := keys.next(r.plain.data)
		value, valueEnd, hasValue := values.next(r.plain.data)
		if !hasKey || !hasValue {
			r.in.fail(errBlockLengths)
		}
		if r.batch.records = append(r.batch.records, record{key, keyEnd, value, valueEnd}); r.batch.Len() == batchRecords {
			r.flush()
		}
	}
	if count != 0 || !keys.exhausted() || !values.exhausted() {
		r.in.fail(errBlockLengths)
	}
	r.flush()
}
