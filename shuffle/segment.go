package shuffle

import (
	"cmp"
	"context"
	"fmt"
)

// A LostError says that a map output is corrupt or gone, and must be made again.
type LostError struct {
	Output int // its place among those given to the reader
	Err    error
}

func (e *LostError) Error() string { return e.Err.Error() }
func (e *LostError) Unwrap() error { return e.Err }

// indexWindow is how many index entries are read at once.
const indexWindow = 32

// A runReader is one reader's view of a run.
type runReader struct {
	*run
	output int // or -1 if the reader made the run itself

	index      []byte // entries of the stored run
	firstEntry int
}

// A segment is one bucket of one run, and how far it has been read.
type segment struct {
	*runReader
	extent
	bucket int
	read   int64

	inMemory chainPosition
	blocks   indexEntry // those yet to be read, once it reads from the stored run
	onDisk   bool
}

func (r *runReader) segment(bucket int) (segment, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	s := segment{runReader: r, bucket: bucket}
	if r.memory != nil {
		c := &r.memory.chains[bucket]
		s.extent, s.inMemory.chunk = c.extent, c.first
		return s, r.blame(c.check())
	}
	err := s.findBlocks()
	return s, r.blame(err)
}

func (e extent) check() error {
	if e == discarded {
		return errFreed
	}
	return nil
}

func (r *runReader) blame(err error) error {
	if err == nil || r.output < 0 {
		return err
	}
	return &LostError{Output: r.output, Err: err}
}

// findBlocks looks the segment up in the stored run, and goes to the block that
// holds its next byte.
func (s *segment) findBlocks() (err error) {
	if s.lost != nil {
		return s.lost
	}
	if s.bucket < s.firstEntry || s.bucket >= s.firstEntry+len(s.index)/entrySize {
		index := make([]byte, min(indexWindow, s.buckets-s.bucket)*entrySize)
		if read, err := s.stored.ReadAt(index, s.stored.Size()-int64(s.buckets-s.bucket)*entrySize); read < len(index) {
			return fmt.Errorf("reading spilled data: %w", err)
		}
		s.index, s.firstEntry = index, s.bucket
	}
	s.blocks, err = parseIndexEntry(s.index[(s.bucket-s.firstEntry)*entrySize:])
	s.extent, s.onDisk, err = s.blocks.extent, true, cmp.Or(err, s.blocks.check())
	for skipped := int64(blockSize); skipped <= s.read && err == nil; skipped += blockSize {
		err = skipBlock(s.stored, &s.blocks)
	}
	return err
}

// fill reads some of the segment into dst, which must hold a block or all that
// is left.
func (s *segment) fill(dst []byte) (n int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	dst = dst[:min(int64(len(dst)), s.bytes-s.read)]
	if s.memory != nil {
		if err := s.memory.chains[s.bucket].check(); err != nil {
			return 0, s.blame(err)
		}
		s.memory.read(&s.inMemory, dst)
		s.read += int64(len(dst))
		return len(dst), nil
	}
	if !s.onDisk || s.lost != nil {
		if err := s.findBlocks(); err != nil {
			return 0, s.blame(err)
		}
	}
	n, err = readBlocks(s.stored, &s.blocks, int(s.read%blockSize), dst)
	s.read += int64(n)
	return n, s.blame(err)
}

// A stream is segments end to end.
type stream []segment

func (s stream) size() (total extent, largestRecord int) {
	for i := range s {
		total.bytes += s[i].bytes
		total.records += s[i].records
		largestRecord = max(largestRecord, s[i].largest)
	}
	return total, largestRecord
}

// fill appends to buffer until the stream is empty, or there may be no room for
// the next block.
func (s *stream) fill(ctx context.Context, buffer []byte) ([]byte, error) {
	if ctx.Err() != nil {
		return buffer, context.Cause(ctx)
	}
	for ; len(*s) > 0; *s = (*s)[1:] {
		for next := &(*s)[0]; next.read < next.bytes; {
			room := buffer[len(buffer):cap(buffer)]
			if int64(len(room)) < min(blockSize, next.bytes-next.read) {
				return buffer, nil
			}
			n, err := next.fill(room)
			if err != nil {
				return buffer, err
			}
			buffer = buffer[:len(buffer)+n]
		}
	}
	return buffer, nil
}
