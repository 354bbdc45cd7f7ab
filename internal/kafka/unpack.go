package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// largestBatch bounds a batch, packed or not. Brokers take 1 MB by default.
const largestBatch = 128 << 20

// An unpacker turns batches into records, in memory that it reuses. It takes them one
// by one since a whole page may unpack to a thousand times its size.
type unpacker struct {
	codecs  kgo.Decompressor // which draws on GetDecompressBytes
	bytes   []byte
	records []Record
}

// unpack returns those records of a batch that are in a range of offsets, be they
// aborted or markers. They are valid until the next call.
func (u *unpacker) unpack(b batch, start, end int64) ([]*Record, error) {
	options := kgo.ProcessFetchPartitionOpts{Offset: start, KeepControlRecords: true, Pools: []kgo.Pool{u}}
	unpacked, next := kgo.ProcessFetchPartition(options, &kmsg.FetchResponseTopicPartition{RecordBatches: b.bytes}, u, nil)
	switch {
	case errors.Is(unpacked.Err, kgo.ErrMaxDecompress):
		return nil, retry.Permanent(fmt.Errorf("offset %d: its batch unpacks to more than the limit of %d MiB", b.end-1, largestBatch>>20))
	case unpacked.Err != nil:
		return nil, fmt.Errorf("offset %d: its batch is corrupt: %w", b.end-1, unpacked.Err)
	case next != b.end:
		return nil, fmt.Errorf("offset %d: its batch is corrupt: the records do not fit its header", b.end-1)
	}
	records := unpacked.Records
	for len(records) > 0 && records[len(records)-1].Offset >= end {
		records = records[:len(records)-1]
	}
	return records, nil
}

// Decompress implements kgo.Decompressor.
func (u *unpacker) Decompress(packed []byte, codec kgo.CompressionCodecType) (_ []byte, err error) {
	u.bytes, err = u.codecs.Decompress(packed, codec)
	return u.bytes, err
}

// GetDecompressBytes implements kgo.PoolDecompressBytes.
func (u *unpacker) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return u.bytes }

// GetRecords implements kgo.PoolRecords.
func (u *unpacker) GetRecords(n int) []Record {
	if n > len(u.records) {
		u.records = make([]Record, n+n/4)
	}
	return u.records
}

func (*unpacker) PutDecompressBytes([]byte) {}
func (*unpacker) PutRecords([]Record)       {}
