package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// A Record is valid only during the call that it is handed to.
type Record = kgo.Record

// The sizes of a fetch, unless its first batch is larger. Large ones spare the broker.
const (
	peekBytes    = 16 << 10
	smallestPage = 1 << 20
	largestPage  = 4 << 20
)

// Place names one partition for people.
func (t Topic) Place(r Range) string { return fmt.Sprintf("%v, partition %d", t, r.Partition) }

// Read calls yield with the committed records of a range, in order and some at a
// time, until it returns false.
func (t Topic) Read(ctx context.Context, r Range, yield func([]*Record) bool) error {
	if r.Start >= r.End {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c, err := t.connect(ctx)
	if err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	defer c.wire.Close()
	account := memory.From(ctx)
	pageBytes := max(min(account.Share()/16, r.Bytes, largestPage), smallestPage)
	held := 4 * pageBytes // the page being read, the next, one not yet collected, and an unpacked batch
	account.Reserve(held)
	defer account.Release(held)

	pages, cursor := make(chan page), &cursor{c, r, committed, int32(pageBytes), noLeader}
	var fetcher errgroup.Group
	fetcher.Go(func() error { return cursor.send(ctx, pages) })
	more := true
	for p := range pages {
		if more, err = c.deliver(p, r, yield); !more {
			break
		}
	}
	if stop(); more {
		err = fetcher.Wait()
	}
	if err != nil {
		return fmt.Errorf("%s, %w", t.Place(r), err)
	}
	return nil
}

// send fetches the rest of the range, a page ahead of its reader.
func (c *cursor) send(ctx context.Context, pages chan<- page) error {
	defer close(pages)
	for c.Start < c.End {
		p, err := c.next(ctx)
		if err != nil {
			return err
		}
		select {
		case pages <- p:
		case <-ctx.Done():
			return fmt.Errorf("offset %d: %w", p.from, context.Cause(ctx))
		}
	}
	return nil
}

// deliver yields the records of a page that are in the range and count.
func (c *client) deliver(p page, r Range, yield func([]*Record) bool) (more bool, err error) {
	aborted := newAbortions(p)
	for _, b := range p.batches {
		records, err := c.unpacker.unpack(b, p.from, r.End)
		switch {
		case err != nil:
			return false, err
		case len(records) == 0:
		case r.Epoch >= 0 && records[0].LeaderEpoch > r.Epoch:
			return false, retry.Permanent(fmt.Errorf("offset %d: %w", records[0].Offset, errTruncated))
		case aborted.cover(records[0]), records[0].Attrs.IsControl():
		case !yield(records):
			return false, nil
		}
	}
	return true, nil
}

// peek is like Read for a look at the first records, whether they count or not.
func (c *client) peek(ctx context.Context, r Range, yield func([]*Record) bool) error {
	for cursor := (&cursor{c, r, uncommitted, peekBytes, noLeader}); cursor.Start < r.End; {
		p, err := cursor.next(ctx)
		if err != nil {
			return err
		}
		for _, b := range p.batches {
			if records, err := c.unpacker.unpack(b, p.from, r.End); err != nil || len(records) > 0 && !yield(records) {
				return err
			}
		}
	}
	return nil
}

// abortions holds, by producer, the rising first offsets of its aborted transactions.
// The broker sends their records like any others.
type abortions map[int64][]int64

func newAbortions(p page) abortions {
	a := abortions{}
	for _, aborted := range p.aborted {
		a[aborted.ProducerID] = append(a[aborted.ProducerID], aborted.FirstOffset)
	}
	for _, starts := range a {
		slices.Sort(starts)
	}
	return a
}

// cover reports whether the batch that a record is in was aborted. It must see the
// batches in order, and so also the marker that ends each transaction.
func (a abortions) cover(r *Record) bool {
	starts := a[r.ProducerID]
	if !r.Attrs.IsTransactional() || len(starts) == 0 || r.Offset < starts[0] {
		return false
	}
	const abortMarker = "\x00\x00" // in its key, after a version
	if r.Attrs.IsControl() && len(r.Key) >= 4 && string(r.Key[2:4]) == abortMarker {
		a[r.ProducerID] = starts[1:]
	}
	return true
}
