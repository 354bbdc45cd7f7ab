package splitread

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/source"
)

// A farStore has the same lines in every file, and answers after a wait. The tests
// run on synctest's clock, so their times are exact.
type farStore struct {
	source.Store
	changed        string // the path of a file that is no longer as it was listed
	requests, open atomic.Int64
}

const latency = 30 * time.Millisecond

var contents = func() (lines []byte) {
	for i := 0; len(lines) < 4<<20; i++ {
		lines = fmt.Appendln(lines, i)
	}
	return lines
}()

func (s *farStore) URL(path string) string { return "far://" + path }

func (s *farStore) Resolve(context.Context, string) (source.Store, string, error) { return s, "", nil }

func (s *farStore) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	s.requests.Add(1)
	select {
	case <-time.After(latency):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if file.Path == s.changed {
		return nil, source.ErrChanged
	}
	s.open.Add(1)
	return farBody{bytes.NewReader(contents[offset:min(offset+length, file.Size)]), s}, nil
}

type farBody struct {
	io.Reader
	store *farStore
}

func (b farBody) Close() error {
	b.store.open.Add(-1)
	return nil
}

func splitsOf(splitSize int64, sizes ...int) []inputsplit.Split {
	var files []inputsplit.File
	for i, size := range sizes {
		size = bytes.LastIndexByte(contents[:size], '\n') + 1
		files = append(files, inputsplit.File{URL: fmt.Sprint("far:///", i), File: source.File{Path: fmt.Sprint("/", i), Size: int64(size)}})
	}
	return inputsplit.Plan(files, inputsplit.PlanOptions{Size: splitSize})
}

// withStore checks that every reply is closed in the end, whether or not it was wanted.
func withStore(t *testing.T, test func(*testing.T, *farStore)) {
	synctest.Test(t, func(t *testing.T) {
		store := new(farStore)
		test(t, store)
		time.Sleep(2 * patience)
		if open := store.open.Load(); open != 0 {
			t.Errorf("%d bodies are still open", open)
		}
	})
}

// readLines takes as long over each piece as it is told to.
func readLines(ctx context.Context, in *Input, number int, work time.Duration) (lines []byte, err error) {
	err = in.Read(ctx, number, in.splits[number].Pieces, func(store source.Store, p inputsplit.Piece) (bool, error) {
		defer time.Sleep(work)
		return true, text.Read(ctx, store, p.File.File, p.Offset, p.Length, text.Options{}, func(b *text.Block) bool {
			lines = append(lines, b.Data...)
			return true
		})
	})
	return lines, err
}

func TestOnlyACoresFirstSplitWaits(t *testing.T) {
	const work = 100 * time.Millisecond
	for _, cores := range [][][]int{{{0, 2, 4, 6}, {1, 3, 5, 7}}, {{0, 1, 2, 3}, {4, 5, 6, 7}}} {
		withStore(t, func(t *testing.T, store *farStore) {
			in := New(t.Context(), store, splitsOf(512<<10, 4<<20))
			for pass := range int64(2) {
				start := time.Now()
				var tasks sync.WaitGroup
				for _, numbers := range cores {
					tasks.Go(func() {
						for _, number := range numbers {
							if _, err := readLines(t.Context(), in, number, work); err != nil {
								t.Error(err)
							}
						}
					})
				}
				tasks.Wait()
				if took, requests := time.Since(start), store.requests.Swap(0); took != latency+4*work || requests != 8 {
					t.Errorf("%v, pass %d: %v and %d requests", cores, pass, took, requests)
				}
			}
		})
	}
}

func TestAnticipatedSplitsDoNotWait(t *testing.T) {
	withStore(t, func(t *testing.T, store *farStore) {
		in := New(t.Context(), store, splitsOf(1<<20, 1500<<10, 1000, 2000, 300<<10))
		Anticipate(t.Context(), store, in.splits)
		time.Sleep(latency)
		start, pieces := time.Now(), 0
		for number, split := range in.splits {
			if _, err := readLines(t.Context(), in, number, 0); err != nil {
				t.Fatal(err)
			}
			pieces += len(split.Pieces)
		}
		if took := time.Since(start); took != 0 || store.requests.Load() != int64(pieces) {
			t.Errorf("%v and %d requests for %d pieces", took, store.requests.Load(), pieces)
		}
	})
}

