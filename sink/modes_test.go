package sink_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

func TestModeNames(t *testing.T) {
	for mode := sink.Fail; mode <= sink.SkipIfDone; mode++ {
		if got, err := sink.ParseMode(mode.String()); got != mode || err != nil {
			t.Errorf("%s came back as %s, %v", mode, got, err)
		}
	}
	if _, err := sink.ParseMode("overwrite"); err == nil || !strings.Contains(err.Error(), "replace_partitions") {
		t.Errorf("got %v, want the list of modes", err)
	}
}

func TestOptionsThatDoNotGoTogether(t *testing.T) {
	for want, options := range map[string][]sink.Option{
		"needs columns":      {sink.ReplacePartitions},
		"nor appended":       {sink.Append, sink.SingleFile()},
		"empty or repeated":  {sink.PartitionBy("a", "a")},
		"needs the _SUCCESS": {sink.SkipIfDone, sink.NoMarker()},
		"unknown mode":       {sink.Mode(9)},
		"rar":                {sink.Compression("rar")},
		"the name says gzip": {sink.SingleFile(), sink.Compression("zstd")},
	} {
		if _, err := sink.NewOutput("out.gz", options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNothingIsTouchedBeforePublishing(t *testing.T) {
	onEachStore(t, func(s site) {
		commit := s.begin("out")
		s.task(commit, "new")
		if _, err := s.store.Stat(s.Context(), s.dir+"/out"); err == nil {
			s.Fatal("the output appeared before it was published")
		}
		commit.Abort()
		s.want(files{})

		old := files{"out/_SUCCESS": "", "out/part-0": "old"}
		s.put(old)
		commit = s.begin("out", sink.Replace)
		receipts := s.task(commit, "new")
		ctx, cancel := context.WithCancel(s.Context())
		cancel()
		s.wantError(commit.Publish(ctx, receipts), context.Canceled, "")
		s.want(old)
	})
}

func TestOutputsThatExist(t *testing.T) {
	onEachStore(t, func(s site) {
		old := files{"out/_SUCCESS": "", "out/part-0": "old", "file": "old"}
		s.put(old)
		_, err := s.tryBegin("out")
		s.wantError(err, sink.ErrExists, "choose a mode")
		_, err = s.tryBegin("out", sink.SkipIfDone)
		s.wantError(err, sink.ErrDone, "is complete")
		_, err = s.tryBegin("file", sink.SkipIfDone, sink.SingleFile())
		s.wantError(err, sink.ErrDone, "is complete")
		_, err = s.tryBegin("out", sink.Replace, sink.SingleFile(), sink.Force())
		s.wantError(err, sink.ErrExists, "it is a folder")
		_, err = s.tryBegin("file", sink.Replace, sink.Force())
		s.wantError(err, sink.ErrExists, "it is a file")
		s.want(old)
	})
}

func TestReplaceRefusesOtherFiles(t *testing.T) {
	for _, foreign := range []string{"thesis.doc", ".git/HEAD", "q=1/part-0", "p=1/notes.txt", "p=1/p=2/part-0"} {
		onEachStore(t, func(s site) {
			s.put(files{"out/_logs/x": "", "out/.part-0.crc": "", "out/p=1/part-9": ""})
			commit := s.begin("out", sink.Replace, sink.PartitionBy("p"))
			s.put(files{"out/" + foreign: "precious"})
			before := s.read()
			s.wantError(s.publish(commit, "new", "2"), sink.ErrExists, "--force")
			_, err := s.tryBegin("out", sink.Replace, sink.PartitionBy("p"))
			s.wantError(err, sink.ErrExists, "--force")
			for name := range before {
				if strings.HasPrefix(name, "_rddbatch") {
					delete(before, name)
				}
			}
			s.want(before)
			s.must(s.publish(s.begin("out", sink.Replace, sink.PartitionBy("p"), sink.Force()), "new", "2"))
			s.want(files{"out/_SUCCESS": "", "out/p=2/part-0": "new"})
		})
	}
}

func TestReplacePartitionsGuardsOnlyThoseItReplaces(t *testing.T) {
	onEachStore(t, func(s site) {
		s.put(files{"t/README": "", "t/a=1/b=1/notes.txt": "", "t/a=1/b=2/part-7": ""})
		options := []sink.Option{sink.ReplacePartitions, sink.PartitionBy("a", "b")}
		s.wantError(s.publish(s.begin("t", options...), "new", "1", "1"), sink.ErrExists, "notes.txt")
		s.must(s.publish(s.begin("t", options...), "new", "1", "2"))
		s.want(files{"t/README": "", "t/_SUCCESS": "", "t/a=1/b=1/notes.txt": "", "t/a=1/b=2/part-0": "new"})
	})
}

func TestAppendAppliesEachJobOnce(t *testing.T) {
	onEachStore(t, func(s site) {
		for i, job := range []string{"monday", "tuesday", "monday"} {
			commit := s.begin("out", sink.Append)
			if err := commit.Identify(s.Context(), []byte(job)); i == 2 {
				s.wantError(err, sink.ErrDone, "already has")
				commit.Abort()
			} else {
				s.must(err)
				s.must(s.publish(commit, job))
			}
		}
		var rows []string
		for name, content := range s.read() {
			if strings.HasPrefix(name, "out/part-") {
				rows = append(rows, content)
			}
		}
		if slices.Sort(rows); !slices.Equal(rows, []string{"monday", "tuesday"}) {
			s.Fatalf("got %q", rows)
		}
	})
}

func TestSupersedeKeepsFilesThatArrive(t *testing.T) {
	onEachStore(t, func(s site) {
		s.put(files{"in/a.log": "a", "in/b.log": "b"})
		compact := func(meanwhile files) error {
			commit := s.begin("in", sink.Append)
			small, err := s.store.List(s.Context(), s.dir+"/in")
			s.must(err)
			s.must(commit.Supersede(0, small))
			s.put(meanwhile)
			return s.publish(commit, "merged")
		}
		s.wantError(compact(files{"in/a.log": "a, grown"}), source.ErrChanged, "a.log")
		s.want(files{"in/a.log": "a, grown", "in/b.log": "b"})
		s.must(compact(files{"in/c.log": "c"}))
		after := s.read()
		delete(after, "in/c.log")
		for name, content := range after {
			if len(s.read()) != 2 || !strings.HasPrefix(name, "in/part-") || content != "merged" {
				s.Fatalf("got %q", s.read())
			}
		}
	})
}

func TestOutputsOnTwoStoresCommitTogether(t *testing.T) {
	w := &world{}
	disk, bucket := newSite(t, w, t.TempDir()), newSite(t, w, "mem:///"+rand.Text()+"/root")
	bucket.put(files{"done/_SUCCESS": ""})
	run := func(meanwhile func()) error {
		commit, err := sink.Begin(t.Context(), w, bucket.output("a"), bucket.output("done", sink.SkipIfDone), disk.output("b"))
		disk.must(err)
		if commit.Skips(0) || !commit.Skips(1) {
			t.Fatal("only the complete output should be skipped")
		}
		attempt := disk.open(commit.Stage(2), 0)
		disk.write(attempt, "part-0", "b")
		receipts := append(bucket.task(commit, "a"), disk.finish(attempt)...)
		meanwhile()
		return commit.Publish(t.Context(), receipts)
	}
	bucket.wantError(run(func() { bucket.put(files{"a/other": ""}) }), sink.ErrExists, "")
	disk.want(files{})
	bucket.must(bucket.store.RemoveAll(t.Context(), bucket.dir+"/a"))
	disk.must(run(func() {}))
	disk.want(files{"b/_SUCCESS": "", "b/part-0": "b"})
	bucket.want(files{"a/_SUCCESS": "", "a/part-0": "a", "done/_SUCCESS": ""})
}

func TestOutputsMayNotOverlap(t *testing.T) {
	onEachStore(t, func(s site) {
		for _, other := range []string{"out", "out/sub"} {
			_, err := sink.Begin(s.Context(), s.world, s.output("out"), s.output(other))
			s.wantError(err, nil, "overlap")
		}
		commit, err := sink.Begin(s.Context(), s.world, s.output("out"), s.output("out2"))
		s.must(err)
		commit.Abort()
		s.want(files{})
	})
}

func TestOutputBehindALink(t *testing.T) {
	s := newSite(t, &world{}, t.TempDir())
	s.put(files{"disk/out/part-9": "old"})
	s.must(os.Symlink("disk/out", filepath.Join(s.dir, "link")))
	commit := s.begin("link", sink.Replace)
	_, err := s.tryBegin("disk/out", sink.Replace)
	s.wantError(err, sink.ErrHeld, "")
	s.must(s.publish(commit, "new"))
	s.want(files{"disk/out/_SUCCESS": "", "disk/out/part-0": "new", "link/_SUCCESS": "", "link/part-0": "new"})
}

func TestAPrivateOutputStaysPrivate(t *testing.T) {
	s := newSite(t, &world{}, t.TempDir())
	s.put(files{"out/part-0": "old", "log/part-0": "old", "one": "old"})
	modeOf := func(name string) os.FileMode {
		info, err := os.Stat(name)
		s.must(err)
		return info.Mode().Perm()
	}
	for name, option := range map[string]sink.Option{"out": sink.Replace, "log": sink.Append, "one": sink.SingleFile()} {
		private := modeOf(s.dir+"/"+name) & 0o740
		s.must(os.Chmod(s.dir+"/"+name, private))
		commit := s.begin(name, sink.Replace, option)
		if staged := modeOf(commit.Stage(0).Work); staged&0o007 != 0 {
			t.Errorf("%s is staged in a folder of mode %s", name, staged)
		}
		s.must(s.publish(commit, "new"))
		if got := modeOf(s.dir + "/" + name); got != private {
			t.Errorf("%s has the mode %s, want %s", name, got, private)
		}
	}
}

// BenchmarkEmptyReplace times all that locking and publishing add to a local job.
func BenchmarkEmptyReplace(b *testing.B) {
	b.Setenv("GOTMPDIR", os.TempDir()) // a real disk
	output, _ := sink.NewOutput(b.TempDir()+"/out", sink.Replace)
	for b.Loop() {
		commit, err := sink.Begin(b.Context(), &world{}, output)
		if err == nil {
			err = commit.Publish(b.Context(), nil)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
