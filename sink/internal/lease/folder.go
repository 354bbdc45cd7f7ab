// Package lease decides which run may write to an output.
//
// Beside each output that is being written lies a control folder, in which
// every run keeps files named RUN.KIND. A run's claim says who it is, and its
// beats that it is alive. Times are compared only with others from the same
// store, so the clocks of hosts do not matter.
//
// Exclusion rests on one rule: a run raises its turn flag, then lists the
// folder, and has the turn only if no other living run's flag is up. Of two
// that try at once, at least one sees the other. Only the run with the turn
// may be admitted, oust the dead, recover or publish. As no file is ever
// overwritten or handed on, none needs a conditional delete, which S3 lacks,
// and the last run to leave removes the folder.
package lease

import (
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

const folderPrefix = "_rddbatch-"

// The kinds of file that a lease consists of.
const (
	claimKind  = "claim"
	beatKind   = "beat-" // and a number
	turnKind   = "turn"
	heldKind   = "held"   // the run was admitted
	oustedKind = "ousted" // another run found this one dead
)

// A Folder is the control folder of one output.
type Folder struct {
	Store source.Locker
	Path  string
}

// Beside returns the control folder of the output at the given path. Its name
// has no equals sign, for Spark would take that for a partition.
func Beside(store source.Locker, output string) Folder {
	return Folder{store, path.Join(path.Dir(output), folderPrefix+hive.Escape(path.Base(output)))}
}

// OutputOf is the inverse of Beside. It reports false if file is no control folder.
func OutputOf(file source.File) (output string, ok bool) {
	escaped, ok := strings.CutPrefix(path.Base(file.Path), folderPrefix)
	name, err := url.PathUnescape(escaped)
	output = path.Join(path.Dir(file.Path), name)
	return output, ok && file.IsDir && err == nil && Beside(nil, output).Path == file.Path
}

// File returns the path of one of a run's files.
func (f Folder) File(run, kind string) string { return path.Join(f.Path, run+"."+kind) }

// A Run is what one listing of a control folder shows of a run.
type Run struct {
	ID    string
	Claim *Claim // nil if only leftovers remain
	Alive bool

	kinds    map[string]bool // true for a folder
	lastSeen time.Time
}

// Has reports whether the run has a file of the given kind.
func (r *Run) Has(kind string) bool {
	_, ok := r.kinds[kind]
	return ok
}

// WasAdmitted reports whether the run got past those that were there before it.
func (r *Run) WasAdmitted() bool { return r.Has(heldKind) }

// Holds reports whether the run is alive and was admitted.
func (r *Run) Holds() bool { return r.Alive && r.WasAdmitted() }

// HasTurn reports whether the run is alive and has, or is asking for, the turn.
func (r *Run) HasTurn() bool { return r.Alive && r.Has(turnKind) }

// Runs describes the runs in the folder, but for the one named self. A run's
// age is judged by the newest file there, so to a caller without a lease a dead
// run on another host may seem alive.
func (f Folder) Runs(ctx context.Context, self string) ([]*Run, error) {
	files, err := storeio.List(ctx, f.Store, f.Path)
	if err != nil {
		return nil, err
	}
	var runs []*Run
	var now time.Time
	for _, file := range files { // sorted, so each run's files are together
		if file.ModTime.After(now) {
			now = file.ModTime
		}
		id, kind, ok := strings.Cut(path.Base(file.Path), ".")
		if !ok || id == "" || id == self {
			continue
		}
		if len(runs) == 0 || runs[len(runs)-1].ID != id {
			runs = append(runs, &Run{ID: id, kinds: map[string]bool{}})
		}
		run := runs[len(runs)-1]
		run.kinds[kind] = file.IsDir
		if !file.IsDir && file.ModTime.After(run.lastSeen) {
			run.lastSeen = file.ModTime
		}
	}
	return runs, storeio.Each(ctx, runs, func(_ int, run *Run) (err error) {
		// The claim is read even if it was not listed: it may be brand new.
		run.Claim, err = storeio.Get[Claim](ctx, f.Store, f.File(run.ID, claimKind))
		run.Alive = run.Claim != nil && !run.Has(oustedKind) && !run.Claim.isGone(run.ID) &&
			now.Sub(run.lastSeen) <= run.Claim.duration()
		return err
	})
}

// IsClaimed reports whether run still has its claim. Once gone, it never returns.
func (f Folder) IsClaimed(ctx context.Context, run string) (bool, error) {
	return storeio.HasFile(ctx, f.Store, f.File(run, claimKind))
}

// HasLost reports whether run was ousted, or has no claim.
func (f Folder) HasLost(ctx context.Context, run string) (bool, error) {
	// In this order, because Erase removes the claim before the flag.
	if ousted, err := storeio.HasFile(ctx, f.Store, f.File(run, oustedKind)); ousted || err != nil {
		return ousted, err
	}
	claimed, err := f.IsClaimed(ctx, run)
	return !claimed && err == nil, err
}

// Oust tells a dead run, should it wake, that it has lost its lease.
func (f Folder) Oust(ctx context.Context, run string) error {
	return f.Store.Touch(ctx, f.File(run, oustedKind))
}

// Files returns the paths of a run's files whose kind begins with prefix.
func (f Folder) Files(ctx context.Context, run, prefix string) ([]string, error) {
	children, err := storeio.List(ctx, f.Store, f.Path)
	var files []string
	for _, child := range children {
		if !child.IsDir && strings.HasPrefix(path.Base(child.Path), run+"."+prefix) {
			files = append(files, child.Path)
		}
	}
	return files, err
}

// Erase deletes a run's claim and then its other files, but not its folders.
// The claim goes first so that the run never looks as if it had not been ousted
// or aborted.
func (f Folder) Erase(ctx context.Context, run string) error {
	if err := f.Store.Remove(ctx, f.File(run, claimKind)); err != nil {
		return err
	}
	files, err := f.Files(ctx, run, "")
	if err != nil {
		return err
	}
	return storeio.Each(ctx, files, func(_ int, file string) error { return f.Store.Remove(ctx, file) })
}

// EraseLeftovers deletes the files of a run that had no claim. It keeps to those
// that were listed, for the run may have been just about to file its claim.
func (f Folder) EraseLeftovers(ctx context.Context, run *Run) error {
	return storeio.Each(ctx, slices.Collect(maps.Keys(run.kinds)), func(_ int, kind string) error {
		if run.kinds[kind] {
			return nil
		}
		return f.Store.Remove(ctx, f.File(run.ID, kind))
	})
}