func TestSplitsGiveTheirOwnLinesInAnyOrderAtAnyPace(t *testing.T) {
	for seed := range uint64(30) {
		withStore(t, func(t *testing.T, store *farStore) {
			random := rand.New(rand.NewPCG(seed, 0))
			sizes := make([]int, 1+random.IntN(6))
			var want []byte
			for i := range sizes {
				sizes[i] = random.IntN(1 << random.IntN(21))
				want = append(want, contents[:bytes.LastIndexByte(contents[:sizes[i]], '\n')+1]...)
			}
			in := New(t.Context(), store, splitsOf(20_000+random.Int64N(300_000), sizes...))
			Anticipate(t.Context(), store, in.splits[:random.IntN(len(in.splits)+1)])
			got := make([][]byte, len(in.splits))
			var tasks sync.WaitGroup
			for number := range got {
				delay := time.Duration(random.Int64N(int64(latency) << random.IntN(10)))
				tasks.Go(func() {
					time.Sleep(delay)
					var err error
					if got[number], err = readLines(t.Context(), in, number, 0); err != nil {
						t.Error(err)
					}
				})
			}
			if tasks.Wait(); !bytes.Equal(bytes.Join(got, nil), want) {
				t.Errorf("seed %d: the lines differ", seed)
			}
		})
	}
}

func TestAnEarlyRequestFailsItsOwnTaskAlone(t *testing.T) {
	stopped := errors.New("stopped")
	for _, want := range []error{source.ErrChanged, stopped} {
		withStore(t, func(t *testing.T, store *farStore) {
			store.changed = "/1"
			in := New(t.Context(), store, splitsOf(1<<20, 1<<20, 1<<20))
			if _, err := readLines(t.Context(), in, 0, 0); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			if errors.Is(want, stopped) {
				time.AfterFunc(latency/2, func() { cancel(stopped) })
			}
			if _, err := readLines(ctx, in, 1, 0); !errors.Is(err, want) || store.requests.Load() != 2 {
				t.Errorf("got %v after %d requests, want %v", err, store.requests.Load(), want)
			}
		})
	}
}

func TestNothingIsAskedForAfterPartOfASplit(t *testing.T) {
	splits := splitsOf(1<<20, 4<<20)
	whole, sample := splits[0].Pieces[0], splits[0].Pieces[0]
	sample.Length = 1000
	for name, c := range map[string]struct {
		piece  inputsplit.Piece
		offset int64
	}{"some columns": {whole, 4}, "a sample": {sample, 0}} {
		withStore(t, func(t *testing.T, store *farStore) {
			err := New(t.Context(), store, splits).Read(t.Context(), 0, []inputsplit.Piece{c.piece}, func(store source.Store, p inputsplit.Piece) (bool, error) {
				body, err := store.Open(t.Context(), p.File.File, c.offset, p.Length)
				if err == nil {
					err = body.Close()
				}
				return true, err
			})
			if synctest.Wait(); err != nil || store.requests.Load() != 1 {
				t.Errorf("%s: got %v after %d requests", name, err, store.requests.Load())
			}
		})
	}
}

func TestRepliesEndWithTheirSession(t *testing.T) {
	withStore(t, func(t *testing.T, store *farStore) {
		session, end := context.WithCancel(t.Context())
		in := New(session, store, splitsOf(1<<20, 4<<20))
		Anticipate(session, store, in.splits[3:])
		if _, err := readLines(t.Context(), in, 0, 2*latency); err != nil || store.open.Load() != 2 {
			t.Errorf("got %v, and %d replies wait", err, store.open.Load())
		}
		end()
		if synctest.Wait(); store.open.Load() != 0 {
			t.Errorf("%d replies still wait", store.open.Load())
		}
	})
}

func TestAFaultThatHasPassedFailsNoTask(t *testing.T) {
	withStore(t, func(t *testing.T, store *farStore) {
		in := New(t.Context(), store, splitsOf(1<<20, 1000))
		store.changed = "/0"
		Anticipate(t.Context(), store, in.splits)
		time.Sleep(latency)
		synctest.Wait()
		store.changed = ""
		if lines, err := readLines(t.Context(), in, 0, 0); err != nil || int64(len(lines)) != in.splits[0].Size() {
			t.Errorf("got %d bytes, and %v", len(lines), err)
		}
	})
}

func TestManyInputsShareTheBoundOnConnections(t *testing.T) {
	withStore(t, func(t *testing.T, store *farStore) {
		for input := range 3 {
			Anticipate(t.Context(), store, splitsOf(1<<30, slices.Repeat([]int{100 * (input + 1)}, 200)...))
		}
		if synctest.Wait(); store.requests.Load() != mostUnclaimed {
			t.Errorf("there were %d requests", store.requests.Load())
		}
	})
}
