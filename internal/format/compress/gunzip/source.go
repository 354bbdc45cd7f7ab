package gunzip

import (
	"io"

	"github.com/rddbatch/rddbatch/internal/memory"
)

const (
	inputSize = 32 << 10 // of a read that no guess is made for

	// mostGuesses keep a reader's own stage busy.
	mostGuesses = 6
)

// chunkSize makes the search for a block a small part of a guess's work.
var chunkSize = 512 << 10

// guessSize leaves a token for each byte of a chunk. Text has about half as many.
func guessSize() int { return (1 + tokenSize) * chunkSize }

// Spread lets the reader use the cores that are idle from time to time, and memory for them.
// stop frees that, and must come after the last Read and before the next Reset.
func (r *Reader) Spread(account *memory.Account, room int64, idleCores func() int) (stop func()) {
	s := &r.source
	s.account, s.most, s.idleCores = account, min(int(room)/guessSize(), mostGuesses), idleCores
	return func() {
		for _, g := range s.all {
			g.done.Wait()
			account.Free(g.memory)
		}
		s.reset(nil, nil)
	}
}

// A source gives a reader its input, piece by piece, and has guesses made for later pieces.
type source struct {
	input io.Reader
	final *bool // whether blocks are likely to be final, as in a file of many short streams

	account   *memory.Account
	most      int // guesses at a time; one would only be waited for
	idleCores func() int

	all          []*guess
	current      *guess   // of the latest piece, or nil
	ahead, spare []*guess // the first in the order of their chunks
	readErr      error
	misses       int // guesses in a row that were of no use
	rest         int // bytes to read before the next guess

	buffer [inputSize]byte
}

func (s *source) reset(input io.Reader, final *bool) {
	s.input, s.final, s.account, s.most, s.idleCores = input, final, nil, 0, nil
	s.all, s.current, s.ahead, s.spare = nil, nil, nil, nil
	s.readErr, s.misses, s.rest = nil, 0, chunkSize // many want only the start of a file
}

// next returns a piece, which is valid until the next call, and any error that follows it.
func (s *source) next() ([]byte, error) {
	s.retire()
	if s.guessAhead(); len(s.ahead) == 0 {
		n, err := s.input.Read(s.buffer[:])
		s.rest -= n
		return s.buffer[:n], err
	}
	s.current, s.ahead = s.ahead[0], s.ahead[1:]
	s.current.done.Wait()
	return s.current.input, s.current.readErr
}

// retire takes back the current guess. The more of them miss, the longer the pause.
func (s *source) retire() {
	if s.current == nil {
		return
	}
	if s.misses++; s.current.used {
		s.misses = 0
	}
	s.rest = s.misses * (s.misses - 1) * chunkSize
	s.spare, s.current = append(s.spare, s.current), nil
}

func (s *source) guessAhead() {
	if s.most < 2 || s.rest > 0 {
		return
	}
	for cores := s.idleCores(); cores > 0 && len(s.ahead) < min(cores+3, s.most) && s.readErr == nil; {
		g := s.spareGuess()
		if g == nil {
			return
		}
		g.input = g.memory[:0]
		for len(g.input) < chunkSize && s.readErr == nil {
			var n int
			n, s.readErr = s.input.Read(g.memory[len(g.input):chunkSize])
			g.input = g.memory[:len(g.input)+n]
		}
		g.batch, g.readErr, g.used = batch{g.memory[chunkSize:chunkSize], g.trailers[:0]}, s.readErr, false
		final := *s.final
		g.done.Go(func() { g.run(final) })
		s.ahead = append(s.ahead, g)
	}
}

// spareGuess returns nil if the share has no room.
func (s *source) spareGuess() (g *guess) {
	if last := len(s.spare) - 1; last >= 0 {
		g, s.spare = s.spare[last], s.spare[:last]
	} else if space := s.account.TryAlloc(guessSize()); space != nil {
		g = &guess{memory: space}
		s.all = append(s.all, g)
	}
	return g
}
