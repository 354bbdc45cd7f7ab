// Package splitread leads tasks through the pieces of their splits, so that they
// seldom wait for a remote store.
//
// Within a split, package readahead fetches what comes next. That leaves each
// task's first request, so a task that has asked for the end of its split also
// sends the first request of the next split that nobody has begun. The reply
// waits in its connection, and takes none of the budget.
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
	stores source.Resolver
	splits []inputsplit.Split

	mu    sync.Mutex
	begun map[int]bool
	early map[int]*earlyRequest
}

// New returns an input. splits are those that this process is to read, or nil if
// other processes will take some.
func New(stores source.Resolver, splits []inputsplit.Split) *Input {
	return &Input{stores: stores, splits: splits, begun: map[int]bool{}, early: map[int]*earlyRequest{}}
}

// Read calls read with each of pieces, which are of the split with the given number,
// until it returns false or an error. The store is valid only during the call.
func (in *Input) Read(ctx context.Context, number int, pieces []inputsplit.Piece, read func(source.Store, inputsplit.Piece) (more bool, err error)) error {
	early := in.begin(number)
	defer early.discard()
	ranges := make([]readahead.Range, len(pieces))
	for i, piece := range pieces {
		r, err := in.rangeOf(ctx, piece)
		if err != nil {
			return err
		}
		if ranges[i] = r; isObject(r) && in.splits != nil && (i == 0 || i == len(pieces)-1) {
			ranges[i].Store = &edgeStore{Store: r.Store, input: in, number: number, early: early}
		}
	}
	for i, store := range readahead.Each(ctx, ranges) {
		if more, err := read(store, pieces[i]); err != nil || !more {
			return err
		}
	}
	return nil
}

func (in *Input) rangeOf(ctx context.Context, p inputsplit.Piece) (readahead.Range, error) {
	store, _, err := in.stores.Resolve(ctx, p.URL)
	return readahead.Range{Store: store, File: p.File.File, Offset: p.Offset, Length: p.Length}, err
}

// isObject reports whether a range is remote and in no block. A store with blocks
// answers at once, and an open stream would hold a thread of its server.
func isObject(r readahead.Range) bool { return readahead.IsRemote(r.Store) && len(r.File.Blocks) == 0 }

// begin returns the request that was sent for a split, or nil.
func (in *Input) begin(number int) *earlyRequest {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.begun[number] { // so this may be another pass over them all
		clear(in.begun)
	}
	early := in.early[number]
	delete(in.early, number)
	in.begun[number] = true
	return early
}

// askAfter sends the first request of the next split that nobody has begun or asked for.
func (in *Input) askAfter(ctx context.Context, number int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for number++; in.begun[number] || in.early[number] != nil; {
		number++
	}
	if number >= len(in.splits) || len(in.splits[number].Pieces) == 0 {
		return
	}
	if r, err := in.rangeOf(ctx, in.splits[number].Pieces[0]); err == nil && isObject(r) { // else its own task reports that
		in.early[number] = sendEarly(r.WithMargins())
	}
}

// An edgeStore is the store of a split's first or last piece.
type edgeStore struct {
	source.Store
	input  *Input
	number int
	early  *earlyRequest // may be nil
	asked  sync.Once
}

func (s *edgeStore) Open(ctx context.Context, file source.File, offset, length int64) (body io.ReadCloser, err error) {
	pieces := s.input.splits[s.number].Pieces
	wanted := readahead.Range{File: file, Offset: offset, Length: min(length, file.Size-offset)}
	if isAllOf(wanted, pieces[0]) && s.early.claim() {
		body, err = s.early.open(ctx, wanted)
	} else {
		body, err = s.Store.Open(ctx, file, offset, length)
	}
	// By now the tasks that started with this one have begun their splits.
	if err == nil && isAllOf(wanted, pieces[len(pieces)-1]) {
		s.asked.Do(func() { s.input.askAfter(ctx, s.number) })
	}
	return body, err
}

// isAllOf reports whether r is a piece and little more. A columnar format, which
// picks what it reads, does not ask for that.
func isAllOf(r readahead.Range, p inputsplit.Piece) bool {
	piece := readahead.Range{File: p.File.File, Offset: p.Offset, Length: p.Length}
	return r.Holds(piece) && piece.WithMargins().Holds(r)
}
