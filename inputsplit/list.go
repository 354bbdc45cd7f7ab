// Package inputsplit turns paths into the units of work of a job.
//
// [List] expands folders and globs into files. [Plan] cuts large files and packs
// small ones into splits, each with the hosts that hold its bytes. Files and
// splits are plain data, so they can be sent to other processes.
package inputsplit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// A File is one input file.
type File struct {
	// URL names the file to users and to a [source.Resolver].
	URL string

	source.File
}

// ErrNoMatch matches the error for a path or pattern that names no input. That
// error also matches [fs.ErrNotExist].
var ErrNoMatch error = noMatch{}

type noMatch struct{}

func (noMatch) Error() string { return "no such file or folder" }
func (noMatch) Unwrap() error { return fs.ErrNotExist }

// Subfolders says what to do with a folder inside an input folder.
type Subfolders int

// The ways to treat subfolders.
const (
	Descend Subfolders = iota // read its files too
	Refuse                    // fail, as Hadoop does by default
	Ignore                    // leave it out
)

// ListOptions adjust [List]. The zero value is ready to use.
type ListOptions struct {
	Subfolders Subfolders

	// Check, if set, sees each folder that is read, with its hidden children
	// too, and may fail the listing. It is called from several goroutines.
	Check func(ctx context.Context, store source.Store, dir string, children []source.File) error
}

// parallelCalls is how many calls to stores a listing has under way.
const parallelCalls = 64

// List returns the files that patterns name, by pattern and then by name. A file
// that two patterns name comes twice.
//
// A pattern is the URL or local path of a file or a folder, and may use Hadoop's
// globs: *, ?, [a-z], [^a], {a,b}, and \ to escape. A glob that matches nothing
// is tried as a plain name. Names that start with _ or . are left out. Each
// pattern must match something, if only an empty folder.
func List(ctx context.Context, r source.Resolver, patterns []string, opts ListOptions) ([]File, error) {
	calls := make(chan struct{}, parallelCalls)
	return gather(ctx, patterns, func(ctx context.Context, pattern string) ([]File, error) {
		store, glob, err := r.Resolve(ctx, pattern)
		if err != nil {
			return nil, err
		}
		files, err := (&lister{store: store, opts: opts, calls: calls}).list(ctx, baseOf(r, pattern), glob)
		listed := meter.Input{Path: pattern, Files: len(files)}
		for _, file := range files {
			listed.Bytes += file.Size
		}
		meter.JobOf(ctx).SetInput(listed)
		return files, err
	})
}

// baseOf returns the leading folders that r adds to pattern, such as the working
// directory. The user did not type them, so they are no glob.
func baseOf(r source.Resolver, pattern string) string {
	if r, ok := r.(interface{ Base(url string) string }); ok {
		return r.Base(pattern)
	}
	return "/"
}

// gather calls expand on several items at once, and joins the results in order.
func gather[In, Out any](ctx context.Context, items []In, expand func(context.Context, In) ([]Out, error)) ([]Out, error) {
	results := make([][]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() (err error) {
			if err = context.Cause(ctx); err == nil {
				results[i], err = expand(ctx, item)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// A lister lists one pattern.
type lister struct {
	store source.Store
	opts  ListOptions
	calls chan struct{} // holds a token for each call under way

	// likely is a path that is being listed before it is known to be a folder,
	// which saves a round trip to an object store.
	likely         string
	likelyChildren func() ([]source.File, error)
}

func (l *lister) list(ctx context.Context, base, glob string) ([]File, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if _, holdsObjects := l.store.(source.Uploader); holdsObjects && path.Ext(glob) == "" && !strings.ContainsAny(glob, globCharacters) {
		children := sync.OnceValues(func() ([]source.File, error) { return l.ask(ctx, glob) })
		l.likely, l.likelyChildren = glob, children
		go func() { _, _ = children() }()
	}
	matches, err := l.match(ctx, base, strings.TrimPrefix(glob, base))
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("input %s: %w", l.store.URL(glob), l.whyNoMatch(ctx))
	}
	if matches = slices.DeleteFunc(matches, isHidden); len(matches) == 0 {
		return nil, fmt.Errorf("input %s: %w (names that start with _ or . are hidden)", l.store.URL(glob), ErrNoMatch)
	}
	return l.flatten(ctx, matches)
}

// whyNoMatch tells a missing bucket from a missing input, which a job may be
// allowed to do without.
func (l *lister) whyNoMatch(ctx context.Context) error {
	_, err := l.store.Stat(ctx, "/")
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		return failed.Err
	}
	return ErrNoMatch
}

func isHidden(file source.File) bool {
	name := path.Base(file.Path)
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// flatten replaces each folder among entries with its files.
func (l *lister) flatten(ctx context.Context, entries []source.File) ([]File, error) {
	folders := slices.DeleteFunc(slices.Clone(entries), func(f source.File) bool { return !f.IsDir })
	contents, err := gather(ctx, folders, func(ctx context.Context, folder source.File) ([][]File, error) {
		files, err := l.filesIn(ctx, folder.Path)
		return [][]File{files}, err
	})
	if err != nil {
		return nil, err
	}
	files := make([]File, 0, len(entries))
	for _, entry := range entries {
		if entry.IsDir {
			files, contents = append(files, contents[0]...), contents[1:]
		} else {
			files = append(files, File{URL: l.store.URL(entry.Path), File: entry})
		}
	}
	return files, nil
}

func (l *lister) filesIn(ctx context.Context, dir string) ([]File, error) {
	children, err := l.children(ctx, dir)
	if err == nil {
		err = l.check(ctx, dir, children)
	}
	if err != nil {
		return nil, err
	}
	var wanted []source.File
	for _, child := range children {
		switch {
		case isHidden(child), child.IsDir && l.opts.Subfolders == Ignore:
		case child.IsDir && l.opts.Subfolders == Refuse:
			return nil, retry.Permanent(&fs.PathError{Op: "input", Path: l.store.URL(child.Path), Err: ErrSubfolder})
		default:
			wanted = append(wanted, child)
		}
	}
	return l.flatten(ctx, wanted)
}

// ErrSubfolder matches the error for a subfolder under [Refuse].
var ErrSubfolder = errors.New("not a file, but a folder inside an input folder")

func (l *lister) check(ctx context.Context, dir string, children []source.File) error {
	if l.opts.Check == nil {
		return nil
	}
	return l.opts.Check(ctx, l.store, dir, children)
}

func (l *lister) children(ctx context.Context, dir string) ([]source.File, error) {
	if l.likelyChildren != nil && dir == l.likely {
		// A folder that was missing just before it was found has been made since.
		if children, err := l.likelyChildren(); !errors.Is(err, fs.ErrNotExist) {
			return children, err
		}
	}
	return l.ask(ctx, dir)
}

func (l *lister) ask(ctx context.Context, dir string) ([]source.File, error) {
	l.calls <- struct{}{}
	defer func() { <-l.calls }()
	return l.store.List(ctx, dir)
}

// lookUp returns the file or folder at name, or nothing.
func (l *lister) lookUp(ctx context.Context, name string) ([]source.File, error) {
	l.calls <- struct{}{}
	defer func() { <-l.calls }()
	file, err := l.store.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []source.File{file}, err
}
