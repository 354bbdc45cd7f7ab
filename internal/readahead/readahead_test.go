package readahead

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

// A farStore gives the same bytes for every file, after a wait and at a rate. The
// tests run on synctest's clock, so their times are exact.
type farStore struct {
	source.Store
	perMB    time.Duration
	brokenAt int64 // if positive, the offset of a byte that cannot be read
	requests atomic.Int64
	open     atomic.Int64
}

const latency = 30 * time.Millisecond

var (
	errBroken = errors.New("broken")
	contents  = func() []byte {
		data := make([]byte, 100<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		return data
	}()
)

func (s *farStore) URL(path string) string { return "far://" + path }

func (s *farStore) Open(_ context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	s.requests.Add(1)
	s.open.Add(1)
	time.Sleep(latency)
	return &farBody{s, offset, min(offset+length, file.Size)}, nil
}

type farBody struct {
	store   *farStore
	at, end int64
}

func (b *farBody) Read(p []byte) (int, error) {
	if b.at >= b.end {
		return 0, io.EOF
	}
	n := int64(copy(p, contents[b.at:b.end]))
	if broken := b.store.brokenAt; broken > 0 && b.at <= broken && broken < b.at+n {
		return 0, errBroken
	}
	b.at += n
	time.Sleep(b.store.perMB * time.Duration(n) >> 20)
	return int(n), nil
}

func (b *farBody) Close() error {
	b.store.open.Add(-1)
	return nil
}

func wholeFiles(store source.Store, n int, size int64) (ranges []Range) {
	for i := range n {
		ranges = append(ranges, Range{store, source.File{Path: fmt.Sprint(i), Size: size}, 0, size})
	}
	return ranges
}

// expect reads a range, and fails the test if the bytes that arrive are not the file's.
func expect(ctx context.Context, t *testing.T, store source.Store, r Range) error {
	body, err := store.Open(ctx, r.File, r.Offset, r.Length)
	if err != nil {
		return err
	}
	defer body.Close()
	want, buffer := contents[r.Offset:min(r.end(), r.File.Size)], make([]byte, 100_000)
	for err == nil {
		var n int
		if n, err = body.Read(buffer); !bytes.HasPrefix(want, buffer[:n]) {
			t.Fatalf("wrong bytes, %d before the end of %d+%d", len(want), r.Offset, r.Length)
		}
		want = want[n:]
	}
	if !errors.Is(err, io.EOF) {
		return err
	} else if len(want) > 0 {
		t.Fatalf("%d bytes are missing from %d+%d", len(want), r.Offset, r.Length)
	}
	return nil
}

func inTask(t *testing.T, store *farStore, share int64, test func(context.Context, *testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		budget := memory.NewBudget(share)
		test(memory.WithAccount(t.Context(), budget.Open(share)), t)
		held, _ := budget.Used()
		if open := store.open.Load(); open != 0 || held != 0 {
			t.Errorf("%d bodies are still open, and %d bytes still held", open, held)
		}
	})
}

func TestWaitsAreHidden(t *testing.T) {
	for _, test := range []struct {
		name        string
		files       int
		size        int64
		perMB, most time.Duration
		requests    int64
	}{
		{"tiny files", 320, 10_000, 0, 12 * latency, 320},
		{"small files", 64, 1 << 20, 0, 3 * latency, 64},
		{"a fast stream", 1, 100 << 20, time.Millisecond, latency + 100*time.Millisecond, 1},
		{"a slow stream", 1, 100 << 20, 10 * time.Millisecond, 300 * time.Millisecond, 12},
	} {
		store := &farStore{perMB: test.perMB}
		inTask(t, store, 1<<30, func(ctx context.Context, t *testing.T) {
			start, ranges := time.Now(), wholeFiles(store, test.files, test.size)
			for i, ahead := range Each(ctx, ranges) {
				if err := expect(ctx, t, ahead, ranges[i]); err != nil {
					t.Fatal(err)
				}
			}
			if took := time.Since(start); took > test.most || store.requests.Load() != test.requests {
				t.Errorf("%s: %v and %d requests, want at most %v and %d", test.name, took, store.requests.Load(), test.most, test.requests)
			}
		})
	}
}

