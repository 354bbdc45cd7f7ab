package jobfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/splitread"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A listing is what the driver has learned of one input. It is plain data.
type listing struct {
	Format  string
	Files   []listedFile
	Columns column.Schema // of the surveyed files themselves, or else from a glance

	// Presumed, if set, are the keys of Columns, which tasks must check to be all.
	Presumed []string

	// Cuts, if set, holds the places in each file at which a split's rows start.
	Cuts map[string][]int64

	// Feed is set for a feed, each of whose parts is among Files.
	Feed *feedListing

	glancer glancer
}

type listedFile struct {
	inputsplit.File
	Folders  []folder
	Surveyed bool // whether all its columns are known
}

// A folder is a name=value folder above a file. An empty value is null.
type folder struct{ Name, Value string }

// atOnce is how many paths or files the driver looks at in parallel.
const atOnce = 16

// A lister is the driver's access to the inputs.
type lister struct {
	ctx     context.Context
	session *rdd.Session
	stdin   io.Reader
	spooled *os.File // a copy of stdin, once it is needed

	// held is what keeps the listings of feeds true, until the job ends.
	held []io.Closer

	// hasty says that the plan will not be run, and need not know every column.
	hasty bool

	// presumes says that the plan will be run, and can check what it presumes.
	presumes bool

	// eager says that the plan will be run in this process.
	eager bool

	// missing names the first path that had to match a file, and did not. Planning
	// goes on without it, since a mistake in the job is the more urgent news.
	missing error
}

func (l *lister) list(j *job, in *input) *listing {
	if in.feed != nil {
		return l.listFeed(in)
	}
	found, absences := &findings{files: make([][]listedFile, len(in.paths))}, make([]error, len(in.paths))
	group, ctx := errgroup.WithContext(l.ctx)
	group.SetLimit(atOnce)
	var previewed sync.WaitGroup
	for i, path := range in.paths {
		if path.Text == standardStream {
			path.Text = l.spool(in)
			path.Fixed = path.Text
		}
		previewed.Add(1)
		notePreview := sync.OnceFunc(previewed.Done)
		group.Go(func() error {
			defer notePreview()
			err := l.listPath(ctx, path, func(files []listedFile) {
				found.set(i, files)
				notePreview()
			})
			if !errors.Is(err, inputsplit.ErrNoMatch) {
				return err
			} else if !path.optional {
				absences[i] = err
			}
			return nil
		})
	}
	// The glance shares the round trips that make sure that no folder is half published.
	previewed.Wait()
	var listed *listing
	fault := document.Catch(func() { listed = l.describe(in, found.take()) })

	document.Abandon(group.Wait())
	if err := cmp.Or(absences...); err != nil && l.missing == nil {
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(j.named)), func(name string) bool { return name == in.name })
		l.missing = fmt.Errorf("%w%s", err, suggest.Hint(in.name, others))
	}
	if found.areNew {
		return l.describe(in, found.take())
	}
	document.Abandon(fault)
	return listed
}

// findings are the files that the latest listing of each path has shown.
type findings struct {
	mu     sync.Mutex
	files  [][]listedFile
	areNew bool // since they were last taken
}

func (f *findings) set(path int, files []listedFile) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.files[path], f.areNew = files, true
}

// take returns each file once. Paths may overlap, as two globs or the days of a range can.
func (f *findings) take() (files []listedFile) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.areNew = false
	seen := map[string]bool{}
	for _, file := range slices.Concat(f.files...) {
		if !seen[file.URL] {
			files, seen[file.URL] = append(files, file), true
		}
	}
	return files
}

// describe finds the format and the columns of an input's files.
func (l *lister) describe(in *input, files []listedFile) *listing {
	kind := in.kindOf(files)
	listed := &listing{Format: kind.Name, Files: files}
	l.anticipate(kind, files)
	l.glance(in, listed)
	return listed
}

