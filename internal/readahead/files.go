package readahead

import (
	"bytes"
	"context"
	"io"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/source"
)

const (
	// tiny is the length below which asking for a range takes longer than receiving it.
	tiny = 256 << 10

	// A reader of records looks a little to either side of its range.
	before, after = 1, 16 << 10
)

// IsRemote reports whether a store is across a network.
func IsRemote(store source.Store) bool { return strings.Contains(store.URL("/"), "://") }

// Each yields the index of each range in turn, and a store through which to read
// it until the next is yielded. Anything else can be read there too.
//
// Tiny ranges are always fetched ahead. Larger ones are once a file has been asked
// for whole, which a columnar format, with its own plans, does not do.
func Each(ctx context.Context, ranges []Range) iter.Seq2[int, source.Store] {
	return func(yield func(int, source.Store) bool) {
		q := newQueue(ctx)
		defer q.close()
		var readsWhole atomic.Bool
		fetches := make([]*fetch, len(ranges))
		next := 0
		for i, r := range ranges {
			for next = max(next, i+1); next < len(ranges); next++ {
				wanted := ranges[next].withMargins()
				if wanted.Length <= 0 || !IsRemote(wanted.Store) {
					continue
				}
				if ranges[next].Length > tiny && !readsWhole.Load() || !q.tryPush(wanted) {
					break
				}
				fetches[next] = q.fetches[len(q.fetches)-1]
			}
			store := r.Store
			if IsRemote(store) {
				store = &aheadStore{store, fetches[i], &readsWhole}
			}
			if !yield(i, store) {
				return
			}
			if fetches[i] != nil {
				q.pop()
			}
		}
	}
}

func (r Range) withMargins() Range {
	start := max(r.Offset-before, 0)
	r.Offset, r.Length = start, min(r.end()+after, r.File.Size)-start
	return r
}

// An aheadStore serves what it can from a fetch.
type aheadStore struct {
	source.Store
	fetched    *fetch // may be nil
	readsWhole *atomic.Bool
}

func (s *aheadStore) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	wanted := Range{s.Store, file, offset, min(length, file.Size-offset)}
	if wanted.Length == file.Size && file.Size > tiny {
		s.readsWhole.Store(true)
	}
	f := s.fetched
	if f == nil || !f.holds(wanted) {
		return openWide(ctx, wanted)
	}
	if err := f.await(ctx); err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(f.data[offset-f.Offset:][:wanted.Length])), nil
}

func (f *fetch) holds(r Range) bool {
	return r.File.Path == f.File.Path && r.File.Version == f.File.Version && r.Length >= 0 && r.Offset >= f.Offset && r.end() <= f.end()
}
