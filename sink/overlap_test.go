package sink_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

var partitioned = []sink.Option{sink.ReplacePartitions, sink.PartitionBy("dt")}

func TestOneOfEightRunsHoldsTheOutput(t *testing.T) {
	onEachStore(t, func(s site) {
		for range 10 {
			commits, errs := make([]*sink.Commit, 8), make([]error, 8)
			var group sync.WaitGroup
			for i := range commits {
				group.Go(func() { commits[i], errs[i] = s.tryBegin("out", sink.Replace) })
			}
			group.Wait()
			winner := slices.Index(errs, nil)
			if winner < 0 {
				s.Fatalf("no run won: %v", errs)
			}
			for _, err := range slices.Delete(errs, winner, winner+1) {
				s.wantError(err, sink.ErrHeld, fmt.Sprintf("run %s, process %d", commits[winner].Stage(0).Run, os.Getpid()))
			}
			s.must(s.publish(commits[winner], "won"))
			s.want(files{"out/_SUCCESS": "", "out/part-0": "won"})
		}
	})
}

func TestRunsOnDifferentPartitionsAllFinish(t *testing.T) {
	onEachStore(t, func(s site) {
		want := files{"t/_SUCCESS": ""}
		var runs []func() error
		for i := range 8 {
			day := fmt.Sprint(i)
			want["t/dt="+day+"/part-0"] = day
			var commit *sink.Commit
			var receipts []sink.Receipt
			if i%2 == 0 {
				commit = s.begin("t", partitioned...)
				receipts = s.task(commit, day, day)
			} else {
				commit = s.begin("t/dt="+day, sink.Replace, sink.NoMarker())
				receipts = s.task(commit, day)
			}
			runs = append(runs, func() error { return commit.Publish(s.Context(), receipts) })
		}
		errs := make([]error, len(runs))
		var group sync.WaitGroup
		for i, run := range runs {
			group.Go(func() { errs[i] = run() })
		}
		group.Wait()
		s.must(errors.Join(errs...))
		s.want(want)
	})
}

func TestOnlyOneOfTwoRunsOnAPartitionPublishes(t *testing.T) {
	onEachStore(t, func(s site) {
		slow, failing, fast := s.begin("t", partitioned...), s.begin("t", partitioned...), s.begin("t", partitioned...)
		stale, fresh := s.task(slow, "stale", "1"), s.task(fast, "fresh", "1")
		s.task(failing, "failed", "1")
		failing.Abort() // and must leave the others' uploads to that name alone
		s.must(fast.Publish(s.Context(), fresh))
		s.wantError(slow.Publish(s.Context(), stale), sink.ErrHeld, "dt=1")
		s.want(files{"t/_SUCCESS": "", "t/dt=1/part-0": "fresh"})
	})
}

func TestTheSameAppendTwiceAtOnce(t *testing.T) {
	onEachStore(t, func(s site) {
		a, b := s.begin("t", sink.Append, sink.PartitionBy("dt")), s.begin("t", sink.Append, sink.PartitionBy("dt"))
		s.must(errors.Join(a.Identify(s.Context(), []byte("job")), b.Identify(s.Context(), []byte("job"))))
		s.must(s.publish(a, "rows", "1"))
		s.wantError(s.publish(b, "rows", "2"), sink.ErrHeld, "_appended")
	})
}

func TestATableAndItsPartitionsExcludeEachOther(t *testing.T) {
	onEachStore(t, func(s site) {
		whole := s.begin("t", sink.Replace, sink.PartitionBy("dt"))
		_, err := s.tryBegin("t/dt=1/hour=2", sink.Replace)
		s.wantError(err, sink.ErrHeld, "")
		_, err = s.tryBegin("t", partitioned...)
		s.wantError(err, sink.ErrHeld, "")
		whole.Abort()

		day := s.begin("t/dt=1", sink.Replace)
		_, err = s.tryBegin("t", sink.Replace, sink.PartitionBy("dt"), sink.Force())
		s.wantError(err, sink.ErrHeld, "dt=1")
		s.wantError(s.publish(s.begin("t", partitioned...), "table", "1"), sink.ErrHeld, "dt=1")
		s.must(s.publish(day, "day"))
		s.want(files{"t/dt=1/_SUCCESS": "", "t/dt=1/part-0": "day"})
	})
}

// A reader lists without pause while a writer appends five files at a time.
func TestReadersSeeOnlyWholeResults(t *testing.T) {
	onEachStore(t, func(s site) {
		var stop atomic.Bool
		var reader sync.WaitGroup
		defer reader.Wait()
		defer stop.Store(true)
		reader.Go(func() {
			for !stop.Load() {
				seen, err := sink.ListFolder(context.Background(), s.store, s.dir+"/out")
				parts := len(slices.DeleteFunc(seen, func(f source.File) bool { return !strings.Contains(f.Path, "/part-") }))
				if err != nil && !errors.Is(err, fs.ErrNotExist) || parts%5 != 0 {
					s.Errorf("the reader saw %d parts, and the error %v", parts, err)
					return
				}
			}
		})
		for range 40 {
			commit := s.begin("out", sink.Append)
			attempt := s.open(commit.Stage(0), 0)
			for range 5 {
				s.write(attempt, "part-0", "row")
			}
			s.must(commit.Publish(s.Context(), s.finish(attempt)))
		}
	})
}

// list lists a folder as a job would, and calls meanwhile after each look at it.
func (s site) list(name string, meanwhile func(children []source.File)) {
	check := func(_ context.Context, _ source.Store, _ string, children []source.File) error {
		meanwhile(children)
		return nil
	}
	_, err := sink.List(s.Context(), s.world, []string{s.store.URL(s.dir + "/" + name)}, inputsplit.ListOptions{Check: check})
	s.must(err)
}

func TestAListingThatAWholePublishOverlappedIsRepeated(t *testing.T) {
	onEachStore(t, func(s site) {
		s.put(files{"out/part-old": ""})
		var listings [][]source.File
		s.list("out", func(children []source.File) {
			if listings = append(listings, children); len(listings) == 1 {
				s.must(s.publish(s.begin("out", sink.Append), "new"))
			}
		})
		if len(listings) != 2 || len(listings[1]) != 3 {
			s.Fatalf("got the listings %v", listings)
		}
	})
}

func TestListingAFolderThatAnotherProgramFills(t *testing.T) {
	onEachStore(t, func(s site) {
		lists := 0
		s.put(files{"in/part-first": ""})
		s.list("in", func([]source.File) {
			lists++
			s.put(files{fmt.Sprint("in/part-", lists): ""})
		})
	})
}

func TestAFailedRunRemovesOnlyTheUnusedFoldersThatItMade(t *testing.T) {
	s := newSite(t, &world{}, t.TempDir())
	exists := func(name string) bool {
		_, err := os.Stat(s.dir + "/" + name)
		return err == nil
	}
	s.must(os.Mkdir(s.dir+"/old", 0o755))
	commit, err := sink.Begin(s.Context(), s.world, s.output("old/new/deep/a"), s.output("old/new/b"))
	s.must(err)
	s.task(commit, "lost")
	if commit.Abort(); !exists("old") || exists("old/new") {
		t.Errorf("old: %v, old/new: %v", exists("old"), exists("old/new"))
	}

	failing, sibling := s.begin("shared/a"), s.begin("shared/b")
	failing.Abort()
	s.must(s.publish(sibling, "kept"))

	failing, table := s.begin("table/dt=1"), s.begin("table", partitioned...)
	if failing.Abort(); !exists("table") {
		t.Error("the table was removed under its run")
	}
	s.must(s.publish(table, "kept", "2"))
}
