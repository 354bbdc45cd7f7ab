package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// A cursor moves through a range. What is left of it starts at Start.
type cursor struct {
	*client
	Range
	level     isolation
	pageBytes int32
	leader    int32
}

// A page is what one fetch brought.
type page struct {
	from    int64 // the offset that was asked for; the first batch may start earlier
	batches []batch
	aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction
}

// A batch is records as their producer sent them, less what compaction has taken.
type batch struct {
	bytes []byte
	end   int64 // after its last offset, whose record may be gone
}

var (
	errReplaced  = errors.New("the topic has been deleted and made anew since the job began")
	errTruncated = errors.New("the partition has lost records since the job began, as it can when a broker fails")
	errStalled   = errors.New("the leader sends no records, though the range goes on")
)

// next returns a page with at least one batch, and moves past it.
func (c *cursor) next(ctx context.Context) (p page, err error) {
	err = c.persist(ctx, c.Timeout, func() (err error) {
		if p, err = c.fetch(ctx); err != nil {
			c.leader = noLeader
		}
		return err
	})
	if err != nil {
		return p, fmt.Errorf("offset %d: %w", c.Start, err)
	}
	c.Start = p.batches[len(p.batches)-1].end
	return p, nil
}

func (c *cursor) fetch(ctx context.Context) (page, error) {
	if err := c.findLeader(ctx); err != nil {
		return page{}, err
	}
	response, err := c.request().RequestWith(ctx, c.wire.Broker(int(c.leader)))
	if err != nil {
		return page{}, err
	} else if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return page{}, cmp.Or(kerr.ErrorForCode(response.ErrorCode), errStalled) // as under a quota
	}
	answer := response.Topics[0].Partitions[0]
	if answer.ErrorCode == kerr.OffsetOutOfRange.Code {
		return page{}, c.outOfRange(ctx)
	}
	p := page{c.Start, cutBatches(answer.RecordBatches, c.Start, c.End), answer.AbortedTransactions}
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil || len(p.batches) == 0 {
		return page{}, cmp.Or(err, errStalled) // a new leader's log may seem short for a moment
	}
	return p, nil
}

func (c *cursor) findLeader(ctx context.Context) error {
	if c.leader != noLeader {
		return nil
	}
	l, err := c.locate(ctx)
	if err != nil {
		return err
	} else if l.id != c.TopicID || int(c.Partition) >= len(l.leaders) {
		return retry.Permanent(errReplaced)
	}
	if c.leader = l.leaders[c.Partition].NodeID; c.leader == noLeader {
		return kerr.LeaderNotAvailable
	}
	return nil
}

// request asks for an answer at once, since the records are there, and for no session.
func (c *cursor) request() *kmsg.FetchRequest {
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = c.Partition, c.Start, c.pageBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.IsolationLevel = c.pageBytes, int8(c.level)
	request.Topics = []kmsg.FetchRequestTopic{{Topic: c.Name, TopicID: c.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	return request
}

// outOfRange finds out at which end the log has lost the cursor's offset.
func (c *cursor) outOfRange(ctx context.Context) error {
	starts, err := c.askOffsets(ctx, int(c.Partition)+1, earliest, uncommitted)
	if err != nil {
		return err
	} else if start := starts[c.Partition].Offset; start > c.Start {
		return retry.Permanent(fmt.Errorf("the records before offset %d have expired since the job began", start))
	}
	return retry.Permanent(errTruncated)
}

// cutBatches returns the whole batches in data that reach into a range of offsets.
// The broker cuts data off anywhere after its first batch.
func cutBatches(data []byte, start, end int64) (batches []batch) {
	const lengthAt, lengthEnd, magicAt, lastDeltaAt, shortest = 8, 12, 16, 23, 26
	for len(data) >= shortest && start < end {
		length := lengthEnd + int64(binary.BigEndian.Uint32(data[lengthAt:]))
		if length < shortest || length > int64(len(data)) {
			break
		}
		last := int64(binary.BigEndian.Uint64(data)) // as in the formats from before Kafka 0.11
		if data[magicAt] >= 2 && length >= lastDeltaAt+4 {
			last += int64(binary.BigEndian.Uint32(data[lastDeltaAt:]))
		}
		if last+1 > start {
			batches, start = append(batches, batch{data[:length], last + 1}), last+1
		}
		data = data[length:]
	}
	return batches
}
