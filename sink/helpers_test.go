package sink_test

import (
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

type files = map[string]string

// A site is an empty folder on one kind of store.
type site struct {
	*testing.T
	world *world
	root  string
	store source.Store
	dir   string
}

func onEachStore(t *testing.T, test func(s site)) {
	for name, root := range map[string]string{"local": t.TempDir(), "objects": "mem:///" + rand.Text() + "/root"} {
		t.Run(name, func(t *testing.T) { test(newSite(t, &world{}, root)) })
	}
}

func newSite(t *testing.T, w *world, root string) site {
	store, dir, _ := w.Resolve(t.Context(), root)
	return site{t, w, root, store, dir}
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) wantError(err, want error, text string) {
	s.Helper()
	if err == nil || want != nil && !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		s.Fatalf("got the error %v, want %v with %q", err, want, text)
	}
}

func (s site) put(all files) {
	s.Helper()
	for name, content := range all {
		w, err := s.store.Create(s.Context(), path.Join(s.dir, name))
		s.must(err)
		_, err = io.WriteString(w, content)
		s.must(errors.Join(err, w.Close()))
	}
}

func (s site) read() files {
	s.Helper()
	listed, err := storeio.Walk(s.Context(), s.store, []source.File{{Path: s.dir, IsDir: true}})
	s.must(err)
	all := files{}
	for _, file := range listed {
		data, err := storeio.Read(s.Context(), s.store, file)
		s.must(err)
		all[file.Path[len(s.dir)+1:]] = string(data)
	}
	return all
}

func (s site) want(want files) {
	s.Helper()
	if got := s.read(); !maps.Equal(got, want) {
		s.Fatalf("got %q, want %q", got, want)
	}
	if bucket, ok := s.store.(*objects); ok && len(bucket.openUploads()) > 0 {
		s.Fatalf("uploads are left open: %q", bucket.openUploads())
	}
}

func (s site) output(name string, options ...sink.Option) sink.Output {
	s.Helper()
	output, err := sink.NewOutput(s.root+"/"+name, options...)
	s.must(err)
	return output
}

func (s site) tryBegin(name string, options ...sink.Option) (*sink.Commit, error) {
	commit, err := sink.Begin(s.Context(), s.world, s.output(name, options...))
	if err == nil {
		s.Cleanup(commit.Abort)
	}
	return commit, err
}

func (s site) begin(name string, options ...sink.Option) *sink.Commit {
	s.Helper()
	commit, err := s.tryBegin(name, options...)
	s.must(err)
	return commit
}

func (s site) open(stage sink.Stage, task int) *sink.Attempt {
	s.Helper()
	attempt, err := stage.Open(s.Context(), s.world, task)
	s.must(err)
	return attempt
}

func (s site) write(attempt *sink.Attempt, name, content string, partition ...string) {
	s.Helper()
	file, err := attempt.Create(name, partition...)
	s.must(err)
	_, err = io.WriteString(file, content)
	s.must(errors.Join(err, file.Close()))
}

func (s site) finish(attempt *sink.Attempt) []sink.Receipt {
	s.Helper()
	receipt, err := attempt.Finish()
	s.must(err)
	return []sink.Receipt{receipt}
}

// task writes part-0 as task 0 of the first output.
func (s site) task(commit *sink.Commit, content string, partition ...string) []sink.Receipt {
	s.Helper()
	attempt := s.open(commit.Stage(0), 0)
	s.write(attempt, "part-0", content, partition...)
	return s.finish(attempt)
}

func (s site) publish(commit *sink.Commit, content string, partition ...string) error {
	s.Helper()
	return commit.Publish(s.Context(), s.task(commit, content, partition...))
}
