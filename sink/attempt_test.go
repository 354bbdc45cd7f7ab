package sink_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

func viaGob[T any](s site, value T) (copied T) {
	var wire bytes.Buffer
	s.must(gob.NewEncoder(&wire).Encode(value))
	s.must(gob.NewDecoder(&wire).Decode(&copied))
	return copied
}

func gunzip(s site, data string) string {
	r, err := gzip.NewReader(strings.NewReader(data))
	s.must(err)
	plain, err := io.ReadAll(r)
	s.must(err)
	return string(plain)
}

func TestOnlyTheChosenAttemptAppears(t *testing.T) {
	onEachStore(t, func(s site) {
		commit := s.begin("out", sink.NoMarker())
		stage := viaGob(s, commit.Stage(0))
		aborted, straggler, chosen := s.open(stage, 0), s.open(stage, 0), s.open(stage, 0)
		s.write(aborted, "part-0", "aborted")
		aborted.Abort()
		if _, err := aborted.Finish(); err == nil {
			s.Fatal("an aborted attempt gave a receipt")
		}
		s.write(chosen, "part-0", "chosen")
		s.write(chosen, "side/file", "side")
		s.write(straggler, "part-0", "straggler")
		s.write(straggler, "extra", "straggler")
		s.finish(straggler)
		s.must(commit.Publish(s.Context(), viaGob(s, s.finish(chosen))))
		s.want(files{"out/part-0": "chosen", "out/side/file": "side"})
	})
}

func TestATaskThatOutlivesItsRunLeavesNothing(t *testing.T) {
	onEachStore(t, func(s site) {
		commit := s.begin("out", sink.NoMarker())
		straggler := s.open(commit.Stage(0), 0)
		_, err := straggler.Create("part-0")
		s.must(err)
		s.must(commit.Publish(s.Context(), s.task(commit, "first")))
		_, _ = straggler.Finish() // nobody is there to be told
		straggler.Abort()
		s.want(files{"out/part-0": "first"})
	})
}

// A slowStore holds each upload's Close until it is let go.
type slowStore struct {
	*objects
	verdict chan error
}

func (s slowStore) Resolve(_ context.Context, url string) (source.Store, string, error) {
	return s, strings.TrimPrefix(url, "mem://"), nil
}

func (s slowStore) Upload(ctx context.Context, name string, announce func() error) (source.Upload, error) {
	upload, err := s.objects.Upload(ctx, name, announce)
	return slowUpload{upload, s.verdict}, err
}

type slowUpload struct {
	source.Upload
	verdict chan error
}

func (u slowUpload) Close() error { return cmp.Or(<-u.verdict, u.Upload.Close()) }

func TestATaskGoesOnWhileItsSmallFilesAreStored(t *testing.T) {
	for _, fault := range []error{nil, errors.New("no room")} {
		s := newSite(t, &world{}, "mem:///slow/root")
		commit, store := s.begin("out", sink.NoMarker()), slowStore{s.store.(*objects), make(chan error, 2)}
		account := memory.NewBudget(1 << 30).Open(1 << 30)
		defer account.Close()
		attempt, err := commit.Stage(0).Open(memory.WithAccount(s.Context(), account), store, 0)
		s.must(err)
		s.write(attempt, "part-0", "a")
		s.write(attempt, "part-1", "b")
		store.verdict <- nil
		store.verdict <- fault
		receipt, err := attempt.Finish()
		if attempt.Abort(); fault != nil {
			s.wantError(err, fault, "")
			commit.Abort()
			s.want(files{})
		} else {
			s.must(cmp.Or(err, commit.Publish(s.Context(), []sink.Receipt{receipt})))
			s.want(files{"out/part-0": "a", "out/part-1": "b"})
		}
	}
}

func TestATaskWaitsForAFileThatItHasNoRoomToKeep(t *testing.T) {
	const small = 5 << 20
	for name, sizes := range map[string][]int{"a third small one": {small, 1, 1}, "a large one": {small + 1}} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t, &world{}, "mem:///slow/root")
			commit, store := s.begin("out"), slowStore{s.store.(*objects), make(chan error)}
			defer commit.Abort()
			account := memory.NewBudget(1 << 30).Open(8 * 2 * small)
			defer account.Close()
			attempt, err := commit.Stage(0).Open(memory.WithAccount(s.Context(), account), store, 0)
			s.must(err)
			defer attempt.Abort()
			var closed atomic.Int64
			go func() {
				for _, size := range sizes {
					s.write(attempt, "part-0", strings.Repeat("x", size))
					closed.Add(1)
				}
			}()
			if synctest.Wait(); int(closed.Load()) != len(sizes)-1 {
				t.Errorf("%s: the task is past %d files", name, closed.Load())
			}
			close(store.verdict)
			synctest.Wait()
		})
	}
}

