// Package splitread leads tasks through the pieces of their splits, so that they
// seldom wait for a remote store.
//
// Within a split, package readahead fetches what comes next. That leaves each
// task's first request, so a task that has asked for the end of its split also
// sends the first request of the next split that nobody has begun. A planner can
// do the like for the first tasks, with [Anticipate]. The replies wait in their
// connections, and take none of the budget.
package splitread

import (
	"context"
	"io"
	"sync"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/source"
)

// An Input is the splits of one dataset. It is safe for concurrent use.
type Input struct {
	lifetime context.Context
	stores   source.Resolver
	splits   []inputsplit.Split

	mu    sync.Mutex
	begun map[int]bool
}

// New returns an input. splits are those that this process is to read, or nil if
// other processes will take some. Requests that no task has claimed end with lifetime.
func New(lifetime context.Context, stores source.Resolver, splits []inputsplit.Split) *Input {
	return &Input{lifetime: lifetime, stores: stores, splits: splits, begun: map[int]bool{}}
}

// Read calls read with each of pieces, which are of the split with the given number,
// until it returns false or an error. The store is valid only during the call.
func (in *Input) Read(ctx context.Context, number int, pieces []inputsplit.Piece, read func(source.Store, inputsplit.Piece) (more bool, err error)) error {
	in.begin(number)
	ranges := make([]readahead.Range, len(pieces))
	for i, piece := range pieces {
		r, err := rangeOf(ctx, in.stores, piece)
		if err != nil {
			return err
		}
		if ranges[i] = r; readahead.IsObject(piece.URL, r.File) {
			store := &pieceStore{Store: r.Store, piece: r, onOpen: func() {}}
			if ranges[i].Store = store; in.ends(number, piece) {
				store.onOpen = sync.OnceFunc(func() { in.askAfter(number) })
			}
		}
	}
	for i, store := range readahead.Each(ctx, ranges) {
		if more, err := read(store, pieces[i]); err != nil || !more {
			return err
		}
	}
	return nil
}

// Anticipate sends the requests for splits that tasks of this process are likely to
// read soon, and in full. Nothing but time is lost if they do not before ctx ends.
func Anticipate(ctx context.Context, stores source.Resolver, splits []inputsplit.Split) {
	// The splits take turns, so that each has its first pieces if there is no room for all.
	for turn, asked, more := 0, 0, true; more && asked < mostUnclaimed; turn++ {
		more = false
		for _, split := range splits {
			if turn < len(split.Pieces) {
				askFor(ctx, stores, split.Pieces[turn])
				asked, more = asked+1, true
			}
		}
	}
}

// askFor sends the request for a piece, and reports whether it was sent already. It is
// only for objects: in a store with blocks, an open stream would hold a thread of the server.
func askFor(ctx context.Context, stores source.Resolver, p inputsplit.Piece) (already bool) {
	r, err := rangeOf(ctx, stores, p) // the piece's own task reports any error
	return err == nil && readahead.IsObject(p.URL, r.File) && r.Length > 0 && unclaimed.send(ctx, r)
}

func rangeOf(ctx context.Context, stores source.Resolver, p inputsplit.Piece) (readahead.Range, error) {
	store, _, err := stores.Resolve(ctx, p.URL)
	return readahead.Range{Store: store, File: p.File.File, Offset: p.Offset, Length: p.Length}, err
}

// ends reports whether p is the last piece of a split, and not just a sample of it.
func (in *Input) ends(number int, p inputsplit.Piece) bool {
	if number >= len(in.splits) {
		return false
	}
	pieces := in.splits[number].Pieces
	last := pieces[len(pieces)-1]
	return p.URL == last.URL && p.Offset == last.Offset && p.Length == last.Length
}

func (in *Input) begin(number int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.begun[number] { // so this may be another pass over them all
		clear(in.begun)
	}
	in.begun[number] = true
}

// askAfter sends the first request of the next split that nobody has begun or asked for.
func (in *Input) askAfter(number int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for number++; number < len(in.splits); number++ {
		if pieces := in.splits[number].Pieces; !in.begun[number] && len(pieces) > 0 && !askFor(in.lifetime, in.stores, pieces[0]) {
			return
		}
	}
}

// A pieceStore serves a request for all of one piece with the early reply, if there is one.
type pieceStore struct {
	source.Store
	piece  readahead.Range
	onOpen func() // for when all of the piece has been asked for
}

func (s *pieceStore) Open(ctx context.Context, file source.File, offset, length int64) (body io.ReadCloser, err error) {
	wanted := readahead.Range{File: file, Offset: offset, Length: min(length, file.Size-offset)}
	if !wanted.Holds(s.piece) || !s.piece.WithMargins().Holds(wanted) { // as a columnar format picks what it reads
		return s.Store.Open(ctx, file, offset, length)
	}
	if early := unclaimed.claim(s.piece); early != nil {
		body, err = early.open(ctx, wanted)
	} else {
		body, err = s.Store.Open(ctx, file, offset, length)
	}
	if err == nil {
		s.onOpen() // by now the tasks that started with this one have begun their splits
	}
	return body, err
}
