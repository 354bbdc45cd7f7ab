package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/dirsync"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// A renamer publishes by moving files and whole folders.
//
// It lays the result out in swap/new and moves what goes to swap/old. As every
// step has one end in swap, renaming that folder stops a run for good, however
// long it has slept and whatever it has already sent.
type renamer struct {
	hold  *Hold
	store source.Renamer
	run   string
	swap  string
}

func (r *renamer) fresh(name Name) string { return name.Under(path.Join(r.swap, "new")) }
func (r *renamer) saved(slot int) string  { return path.Join(r.swap, "old", strconv.Itoa(slot)) }
func (r *renamer) live(name Name) string  { return name.Under(r.hold.Path) }

func (r *renamer) prepare(ctx context.Context, change Change) (*plan, error) {
	r.swap = path.Join(r.hold.work, swapFolder)
	if err := r.layOut(r.hold.unsynced.Gather(ctx), change); err != nil {
		return nil, err
	}
	if err := r.hold.unsynced.Flush(); err != nil {
		return nil, err
	}
	p := &plan{}
	for _, old := range change.Old {
		p.Aside = append(p.Aside, relative(r.hold.Path, old.Path))
	}
	exists, err := storeio.Exists(ctx, r.store, r.hold.Path)
	if err != nil {
		return nil, err
	}
	if !exists || slices.Contains(p.Aside, Itself) {
		if p.Last = Itself; exists {
			err = r.store.CopyAccess(ctx, r.hold.Path, r.fresh(Itself))
		}
		return p, err
	}
	if marked, err := storeio.Exists(ctx, r.store, r.live(Marker)); err != nil {
		return nil, err
	} else if marked {
		p.Aside = slices.Insert(p.Aside, 0, Marker)
	}
	if change.Mark {
		p.Last = Marker
	}
	p.Put, err = r.outermost(ctx, change.New, p.slots())
	return p, err
}

// layOut gives the staged files their names, in a tree like the output's.
func (r *renamer) layOut(ctx context.Context, change Change) error {
	folders := map[string]bool{}
	if len(change.New) == 0 {
		folders[r.fresh(Itself)] = true
	}
	for _, file := range change.New {
		folders[path.Dir(r.fresh(file.Path))] = true
	}
	folders[path.Dir(r.saved(0))] = true
	err := storeio.Each(ctx, slices.Collect(maps.Keys(folders)), func(_ int, dir string) error {
		return r.store.MkdirAll(ctx, dir)
	})
	if err == nil && change.Mark {
		err = r.store.Touch(ctx, r.fresh(Marker))
	}
	if err != nil {
		return err
	}
	return storeio.Each(ctx, change.New, func(_ int, file File) error {
		return r.store.Rename(ctx, path.Join(r.hold.work, stageFolder, file.Ticket), r.fresh(file.Path))
	})
}

// outermost returns the fewest files and folders whose moving in brings all
// files, so that a new partition appears whole and undoing leaves no folder.
func (r *renamer) outermost(ctx context.Context, files []File, going map[Name]int) ([]File, error) {
	listings := storeio.NewListings(r.store)
	var moves []File
	seen := map[Name]bool{}
	for _, file := range files {
		var name Name
		for segment := range strings.SplitSeq(string(file.Path), "/") {
			name = Name(path.Join(string(name), segment))
			there, err := listings.Find(ctx, r.live(name))
			if err != nil {
				return nil, err
			}
			if _, goes := going[name]; goes || there == nil {
				break
			}
			if name == file.Path || !there.IsDir {
				return nil, &fs.PathError{Op: "publish", Path: r.store.URL(there.Path), Err: fs.ErrExist}
			}
		}
		if !seen[name] {
			seen[name] = true
			moves = append(moves, File{Path: name})
		}
	}
	return moves, nil
}

func (r *renamer) take(stop, ctx context.Context, p *plan) error {
	err := markerFirst(stop, p.Aside, func(slot int, name Name) error {
		if name == Marker {
			return r.rename(ctx, r.live(name), r.saved(slot))
		}
		return r.rename(r.hold.unsynced.Gather(ctx), r.live(name), r.saved(slot))
	})
	if err := cmp.Or(err, r.hold.unsynced.Flush()); err != nil {
		return err
	}
	err = storeio.Each(stop, p.Put, func(_ int, file File) error {
		return r.rename(r.hold.unsynced.Gather(ctx), r.fresh(file.Path), r.live(file.Path))
	})
	return cmp.Or(err, r.hold.unsynced.Flush())
}

