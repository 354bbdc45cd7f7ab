package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// What ListOffsets takes in place of a time.
const (
	latest   = -1
	earliest = -2
)

// An isolation says where a log ends for a request.
type isolation int8

const (
	uncommitted isolation = 0 // at the high watermark
	committed   isolation = 1 // at the last stable offset, where the oldest open transaction began
)

// A mark is an offset, or -1 if there is none, with its record's time and leader's epoch.
type mark = kmsg.ListOffsetsResponseTopicPartition

// offsetsOfTime finds each partition's first record that is stamped t or later. For
// the zero time the marks mean nothing.
func (c *client) offsetsOfTime(ctx context.Context, partitions int, t time.Time) ([]mark, error) {
	if t.IsZero() {
		return make([]mark, partitions), nil
	}
	roundedUp := t.Add(time.Millisecond - 1).UnixMilli()
	return c.offsets(ctx, partitions, max(roundedUp, 0), uncommitted)
}

func (c *client) offsets(ctx context.Context, partitions int, timestamp int64, level isolation) (marks []mark, err error) {
	err = c.persist(ctx, c.Timeout, func() (err error) {
		marks, err = c.askOffsets(ctx, partitions, timestamp, level)
		return err
	})
	return marks, err
}

// askOffsets returns a mark for each partition, from its leader.
func (c *client) askOffsets(ctx context.Context, partitions int, timestamp int64, level isolation) ([]mark, error) {
	topic := kmsg.ListOffsetsRequestTopic{Topic: c.Name}
	for partition := range int32(partitions) {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = partition, timestamp
		topic.Partitions = append(topic.Partitions, p)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics, request.IsolationLevel = []kmsg.ListOffsetsRequestTopic{topic}, int8(level)
	request.TimeoutMillis = int32(min(c.Timeout, requestTimeout).Milliseconds())
	response, err := request.RequestWith(ctx, c.wire)
	if err != nil {
		return nil, err
	}
	answers := map[int32]mark{}
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			answers[answer.Partition] = answer
		}
	}
	marks := make([]mark, partitions)
	for i := range marks {
		answer, given := answers[int32(i)]
		if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
			return nil, fmt.Errorf("partition %d: %w", i, err)
		} else if !given || timestamp < 0 && answer.Offset < 0 {
			return nil, errNoAnswer
		}
		marks[i] = answer
	}
	return marks, nil
}