// A connection's buffers are outside the budget, so the processors that there are must not decide.
func TestTasksShareTheConnections(t *testing.T) {
	for tasks, want := range map[int64]int64{1: 128, 4: 64, 64: 32} {
		synctest.Test(t, func(t *testing.T) {
			store, account := new(farStore), memory.NewBudget(tasks*memory.MinimumShare).Open(memory.MinimumShare)
			defer account.Close()
			for range Each(memory.WithAccount(t.Context(), account), wholeFiles(store, 200, 100)) {
				break
			}
			if got := store.requests.Load(); got != want {
				t.Errorf("one of %d tasks sent %d requests, want %d", tasks, got, want)
			}
		})
	}
}

func TestFilesThatAreReadInPartAreNotFetched(t *testing.T) {
	store := new(farStore)
	inTask(t, store, 1<<30, func(ctx context.Context, t *testing.T) {
		ranges := wholeFiles(store, 10, 1<<20)
		for i, ahead := range Each(ctx, ranges) {
			if err := expect(ctx, t, ahead, Range{File: ranges[i].File, Offset: 4, Length: 900_000}); err != nil {
				t.Fatal(err)
			}
		}
		if got := store.requests.Load(); got != 10 {
			t.Errorf("%d requests, want the 10 that were asked for", got)
		}
	})
}

func TestAnyReadGivesTheFilesBytesOrItsFault(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		store := &farStore{perMB: 10 * time.Millisecond, brokenAt: random.Int64N(1<<random.IntN(27)) * int64(seed%2)}
		inTask(t, store, memory.MinimumShare<<random.IntN(4), func(ctx context.Context, t *testing.T) {
			ranges := wholeFiles(store, 12, 0)
			for i := range ranges {
				size := random.Int64N(2 << random.IntN(25))
				offset := random.Int64N(size+1) * int64(random.IntN(2))
				ranges[i].File.Size, ranges[i].Offset, ranges[i].Length = size, offset, size-offset
			}
			for i, ahead := range Each(ctx, ranges) {
				other := Range{File: ranges[i].File, Offset: random.Int64N(ranges[i].File.Size + 1), Length: random.Int64N(1 << 20)}
				for _, r := range []Range{ranges[i], other} {
					if err := expect(ctx, t, ahead, r); err != nil && (!errors.Is(err, errBroken) || store.brokenAt >= r.File.Size) {
						t.Fatalf("seed %d: %v", seed, err)
					}
				}
				if random.IntN(20) == 0 {
					break
				}
			}
		})
	}
}

func TestLittleMemoryIsNoSlowerThanOneStream(t *testing.T) {
	const size, perMB = 100, 10 * time.Millisecond
	for share := int64(memory.MinimumShare); share <= 256<<20; share *= 2 {
		store := &farStore{perMB: perMB}
		inTask(t, store, share, func(ctx context.Context, t *testing.T) {
			start, ranges := time.Now(), wholeFiles(store, 1, size<<20)
			for i, ahead := range Each(ctx, ranges) {
				if err := expect(ctx, t, ahead, ranges[i]); err != nil {
					t.Fatal(err)
				}
			}
			if took := time.Since(start); took > latency+size*perMB {
				t.Errorf("with a share of %d MB it took %v", share>>20, took)
			}
		})
	}
}

func TestReadersThatAreLeftOpenEndWithTheirRange(t *testing.T) {
	store := &farStore{perMB: 10 * time.Millisecond}
	inTask(t, store, 1<<30, func(ctx context.Context, t *testing.T) {
		ranges := append(wholeFiles(store, 1, 100<<20), wholeFiles(store, 1, 1000)...) // in chunks, and fetched ahead
		var forgotten []io.Reader
		for i, ahead := range Each(ctx, ranges) {
			body, err := ahead.Open(ctx, ranges[i].File, 0, ranges[i].Length)
			if err == nil {
				_, err = io.CopyN(io.Discard, body, ranges[i].Length/10)
			}
			if err != nil {
				t.Fatal(err)
			}
			forgotten = append(forgotten, body)
		}
		for i, body := range forgotten {
			if _, err := body.Read(make([]byte, 1)); !errors.Is(err, fs.ErrClosed) {
				t.Errorf("reader %d: got %v", i, err)
			}
		}
	})
}
