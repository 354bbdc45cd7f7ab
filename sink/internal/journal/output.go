package journal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// An Output is a place that runs publish to.
type Output struct {
	Store source.Locker
	Path  string

	resolver source.Resolver // finds the other outputs of a commit
}

// Resolve finds the output that url names.
func Resolve(ctx context.Context, resolver source.Resolver, url string) (Output, error) {
	store, name, err := resolver.Resolve(ctx, url)
	if err != nil {
		return Output{}, err
	}
	if name, err = RealPath(store, name); err != nil {
		return Output{}, err
	}
	if name == "/" {
		return Output{}, retry.Permanent(fmt.Errorf("%s: the root cannot be an output; name a folder inside it, such as %s", url, store.URL("/result")))
	}
	switch store := store.(type) {
	case source.Renamer:
		return Output{store, name, resolver}, nil
	case source.Uploader:
		return Output{store, name, resolver}, nil
	}
	return Output{}, retry.Permanent(fmt.Errorf("%s: this store cannot hold outputs", url))
}

// RealPath returns the name under which the output at name is locked.
func RealPath(store source.Store, name string) (string, error) {
	if linker, ok := store.(source.Linker); ok {
		return linker.RealPath(name)
	}
	return name, nil
}

// URL spells the output as a user would.
func (o Output) URL() string { return o.Store.URL(o.Path) }

// At returns the output at another path of the same store.
func (o Output) At(name string) Output { return Output{o.Store, name, o.resolver} }

func (o Output) control() lease.Folder { return lease.Beside(o.Store, o.Path) }

// workFolders returns the places where a run may keep its staged and old data.
// For a partition of a table the second is beside the table, out of the sight
// of readers that glob it.
func (o Output) workFolders(run string) []string {
	folders := []string{o.control().File(run, workKind)}
	if _, canRename := o.Store.(source.Renamer); canRename {
		if tables := hive.Ancestors(o.Path); len(tables) > 0 {
			root := tables[len(tables)-1]
			digest := sha256.Sum256([]byte(relative(root, o.Path)))
			folders = append(folders, path.Join(path.Dir(root), fmt.Sprintf("_rddbatch.%s.%x", run, digest[:6])))
		}
	}
	return folders
}

// nursery returns where a run's work folder may lie for an instant, still empty.
func (o Output) nursery(run string) string { return path.Join(o.Path, "_rddbatch."+run) }

// IsPublishing reports whether run has begun to publish and has not been settled.
func IsPublishing(ctx context.Context, folder lease.Folder, run *lease.Run) (bool, error) {
	if run.Claim == nil || !run.Has(planKind) {
		return false, nil
	}
	// A run that ended just after it was listed looks dead, but has no journal.
	return storeio.Exists(ctx, folder.Store, folder.File(run.ID, planKind))
}

// explain returns err, unless run has lost its lease and its files with it.
func (o Output) explain(ctx context.Context, run string, err error) error {
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, grace) // the store may be what has failed
	defer cancel()
	if lost, _ := o.control().HasLost(ctx, run); lost {
		return o.lost()
	}
	return err
}

func (o Output) lost() error { return retry.Permanent(fmt.Errorf("%s: %w", o.URL(), lease.ErrLost)) }

func (o Output) readPlan(ctx context.Context, run string) (*plan, error) {
	name := o.control().File(run, planKind)
	p, err := storeio.Get[plan](ctx, o.Store, name)
	if p == nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, retry.Permanent(fmt.Errorf("%s: %w", o.Store.URL(name), err))
	}
	return p, nil
}

// decide proposes an outcome for run, and returns the one that was there first.
func (o Output) decide(ctx context.Context, run string, proposed bool) (committed bool, err error) {
	decided, err := storeio.Get[outcome](ctx, o.Store, o.control().File(run, outcomeKind))
	if decided == nil && err == nil {
		return o.propose(ctx, run, proposed)
	}
	return decided != nil && decided.Committed, err
}

// propose is decide, for when there is unlikely to be an outcome yet.
func (o Output) propose(ctx context.Context, run string, proposed bool) (committed bool, err error) {
	name := o.control().File(run, outcomeKind)
	if err := storeio.Create(ctx, o.Store, name, outcome{proposed}); !errors.Is(err, fs.ErrExist) {
		return proposed && err == nil, err
	}
	decided, err := storeio.Get[outcome](ctx, o.Store, name)
	return decided != nil && decided.Committed, err
}
