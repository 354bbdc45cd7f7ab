package parquet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/source"
)

const (
	maxAhead    = 64 << 20 // bytes fetched and not yet decoded
	maxRequests = 32       // under way at once, as read-ahead
	minPiece    = 64 << 10
)

// A fetcher brings in column chunks as pieces: a large chunk is several, and
// small ones that lie close share one. It asks for them ahead of need, in the
// order in which decoding will reach them. So a row group need not fit in memory.
type fetcher struct {
	ctx     context.Context
	cancel  context.CancelFunc
	store   source.Store
	file    source.File
	footer  *footer
	account *memory.Account

	ahead    int64 // how many bytes may be held for read-ahead to go on
	maxPiece int64
	maxGap   int64 // unwanted bytes that cost less than a request

	pieces   []*piece
	next     int // the first that read-ahead has yet to start
	held     int64
	requests sync.WaitGroup
	slots    chan struct{}
}

// A piece is a range of the file that one request fetches.
type piece struct {
	start, end int64
	due        float64 // the row group, and the fraction of it, at which it is needed
	users      int     // chunks that have yet to finish with it

	buffer typed.Buffer
	data   []byte // nil until it is started
	done   chan struct{}
	err    error
}

func newFetcher(ctx context.Context, store source.Store, file source.File, footer *footer) *fetcher {
	f := &fetcher{store: store, file: file, footer: footer, account: memory.From(ctx), maxPiece: 1 << 20, maxGap: 4 << 10}
	f.ctx, f.cancel = context.WithCancel(ctx)
	// The kernel reads ahead in a local file, and a piece read just in time is
	// still in the processor's cache when it is decoded.
	if readahead.IsRemote(store) {
		f.ahead, f.maxPiece, f.maxGap = min(f.account.Share()/4, maxAhead), 4<<20, 128<<10
		f.slots = make(chan struct{}, maxRequests)
	}
	return f
}

// plan returns, for each row group, a stream for each of the wanted leaves.
func (f *fetcher) plan(groups []share, leaves []int) [][]*chunkStream {
	// Each column holds a piece, and should have the next on its way.
	f.maxPiece = max(minPiece, min(f.maxPiece, f.account.Share()/8/int64(len(leaves)+1)))
	streams := make([][]*chunkStream, len(groups))
	for g, group := range groups {
		streams[g] = make([]*chunkStream, 0, len(leaves))
		for _, leaf := range leaves {
			chunk := &group.chunks[leaf]
			s := &chunkStream{fetcher: f, at: chunk.start, end: chunk.start + chunk.size}
			f.cut(s, g)
			streams[g] = append(streams[g], s)
		}
	}
	slices.SortStableFunc(f.pieces, func(a, b *piece) int { return cmp.Compare(a.due, b.due) })
	return streams
}

// cut gives a chunk its pieces.
func (f *fetcher) cut(s *chunkStream, group int) {
	if n := len(f.pieces); n > 0 {
		if last := f.pieces[n-1]; s.at >= last.end && s.at-last.end <= f.maxGap && s.end-last.start <= f.maxPiece && last.due <= float64(group) {
			last.end, last.users, s.pieces = s.end, last.users+1, []*piece{last}
			return
		}
	}
	for at := s.at; at < s.end; at += f.maxPiece {
		p := &piece{start: at, end: min(at+f.maxPiece, s.end), users: 1, buffer: typed.Buffer{Account: f.account}}
		p.due = float64(group) + float64(at-s.at)/float64(s.end-s.at)
		f.pieces, s.pieces = append(f.pieces, p), append(s.pieces, p)
	}
}

// await returns once the piece has its bytes.
func (f *fetcher) await(p *piece) error {
	needed := p.data == nil && f.allocate(p)
	f.readAhead()
	if needed {
		p.err = readAt(f.ctx, f.store, f.file, p.start, p.data)
	} else if p.done != nil {
		<-p.done
	}
	return p.err
}

// allocate gives a piece its memory, and reports whether it has yet to be read.
func (f *fetcher) allocate(p *piece) bool {
	f.held += p.cost()
	if from := p.start - f.footer.tailStart; from >= 0 {
		p.data = f.footer.tail[from : p.end-f.footer.tailStart]
		return false
	}
	p.data = p.buffer.Sized(int(p.end - p.start))
	return true
}

func (p *piece) cost() int64 { return max(p.end-p.start, minPiece) }

func (f *fetcher) readAhead() {
	for ; f.next < len(f.pieces) && len(f.slots) < cap(f.slots); f.next++ {
		p := f.pieces[f.next]
		if p.data != nil || p.users == 0 {
			continue
		}
		if f.held+p.cost() > f.ahead {
			return
		}
		if !f.allocate(p) {
			continue
		}
		p.done = make(chan struct{})
		f.slots <- struct{}{}
		f.requests.Go(func() {
			p.err = readAt(f.ctx, f.store, f.file, p.start, p.data)
			<-f.slots
			close(p.done)
		})
	}
}

func (f *fetcher) release(p *piece) {
	if p.users--; p.users > 0 || p.data == nil {
		return
	}
	if p.done != nil {
		<-p.done
	}
	f.held -= p.cost()
	p.data = nil
	p.buffer.Free()
}

func (f *fetcher) close() {
	f.cancel()
	f.requests.Wait()
	for _, p := range f.pieces {
		p.buffer.Free()
	}
}

// A chunkStream is the bytes of one column chunk.
type chunkStream struct {
	fetcher *fetcher
	at, end int64
	pieces  []*piece
}

func (s *chunkStream) left() int64 { return s.end - s.at }

// peek returns the next n bytes, which are valid until the next call. If they
// lie in several pieces it joins them in spare.
func (s *chunkStream) peek(n int, spare *typed.Buffer) ([]byte, error) {
	if n < 0 || int64(n) > s.left() {
		return nil, typed.Corruptf("a page runs past the end of its column")
	}
	if s.releasePassed(); len(s.pieces) == 0 {
		return spare.Sized(0), nil
	}
	if first := s.pieces[0]; s.at+int64(n) <= first.end {
		if err := s.fetcher.await(first); err != nil {
			return nil, err
		}
		return first.data[s.at-first.start:][:n], nil
	}
	joined := spare.Sized(n)
	for i, filled := 0, 0; filled < n; i++ {
		p := s.pieces[i]
		if err := s.fetcher.await(p); err != nil {
			return nil, err
		}
		filled += copy(joined[filled:], p.data[max(s.at-p.start, 0):])
	}
	return joined, nil
}

// releasePassed gives up the pieces that hold nothing of what is left.
func (s *chunkStream) releasePassed() {
	for len(s.pieces) > 0 && min(s.pieces[0].end, s.end) <= s.at {
		s.fetcher.release(s.pieces[0])
		s.pieces = s.pieces[1:]
	}
}

func (s *chunkStream) close() {
	s.at = s.end
	s.releasePassed()
}