// anticipate asks for a small input, or the start of each split of a middling one, while the glance
// is under way. It does not if the job may well read only part: some columns of Parquet, or some of its folders.
func (l *lister) anticipate(kind *registry.Kind, files []listedFile) {
	mayBeSkipped := func(file listedFile) bool { return len(file.Folders) > 0 }
	if !l.eager || kind.Typed || slices.ContainsFunc(files, mayBeSkipped) {
		return
	}
	splits, cores := plan(l.session, files, false), l.session.Config().Cores
	if len(splits) > 8*cores { // then one round trip hardly counts
		return
	} else if len(splits) > 2*cores {
		for i := range splits {
			splits[i].Pieces = splits[i].Pieces[:1]
		}
	}
	splitread.Anticipate(l.ctx, l.session.Stores(), splits)
}

// listPath shows each listing of a path as it is made. The last is of no half-published folder.
func (l *lister) listPath(ctx context.Context, path inputPath, show func([]listedFile)) error {
	fixed := path.Fixed
	if fixed != path.Text {
		fixed = cmp.Or(fixed[:strings.LastIndexByte(fixed, '/')+1], ".")
	}
	_, base, baseErr := l.session.Stores().Resolve(ctx, fixed)
	files, err := sink.ListWithPreview(ctx, l.session.Stores(), []string{path.Text}, inputsplit.ListOptions{},
		func(files []inputsplit.File) { show(withFolders(files, base)) })
	if err == nil && len(files) == 0 {
		return fmt.Errorf("input %s has no files: %w", path.Text, inputsplit.ErrNoMatch)
	}
	return cmp.Or(err, baseErr)
}

// withFolders notes the name=value folders that lie between base and each file.
func withFolders(files []inputsplit.File, base string) []listedFile {
	listed := make([]listedFile, len(files))
	for i, file := range files {
		listed[i].File = file
		below := strings.Split(strings.TrimPrefix(file.Path, base), "/")
		for _, segment := range below[:len(below)-1] {
			if name, value, ok := hive.Parse(segment); ok {
				listed[i].Folders = append(listed[i].Folders, folder{name, value})
			}
		}
	}
	return listed
}

// descriptors is the folder in which a process finds its open files.
const descriptors = "/dev/fd/"

// spool copies standard input to a file with no name, which can be split and
// read again, and returns a path that leads to it.
func (l *lister) spool(in *input) string {
	if l.hasty {
		document.Abandon(errors.New("standard input is not worth waiting for"))
	} else if l.spooled != nil || l.session.Config().Workers > 0 {
		in.at.Fail("standard input can be read only once, and only without workers")
	}
	var err error
	l.spooled, err = os.CreateTemp(l.session.Config().TempDir, "rddbatch-stdin-")
	document.Abandon(err)
	document.Abandon(os.Remove(l.spooled.Name()))
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(l.spooled, l.stdin)
		copied <- err
	}()
	select {
	case err := <-copied:
		document.Abandon(err)
	case <-l.ctx.Done():
		document.Abandon(context.Cause(l.ctx))
	}
	return fmt.Sprint(descriptors, l.spooled.Fd())
}

func (l *lister) close() {
	if l.spooled != nil {
		l.spooled.Close()
	}
	for _, held := range l.held {
		held.Close()
	}
}

func (l *lister) store(ctx context.Context, file inputsplit.File) (source.Store, error) {
	store, _, err := l.session.Stores().Resolve(ctx, file.URL)
	return store, err
}

// kindOf returns the format that the job gives, or else the one that the names
// of all files agree on.
func (in *input) kindOf(files []listedFile) *registry.Kind {
	if in.kind != nil {
		return in.kind
	}
	of := func(name string) *registry.Kind { return cmp.Or(registry.BySuffix(name), registry.Text) }
	if len(files) == 0 {
		return of(in.paths[0].Text)
	}
	for _, file := range files {
		if first := files[0]; of(file.Path) != of(first.Path) {
			in.at.Fail(`%s looks like %s, but %s like %s; narrow the path, or give a "format"`, first.URL, of(first.Path).Name, file.URL, of(file.Path).Name)
		}
	}
	return of(files[0].Path)
}

// isSurelyText reports whether an input would be lines of text, if it had files.
func (in *input) isSurelyText() bool {
	if in.kind != nil {
		return in.kind == registry.Text
	}
	name := path.Base(in.paths[0].Text)
	return cmp.Or(registry.BySuffix(name), registry.Text) == registry.Text && (strings.Contains(name, ".log") || strings.Contains(name, ".txt"))
}
