package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// A Range is some offsets of one partition. It is plain data.
type Range struct {
	Partition  int32
	Start, End int64 // End is not included

	Bytes  int64  // a rough size, unpacked
	Leader string // its host, when the range was fixed

	// With these a reader can tell that the offsets have been given to other records.
	TopicID [16]byte
	Epoch   int32 // of the leader; no record in the range has a later one
}

// Ranges fixes what is to be read: a range, which may be empty, for each partition.
func (t Topic) Ranges(ctx context.Context) ([]Range, error) {
	if err := t.check(); err != nil {
		return nil, retry.Permanent(fmt.Errorf("%v: %w", t, err))
	}
	c, err := t.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	defer c.wire.Close()
	ranges, err := c.partitions(ctx)
	for _, step := range []func(context.Context, []Range) error{c.bound, c.settle, c.weigh} {
		if err == nil {
			err = step(ctx, ranges)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%v at %s: %w", t, strings.Join(t.Brokers, ","), err)
	}
	return ranges, nil
}

// missingTopic is a missing input like any other, but is no file.
type missingTopic struct{ hint string }

func (e missingTopic) Error() string { return "there is no such topic" + e.hint }
func (missingTopic) Unwrap() error   { return inputsplit.ErrNoMatch }

func (c *client) partitions(ctx context.Context) (ranges []Range, err error) {
	var l layout
	err = c.persist(ctx, min(c.Timeout, contactTimeout), func() (err error) {
		if l, err = c.locate(ctx); errors.Is(err, kerr.UnknownTopicOrPartition) {
			return missingTopic{suggest.Hint(c.Name, c.topicNames(ctx))}
		}
		return err
	})
	for partition, leader := range l.leaders {
		ranges = append(ranges, Range{Partition: int32(partition), Leader: leader.Host, TopicID: l.id})
	}
	return ranges, err
}

// bound sets the offsets. A time stands for the first record that is stamped with it
// or a later one. So the ranges of one day and the next meet exactly, even where
// timestamps are out of order.
func (c *client) bound(ctx context.Context, ranges []Range) error {
	// The order counts. A time that finds no record is later than all below the ends,
	// and whatever expires during the search shows in the starts.
	ends, err := c.offsets(ctx, len(ranges), latest, uncommitted)
	if err != nil {
		return err
	}
	untils, err := c.offsetsOfTime(ctx, len(ranges), c.Until)
	if err != nil {
		return err
	}
	sinces, err := c.offsetsOfTime(ctx, len(ranges), c.Since)
	if err != nil {
		return err
	}
	starts, err := c.offsets(ctx, len(ranges), earliest, uncommitted)
	if err != nil {
		return err
	}
	for i := range ranges {
		r := &ranges[i]
		r.Start, r.End = starts[i].Offset, max(starts[i].Offset, ends[i].Offset)
		if err := c.narrow(ctx, r, sinces[i], untils[i]); err != nil {
			return fmt.Errorf("partition %d: %w", i, err)
		}
	}
	return nil
}

// clockSkew is how far ahead Kafka 4 lets a producer's clock be.
const clockSkew = time.Hour

// narrow cuts a range that is all of a log down to what the times found.
func (c *client) narrow(ctx context.Context, r *Range, since, until mark) error {
	for _, found := range []mark{since, until} {
		if stamp := time.UnixMilli(found.Timestamp); time.Until(stamp) > clockSkew {
			return retry.Permanent(fmt.Errorf("offset %d is stamped %s, in the future, which hides the records after it from a search by time: "+
				"leave out since and until, and filter by the records' time", found.Offset, spell(stamp.UTC())))
		}
	}
	// Kafka finds nothing for a time that falls among records which have just been
	// deleted, so only the oldest record that is left can tell.
	oldest, err := c.oldest(ctx, *r)
	if err != nil {
		return err
	}
	isCut := func(t time.Time) bool { return r.Start > 0 && (oldest.IsZero() || !oldest.Before(t)) }
	if !c.Since.IsZero() && isCut(c.Since) && !c.AllowExpired {
		return retry.Permanent(c.expired(r.Start, oldest))
	}
	offsetOf := func(t time.Time, found mark, unbounded int64) int64 {
		switch {
		case t.IsZero():
			return unbounded
		case isCut(t):
			return r.Start
		case found.Offset < 0:
			return r.End
		}
		return found.Offset
	}
	end := offsetOf(c.Until, until, r.End)
	r.Start, r.End = min(offsetOf(c.Since, since, r.Start), end), end
	return nil
}

// oldest returns the time of a log's first record, if others were before it and
// that matters. Otherwise, or if the log is empty, the time is zero.
func (c *client) oldest(ctx context.Context, log Range) (stamp time.Time, err error) {
	if log.Start == 0 || c.Since.IsZero() && c.Until.IsZero() {
		return stamp, nil
	}
	err = c.peek(ctx, log, func(records []*Record) bool {
		stamp = records[0].Timestamp
		return false
	})
	return stamp, err
}

func (c *client) expired(start int64, oldest time.Time) error {
	left := "none is left"
	if !oldest.IsZero() {
		left = "the first that is left is from " + spell(oldest.In(c.Since.Location()))
	}
	return fmt.Errorf("records from %s on may have expired: those before offset %d are gone, and %s; to read what there is, set allow_expired",
		spell(c.Since), start, left)
}

// settle waits until no range has a record of an open transaction. Without Until
// nothing is promised of the ends, and they move back to before such records.
func (c *client) settle(ctx context.Context, ranges []Range) error {
	return c.persist(ctx, c.Timeout, func() error {
		stable, err := c.askOffsets(ctx, len(ranges), latest, committed)
		for i, last := range stable {
			r := &ranges[i]
			if r.Epoch = last.LeaderEpoch; c.Until.IsZero() {
				r.End = max(r.Start, min(r.End, last.Offset))
			} else if r.Start < r.End && last.Offset < r.End {
				return fmt.Errorf("partition %d: a transaction that began at offset %d, before until, is still open: run again once it has ended, or raise the timeout", i, last.Offset)
			}
		}
		return err
	})
}

// weigh guesses the sizes, from the start of the longest range.
func (c *client) weigh(ctx context.Context, ranges []Range) error {
	const sample, overhead = 64 << 10, 10
	longest := slices.MaxFunc(ranges, func(a, b Range) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	bytes, offsets := int64(0), int64(1)
	err := c.peek(ctx, longest, func(records []*Record) bool {
		for _, record := range records {
			bytes, offsets = bytes+int64(overhead+len(record.Key)+len(record.Value)), record.Offset+1-longest.Start
		}
		return bytes < sample
	})
	for i, r := range ranges {
		ranges[i].Bytes = (r.End - r.Start) * (1 + bytes/offsets)
	}
	return err
}
