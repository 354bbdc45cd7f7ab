package readahead

import (
	"context"
	"io"
	"iter"
	"strings"
	"sync"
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
// it until the next is yielded. Anything else can be read there too, but a reader
// that is kept for longer may fail with fs.ErrClosed.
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
			if !serve(r.Store, fetches[i], &readsWhole, func(store source.Store) bool { return yield(i, store) }) {
				return
			}
			if fetches[i] != nil {
				q.pop()
			}
		}
	}
}

// serve calls use with a store that reads ahead, and then closes what use has left
// open, even in a panic. Fetches would else go on into memory that is another task's.
func serve(store source.Store, fetched *fetch, readsWhole *atomic.Bool, use func(source.Store) bool) bool {
	if !IsRemote(store) {
		return use(store)
	}
	ahead := &aheadStore{Store: store, fetched: fetched, readsWhole: readsWhole}
	defer ahead.closeReaders()
	return use(ahead)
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

	mu   sync.Mutex
	wide []*wideReader
}

func (s *aheadStore) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	wanted := Range{s.Store, file, offset, min(length, file.Size-offset)}
	if wanted.Length == file.Size && file.Size > tiny {
		s.readsWhole.Store(true)
	}
	f := s.fetched
	if f == nil || !f.holds(wanted) {
		return s.openUnfetched(ctx, wanted)
	}
	if err := f.await(ctx); err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(f, offset-f.Offset, wanted.Length)), nil
}

func (s *aheadStore) openUnfetched(ctx context.Context, r Range) (io.ReadCloser, error) {
	stream, err := s.Store.Open(ctx, r.File, r.Offset, max(r.Length, 0))
	if err != nil || !mayWiden(ctx, r) {
		return stream, err
	}
	w := newWideReader(ctx, r, stream)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wide = append(s.wide, w)
	return w, nil
}

func (s *aheadStore) closeReaders() {
	for _, w := range s.wide {
		w.Close()
	}
}

func (f *fetch) holds(r Range) bool {
	return r.File.Path == f.File.Path && r.File.Version == f.File.Version && r.Length >= 0 && r.Offset >= f.Offset && r.end() <= f.end()
}
