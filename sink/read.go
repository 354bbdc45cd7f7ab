package sink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sink/internal/journal"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// A folderCheck is shown each folder that a listing reads, with all its children.
type folderCheck = func(ctx context.Context, store source.Store, dir string, children []source.File) error

var (
	readerPatience = retry.Policy{First: 10 * time.Millisecond, Longest: time.Second, Patience: time.Minute}
	errUnsteady    = errors.New("the folder keeps changing while it is listed")
)

// List is [inputsplit.List] for inputs that other jobs publish. It never shows a
// half-published folder: it waits for a run that is publishing, and fails if one
// died doing so. So it may list a folder more than once.
func List(ctx context.Context, r source.Resolver, patterns []string, opts inputsplit.ListOptions) ([]inputsplit.File, error) {
	return ListWithPreview(ctx, r, patterns, opts, func([]inputsplit.File) {})
}

// ListWithPreview is [List] for a caller who can use the time that it takes to make
// sure of a listing. preview is shown each one before that, so it may be half published.
// It should return at once. Unless there is an error, the last that it is shown is the result.
func ListWithPreview(ctx context.Context, r source.Resolver, patterns []string, opts inputsplit.ListOptions, preview func([]inputsplit.File)) (files []inputsplit.File, err error) {
	err = listPublished(ctx, func(check folderCheck) (err error) {
		checked := opts
		checked.Check = func(ctx context.Context, store source.Store, dir string, children []source.File) error {
			if opts.Check != nil {
				if err := opts.Check(ctx, store, dir, children); err != nil {
					return err
				}
			}
			return check(ctx, store, dir, children)
		}
		files, err = inputsplit.List(ctx, r, patterns, checked)
		preview(files)
		return err
	})
	return files, err
}

// ListFolder is like [List], for all the children of one folder, hidden ones too.
func ListFolder(ctx context.Context, store source.Store, dir string) (children []source.File, err error) {
	err = listPublished(ctx, func(check folderCheck) (err error) {
		if children, err = store.List(ctx, dir); err != nil {
			return err
		}
		return check(ctx, store, dir, children)
	})
	return children, err
}

// listPublished calls list, which shows check every folder that it reads, until
// none of those was half published.
func listPublished(ctx context.Context, list func(check folderCheck) error) error {
	var listErr error
	var ours atomic.Bool // whether there is any sign of our runs
	tries := 0
	err := readerPatience.Do(ctx, func() error {
		v := &view{folders: map[folder][]source.File{}, ours: &ours}
		listErr = list(v.add)
		// If no run is publishing between two listings that agree, the first is
		// of a whole result.
		if err := v.checkPublishers(ctx); err != nil {
			return err
		}
		err := v.checkUnchanged(ctx)
		if tries++; errors.Is(err, errUnsteady) && tries >= 3 && !ours.Load() {
			return nil // some other program is adding files, as it may
		}
		return err
	})
	if err != nil {
		return err
	}
	return listErr
}

type folder struct {
	store source.Locker
	path  string
}

// A view is what one listing saw of the folders that could be outputs.
type view struct {
	mu      sync.Mutex
	folders map[folder][]source.File
	ours    *atomic.Bool
}

func (v *view) add(_ context.Context, store source.Store, dir string, children []source.File) error {
	locker, holdsOutputs := store.(source.Locker)
	if !holdsOutputs {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(children), func(child source.File) bool {
		_, isControl := lease.OutputOf(child)
		return !isControl && !isResult(child)
	})
	v.mu.Lock()
	defer v.mu.Unlock()
	v.folders[folder{locker, dir}] = kept
	return nil
}

func isResult(file source.File) bool {
	name := path.Base(file.Path)
	return name == journal.Marker || strings.HasPrefix(name, partPrefix) || file.IsDir && hive.IsFolder(name)
}

// checkPublishers looks beside each folder, each table that it is a partition
// of, and each output within it.
func (v *view) checkPublishers(ctx context.Context) error {
	outputs := map[folder]bool{}
	parents := map[folder]bool{} // one listing of each serves all its children
	for f, children := range v.folders {
		if parent := (folder{f.store, path.Dir(f.path)}); parent != f && v.folders[parent] != nil && hive.IsFolder(path.Base(f.path)) {
			parents[parent] = true
		} else if dir, err := journal.RealPath(f.store, f.path); err == nil { // else it is no output
			for _, output := range append(hive.Ancestors(dir), dir) {
				outputs[folder{f.store, output}] = output != "/"
			}
		}
		addOutputs(outputs, f.store, children)
	}
	tables := slices.Collect(maps.Keys(parents))
	listings, err := storeio.Map(ctx, tables, func(f folder) ([]source.File, error) { return storeio.List(ctx, f.store, f.path) })
	if err != nil {
		return retry.Permanent(err)
	}
	for i, table := range tables {
		addOutputs(outputs, table.store, listings[i])
	}
	maps.DeleteFunc(outputs, func(_ folder, possible bool) bool { return !possible })
	return storeio.Each(ctx, slices.Collect(maps.Keys(outputs)), func(_ int, output folder) error {
		return v.checkPublisher(ctx, output)
	})
}

func addOutputs(outputs map[folder]bool, store source.Locker, children []source.File) {
	for _, child := range children {
		if output, ok := lease.OutputOf(child); ok {
			outputs[folder{store, output}] = true
		}
	}
}

func (v *view) checkPublisher(ctx context.Context, output folder) error {
	control := lease.Beside(output.store, output.path)
	runs, err := control.Runs(ctx, "")
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil // a reader may have been granted the folder alone
	} else if err != nil {
		return retry.Permanent(err)
	}
	for _, run := range runs {
		v.ours.Store(true)
		if publishing, err := journal.IsPublishing(ctx, control, run); err != nil {
			return retry.Permanent(err)
		} else if publishing {
			url := output.store.URL(output.path)
			err := fmt.Errorf("input %s is half published by run %s; if that has died, run `rddbatch recover %s`", url, run.ID, url)
			if !run.Alive {
				return retry.Permanent(err)
			}
			return err
		}
	}
	return nil
}

func (v *view) checkUnchanged(ctx context.Context) error {
	return storeio.Each(ctx, slices.Collect(maps.Keys(v.folders)), func(_ int, f folder) error {
		notResult := func(file source.File) bool { return !isResult(file) }
		before := slices.DeleteFunc(v.folders[f], notResult)
		after, err := storeio.List(ctx, f.store, f.path)
		if err != nil {
			return retry.Permanent(err)
		}
		after = slices.DeleteFunc(after, notResult)
		if slices.EqualFunc(before, after, sameFile) {
			return nil
		}
		if slices.ContainsFunc(append(before, after...), func(file source.File) bool { return path.Base(file.Path) == journal.Marker }) {
			v.ours.Store(true)
		}
		return fmt.Errorf("input %s: %w", f.store.URL(f.path), errUnsteady)
	})
}

func sameFile(a, b source.File) bool {
	return a.Path == b.Path && a.Version == b.Version && (a.IsDir || a.ModTime.Equal(b.ModTime))
}