func (r *renamer) undo(ctx context.Context, p *plan) error {
	if err := r.fence(ctx); err != nil || r.swap == "" {
		return err
	}
	slots := p.slots()
	err := storeio.Each(ctx, p.Put, func(_ int, file File) error {
		if waiting, err := storeio.Exists(ctx, r.store, r.fresh(file.Path)); waiting || err != nil {
			return err
		}
		// What is there is never taken out unless what it replaced can go back.
		if slot, replaces := slots[file.Path]; replaces {
			if saved, err := storeio.Exists(ctx, r.store, r.saved(slot)); !saved {
				return err
			}
		}
		return r.moveIfThere(ctx, r.live(file.Path), r.fresh(file.Path))
	})
	if err == nil {
		err = markerLast(ctx, p.Aside, func(slot int, name Name) error {
			return r.moveIfThere(ctx, r.saved(slot), r.live(name))
		})
	}
	if err != nil {
		return err
	}
	return r.checkUnfenced(ctx)
}

func (r *renamer) finish(ctx context.Context, p *plan) error {
	if p.Last == "" {
		return nil
	}
	if r.swap == "" { // else the plan is our own, and all its steps have returned
		if err := r.fence(ctx); err != nil {
			return err
		}
		if r.swap == "" {
			return fmt.Errorf("the new data of run %s is gone; to give it up, delete %s", r.run, r.store.URL(r.hold.control().Path))
		}
	}
	err := r.moveIfThere(ctx, r.fresh(p.Last), r.live(p.Last))
	if err != nil && (p.Last != Marker || !errors.Is(err, fs.ErrExist)) {
		return err
	}
	return r.checkUnfenced(ctx)
}

// fence finds the swap folder, if there is one, and gives it a new name.
func (r *renamer) fence(ctx context.Context) error {
	r.swap = ""
	for _, work := range r.hold.workFolders(r.run) {
		children, err := storeio.List(ctx, r.store, work)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		for _, child := range children {
			if strings.HasPrefix(path.Base(child.Path), swapFolder) {
				r.swap = child.Path
			}
		}
	}
	found, fenced := r.swap, path.Join(path.Dir(r.swap), swapFolder+"-"+r.hold.lease.Run)
	if found == "" || found == fenced {
		return nil
	}
	r.swap = fenced
	return r.rename(ctx, found, fenced)
}

// checkUnfenced shows that what was missing from the swap folder had been moved.
func (r *renamer) checkUnfenced(ctx context.Context) error {
	_, err := r.store.Stat(ctx, r.swap)
	return err
}

// moveIfThere moves from unless it is missing. An empty folder is no obstacle.
func (r *renamer) moveIfThere(ctx context.Context, from, to string) error {
	if there, err := storeio.Exists(ctx, r.store, from); !there {
		return err
	}
	err := r.rename(ctx, from, to)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if obstacle, statErr := r.store.Stat(ctx, to); statErr == nil && obstacle.IsDir && r.store.Remove(ctx, to) == nil {
		err = r.rename(ctx, from, to)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("something else made %s meanwhile; move it away: %w", r.store.URL(to), err)
	}
	return err
}

func (r *renamer) rename(ctx context.Context, from, to string) error {
	return r.hold.lease.Do(ctx, func(ctx context.Context) error { return r.store.Rename(ctx, from, to) })
}

func (r *renamer) clear(ctx context.Context, _ bool) error {
	for i, work := range append(r.hold.workFolders(r.run), r.hold.nursery(r.run)) {
		// Asking to delete where we may not write fails even if nothing is there.
		there, err := storeio.Exists(ctx, r.store, work)
		if there && i == 0 { // if a power cut brings it back, the next run sees it
			err = r.store.RemoveAll(dirsync.Skip(ctx), work)
		} else if there {
			err = r.store.RemoveAll(ctx, work)
		}
		if err != nil && (i == 0 || !errors.Is(err, fs.ErrPermission)) {
			return err
		}
	}
	return nil
}
