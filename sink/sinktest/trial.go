package sinktest

import (
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// A trial is one scenario played once, in a folder of its own.
type trial struct {
	scenario
	t     *testing.T
	place Place
	root  string
	store source.Store
	dir   string
	story []string // the faults so far
}

var (
	runName = regexp.MustCompile(`part-\d{8}T\d{6}Z-[a-z2-7]{10}`)
	jobName = regexp.MustCompile(`v1-[0-9a-f]{64}`)
)

func (tr *trial) must(err error) {
	tr.t.Helper()
	if err != nil {
		tr.failf("%v", err)
	}
}

func (tr *trial) failf(format string, args ...any) {
	tr.t.Helper()
	tr.t.Fatalf("after %q: "+format, append([]any{tr.story}, args...)...)
}

func (tr *trial) setUp() {
	ctx := tr.t.Context()
	var err error
	tr.store, tr.dir, err = tr.place.Resolver.Resolve(ctx, tr.root)
	tr.must(err)
	tr.must(storeio.Each(ctx, slices.Collect(maps.Keys(tr.before)), func(_ int, name string) error {
		w, err := tr.store.Create(ctx, path.Join(tr.dir, name))
		if err != nil {
			return err
		}
		_, err = io.WriteString(w, tr.before[name])
		return errors.Join(err, w.Close())
	}))
}

// inject calls act with stores that go wrong, and reports whether they did.
func (tr *trial) inject(kind fault, at int, act func(source.Resolver) error) (hit bool, err error) {
	in := &injector{Resolver: tr.place.Resolver, fault: kind, at: at}
	if err = act(in); in.reached() == "" {
		tr.must(err)
		return false, nil
	}
	tr.story = append(tr.story, string(kind)+" at "+in.reached())
	return true, err
}

func (tr *trial) run(resolver source.Resolver) error {
	return run(tr.t.Context(), resolver, tr.root, tr.writes)
}

// rotate makes recovery start from another output.
func (tr *trial) rotate() { tr.writes = slices.Concat(tr.writes[1:], tr.writes[:1]) }

func (tr *trial) recover(resolver source.Resolver) error {
	tr.rotate()
	for _, w := range tr.writes {
		if _, err := sink.Recover(tr.t.Context(), resolver, tr.root+"/"+w.output); err != nil {
			return err
		}
	}
	return nil
}

// snapshot reads all below the root, but not the contents of control files.
func (tr *trial) snapshot() files {
	ctx := tr.t.Context()
	listed, err := storeio.Walk(ctx, tr.store, []source.File{{Path: tr.dir, IsDir: true}})
	tr.must(err)
	contents, err := storeio.Map(ctx, listed, func(file source.File) ([]byte, error) {
		if file.Size == 0 || strings.Contains(file.Path, "/_rddbatch") {
			return nil, nil
		}
		return storeio.Read(ctx, tr.store, file)
	})
	tr.must(err)
	all := files{}
	for i, file := range listed {
		name := jobName.ReplaceAllString(runName.ReplaceAllString(file.Path[len(tr.dir)+1:], "part-RUN"), "v1-JOB")
		all[name] += string(contents[i]) // so that a part appended twice shows
	}
	return all
}

// checkReaders checks what each kind of reader can see, and reports whether a
// journal is there.
func (tr *trial) checkReaders() (publishing bool) {
	tr.t.Helper()
	now := tr.snapshot()
	_, renames := tr.store.(source.Renamer)
	for _, w := range tr.writes {
		seen := now.within(w.output)
		_, marked := seen[w.output+"/_SUCCESS"]
		_, single := seen[w.output]
		whole := maps.Equal(seen, tr.before.within(w.output)) || maps.Equal(seen, tr.after.within(w.output))
		switch {
		case whole:
		case marked || single:
			tr.failf("a mix passes for complete: %q", seen)
		case renames && tr.swaps && len(seen) > 0:
			tr.failf("a reader that ignores the marker sees a mix: %q", seen)
		case tr.listPublished(w.output) == nil:
			tr.failf("our own readers would read a mix: %q", seen)
		}
	}
	for name := range now {
		if strings.HasPrefix(name, "t/") && strings.Contains(name, "/_rddbatch") && strings.HasSuffix(name, ".csv") {
			tr.failf("a reader that globs the table meets %s", name)
		}
	}
	return now.hasJournal()
}

func (tr *trial) listPublished(output string) error {
	_, err := sink.ListFolder(tr.t.Context(), tr.store, path.Join(tr.dir, output))
	return err
}

// checkClean checks that the root holds one of the given states, and no more.
func (tr *trial) checkClean(allowed ...files) {
	tr.t.Helper()
	now := tr.snapshot()
	if !slices.ContainsFunc(allowed, func(want files) bool { return maps.Equal(now, want) }) {
		tr.failf("got %q, want one of %q", now, allowed)
	}
	for _, dir := range []string{tr.dir, tr.dir + "/t", tr.dir + "/out"} {
		children, err := storeio.List(tr.t.Context(), tr.store, dir)
		tr.must(err)
		for _, child := range children {
			if strings.HasPrefix(path.Base(child.Path), "_rddbatch") {
				tr.failf("%s is left behind", child.Path)
			}
		}
	}
	if tr.place.OpenUploads != nil {
		if open := tr.place.OpenUploads(tr.t, tr.root); len(open) > 0 {
			tr.failf("uploads are left open: %q", open)
		}
	}
}

// checkRerun runs the job again, as cron would.
func (tr *trial) checkRerun() {
	tr.t.Helper()
	if err := tr.run(tr.place.Resolver); !errors.Is(err, sink.ErrDone) && !errors.Is(err, sink.ErrExists) {
		tr.must(err)
	}
	tr.checkClean(tr.after)
}