func TestBadReceipts(t *testing.T) {
	onEachStore(t, func(s site) {
		commit := s.begin("out")
		first := s.task(commit, "a")
		s.wantError(commit.Publish(s.Context(), append(first, s.task(commit, "b")...)), nil, "two receipts")
		s.wantError(s.begin("out").Publish(s.Context(), first), nil, "not from this run")
		commit = s.begin("out")
		other := s.open(commit.Stage(0), 1)
		s.write(other, "part-0", "b")
		s.wantError(commit.Publish(s.Context(), append(s.task(commit, "a"), s.finish(other)...)), nil, "and so did another")
		s.want(files{})
	})
}

func TestNamesStayInsideTheOutput(t *testing.T) {
	onEachStore(t, func(s site) {
		commit := s.begin("t", sink.ReplacePartitions, sink.PartitionBy("a/b"))
		attempt := s.open(commit.Stage(0), 0)
		for _, name := range []string{"", ".", "../x", "/x", "a/../../x", "_SUCCESS"} {
			_, err := attempt.Create(name, "v")
			s.wantError(err, nil, "cannot name")
		}
		_, err := attempt.Create("part-0")
		s.wantError(err, nil, "0 partition values for 1")
		_, err = attempt.Create("part-0", strings.Repeat("/", 100))
		s.wantError(err, nil, "too long")
		want := files{"t/_SUCCESS": ""}
		for value, folder := range map[string]string{
			"": "__HIVE_DEFAULT_PARTITION__", "..": "..", "../../x": "..%2F..%2Fx", "%2F": "%252F",
			"a b+é}": "a b+é}", "10:30\n\x00": "10%3A30%0A%00", `"#'*=?[\]^{`: "%22%23%27%2A%3D%3F%5B%5C%5D%5E%7B",
		} {
			s.write(attempt, "part-0", value, value)
			want["t/a%2Fb="+folder+"/part-0"] = value
		}
		s.must(commit.Publish(s.Context(), s.finish(attempt)))
		s.want(want)
	})
}

func TestReopenedPartsKeepTheirOrder(t *testing.T) {
	s := newSite(t, &world{}, "mem:///order/root")
	s.put(files{"_rddbatch-out/run.claim": "{}"}) // a real run would take long to sweep so many
	attempt := s.open(sink.Stage{URL: s.root + "/out", Run: "run", Work: s.dir + "/work"}, 0)
	const parts = 10_002
	for range parts {
		s.write(attempt, "part-0.csv", "")
	}
	receipt := s.finish(attempt)[0]
	if !slices.IsSorted(receipt.Paths) || receipt.Paths[1] != "part-0_0001.csv" || len(slices.Compact(receipt.Paths)) != parts {
		t.Fatalf("the names are not distinct and in order: %q ... %q", receipt.Paths[:3], receipt.Paths[9999:])
	}
}

func TestCompression(t *testing.T) {
	onEachStore(t, func(s site) {
		commit := s.begin("out", sink.Compression("gzip"))
		attempt := s.open(commit.Stage(0), 0)
		s.write(attempt, "part-0.csv", "rows")
		raw, err := attempt.CreateRaw("part-0.parquet")
		s.must(err)
		_, err = io.WriteString(raw, "raw")
		s.must(err)
		s.must(commit.Publish(s.Context(), s.finish(attempt)))
		s.must(s.publish(s.begin("one.gz", sink.SingleFile()), "single"))
		s.must(s.begin("none.gz", sink.SingleFile()).Publish(s.Context(), nil))
		got := s.read()
		for _, name := range []string{"out/part-0.csv.gz", "one.gz", "none.gz"} {
			got[name] = gunzip(s, got[name])
		}
		want := files{"out/_SUCCESS": "", "out/part-0.csv.gz": "rows", "out/part-0.parquet": "raw", "one.gz": "single", "none.gz": ""}
		if !maps.Equal(got, want) {
			s.Fatalf("got %q, want %q", got, want)
		}
	})
}
