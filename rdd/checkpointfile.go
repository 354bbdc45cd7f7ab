package rdd

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/rddbatch/rddbatch/internal/codec"
)

// A file of a checkpoint starts with checkpointMagic and a byte for the version.
// In version 1 an S2 stream follows, which checksums what it holds: blocks, each
// a count and a size, as varints, and so many bytes. The first block is the
// header in JSON, the next ones are encoded records, and the last has the count 0.
const (
	checkpointMagic   = "rddbatch checkpoint\n"
	checkpointVersion = 1
	checkpointBlock   = 128 << 10
)

type checkpointHeader struct {
	Type       string `json:"type"`
	Partition  int    `json:"partition"`
	Partitions int    `json:"partitions"`
	Hashed     bool   `json:"hashed"`
}

func (h checkpointHeader) check(signature string, partitions int) error {
	if h.Type != signature {
		return fmt.Errorf("its records are of type %s, not %s", h.Type, signature)
	}
	if h.Partitions != partitions {
		return fmt.Errorf("the checkpoint has %d parts, but its folder has %d", h.Partitions, partitions)
	}
	return nil
}

func writeCheckpoint(file io.Writer, header checkpointHeader, record codec.Variable, each func(visit func() bool) error) error {
	block, err := json.Marshal(header)
	if err != nil {
		return err
	}
	if _, err := file.Write(append([]byte(checkpointMagic), checkpointVersion)); err != nil {
		return err
	}
	w, count := s2.NewWriter(file, s2.WriterConcurrency(1), s2.WriterBlockSize(2*checkpointBlock)), uint64(1)
	flush := func() error {
		_, _ = w.Write(binary.AppendUvarint(binary.AppendUvarint(nil, count), uint64(len(block)))) // an error stays for the next call
		_, err := w.Write(block)
		block, count = block[:0], 0
		return err
	}
	if err := flush(); err != nil {
		return err
	}
	var failure error
	err = each(func() bool {
		block = record.Append(block)
		if count++; len(block) >= checkpointBlock {
			failure = flush()
		}
		return failure == nil
	})
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	if count > 0 {
		err = flush()
	}
	return cmp.Or(err, flush(), w.Close())
}

// A checkpointFile is open, and its header has been read.
type checkpointFile struct {
	header checkpointHeader
	stream *bufio.Reader
	block  bytes.Buffer
}

func openCheckpoint(file io.Reader) (*checkpointFile, error) {
	var start [len(checkpointMagic) + 1]byte
	if _, err := io.ReadFull(file, start[:]); err != nil {
		return nil, damaged(err)
	}
	if string(start[:len(checkpointMagic)]) != checkpointMagic {
		return nil, Permanent(errors.New("it is not a file of a checkpoint"))
	}
	if version := start[len(checkpointMagic)]; version != checkpointVersion {
		return nil, Permanent(fmt.Errorf("its format has version %d, which needs a later release of rddbatch", version))
	}
	r := &checkpointFile{stream: bufio.NewReader(s2.NewReader(file, s2.ReaderMaxBlockSize(2*checkpointBlock)))}
	if _, err := r.next(); err != nil {
		return nil, err
	}
	return r, json.Unmarshal(r.block.Bytes(), &r.header)
}

// next reads a block, and returns its count.
func (r *checkpointFile) next() (count uint64, err error) {
	if count, err = binary.ReadUvarint(r.stream); err != nil {
		return 0, damaged(err)
	}
	size, err := binary.ReadUvarint(r.stream)
	if r.block.Reset(); err == nil {
		_, err = io.CopyN(&r.block, r.stream, int64(size))
	}
	return count, damaged(err)
}

// damaged tells a fault in the file from one of its store.
func damaged(err error) error {
	// A store wraps its own errors, so only the bare ones count.
	if slices.Contains([]error{io.EOF, io.ErrUnexpectedEOF, s2.ErrCorrupt, s2.ErrCRC, s2.ErrUnsupported, s2.ErrTooLarge}, err) {
		return Permanent(fmt.Errorf("it is cut short or corrupt: %w", err))
	}
	return err
}

func readCheckpoint(r *checkpointFile, record codec.Variable, arena *codec.Arena, visit func() bool) error {
	for {
		count, err := r.next()
		if err != nil || count == 0 {
			return err
		}
		for block := r.block.Bytes(); count > 0; count-- {
			if block = record.Decode(block, arena); !visit() {
				return nil
			}
		}
	}
}
