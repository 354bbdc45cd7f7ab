package readahead

import (
	"context"
	"io"
	"iter"
	"strings"
	"sync"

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
		l := &lookahead{queue: newQueue(ctx), ranges: ranges, fetches: make([]*fetch, len(ranges))}
		defer l.close()
		for i, r := range ranges {
			if !l.serve(r.Store, l.advance(i), func(store source.Store) bool { return yield(i, store) }) {
				return
			}
		}
	}
}

// A lookahead fetches the ranges after the current one.
type lookahead struct {
	mu         sync.Mutex
	queue      *queue
	ranges     []Range
	fetches    []*fetch // for each range, if it has one
	next       int      // the first range that has been neither read nor fetched
	readsWhole bool
}

// advance moves on to range i, and returns its fetch or nil.
func (l *lookahead) advance(i int) *fetch {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i > 0 && l.fetches[i-1] != nil {
		l.queue.pop()
	}
	l.next = max(l.next, i+1)
	l.fill()
	return l.fetches[i]
}

func (l *lookahead) fill() {
	for ; l.next < len(l.ranges); l.next++ {
		r := l.ranges[l.next]
		wanted := r.WithMargins()
		if wanted.Length <= 0 || !IsRemote(r.Store) {
			continue
		}
		if r.Length > tiny && !l.readsWhole || !l.queue.tryPush(wanted) {
			return
		}
		l.fetches[l.next] = l.queue.fetches[len(l.queue.fetches)-1]
	}
}

func (l *lookahead) noteWholeRead() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.readsWhole = true
	l.fill()
}

func (l *lookahead) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.next = len(l.ranges)
	l.queue.close()
}

// serve calls use with a store that reads ahead, and then closes what use has left
// open, even in a panic. Fetches would else go on into memory that is another task's.
func (l *lookahead) serve(store source.Store, fetched *fetch, use func(source.Store) bool) bool {
	if !IsRemote(store) {
		return use(store)
	}
	ahead := &aheadStore{Store: store, fetched: fetched, lookahead: l}
	defer ahead.closeReaders()
	return use(ahead)
}

// WithMargins returns the range with what a reader of records wants around it.
func (r Range) WithMargins() Range {
	start := max(r.Offset-before, 0)
	r.Offset, r.Length = start, min(r.end()+after, r.File.Size)-start
	return r
}

// An aheadStore serves what it can from a fetch.
type aheadStore struct {
	source.Store
	fetched   *fetch // may be nil
	lookahead *lookahead

	mu   sync.Mutex
	wide []*wideReader
}

func (s *aheadStore) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	wanted := Range{s.Store, file, offset, min(length, file.Size-offset)}
	if wanted.Length == file.Size && file.Size > tiny {
		s.lookahead.noteWholeRead()
	}
	f := s.fetched
	if f == nil || !f.Holds(wanted) {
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
