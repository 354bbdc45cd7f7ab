package sink

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/sink/internal/journal"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// appendRecords is the folder that holds an empty file for each job appended.
const appendRecords = "_appended"

// A target is an output in the hands of a run. It turns a mode into a change.
type target struct {
	Output
	place journal.Output
	hold  *journal.Hold
	area  journal.Stage
	stage Stage

	done       string // why there is nothing to write, if so
	record     string // of this job, under Append
	superseded []source.File

	tasks map[int]bool
	files map[journal.Name]journal.File
}

func (t *target) take(ctx context.Context, terms lease.Terms) (err error) {
	if t.hold, err = journal.Acquire(ctx, t.place, terms); err != nil {
		return err
	}
	if err := t.hold.Confirm(ctx, func() error { return t.checkMode(ctx) }); err != nil || t.done != "" {
		return err
	}
	if t.area, err = t.hold.Stage(ctx, t.inPlace()); err != nil {
		return t.hold.Explain(ctx, err)
	}
	t.stage = Stage{
		URL: t.place.URL(), Mode: t.mode, Compression: t.compression, SingleFile: t.single, Columns: t.columns,
		Run: t.area.Run, Work: t.area.Work,
	}
	t.tasks, t.files = map[int]bool{}, map[journal.Name]journal.File{}
	return t.hold.Yield(ctx)
}

// checkMode finds out whether the output needs a result, and may have one.
func (t *target) checkMode(ctx context.Context) error {
	if t.mode == SkipIfDone {
		proof := path.Join(t.place.Path, journal.Marker)
		if t.single {
			proof = t.place.Path
		}
		if file, err := t.place.Store.Stat(ctx, proof); err == nil && !file.IsDir {
			t.done = "is complete"
			return nil
		} else if storeio.IgnoreMissing(err) != nil {
			return err
		}
	}
	// What would be refused at the end is refused before the work, too.
	_, err := t.outgoing(ctx, nil)
	return err
}

func (t *target) identify(ctx context.Context, record string) error {
	// Without the turn we might see a record that is about to be undone.
	if err := t.hold.TakeTurn(ctx); err != nil {
		return err
	}
	applied, err := storeio.Exists(ctx, t.place.Store, path.Join(t.place.Path, record))
	if err != nil {
		return err
	}
	if t.record = record; applied {
		t.done = "already has what this job appends from these inputs"
	}
	return t.hold.Yield(ctx)
}

func (t *target) supersede(files []source.File) error {
	if t.mode != Append || t.shared() {
		return fmt.Errorf("output %s: only an unpartitioned append can supersede files", t.url)
	}
	var given, dir string // the last folder, and its real path
	for _, file := range files {
		if path.Dir(file.Path) != given {
			var err error
			given = path.Dir(file.Path)
			if dir, err = journal.RealPath(t.place.Store, given); err != nil {
				return err
			}
		}
		file.Path = path.Join(dir, path.Base(file.Path))
		if name, inside := strings.CutPrefix(file.Path, t.place.Path+"/"); !inside || file.IsDir || name == journal.Marker {
			return fmt.Errorf("%s is not a data file of the output %s", t.place.Store.URL(file.Path), t.url)
		}
		t.superseded = append(t.superseded, file)
	}
	return nil
}

func (t *target) accept(receipt Receipt) error {
	if t.tasks[receipt.Task] {
		return fmt.Errorf("task %d has two receipts", receipt.Task)
	}
	t.tasks[receipt.Task] = true
	for i, text := range receipt.Paths {
		name := journal.Name(text)
		if _, taken := t.files[name]; taken && t.single {
			return fmt.Errorf("the output is a single file, but task %d wrote another", receipt.Task)
		} else if taken {
			return fmt.Errorf("task %d wrote %s, and so did another", receipt.Task, name)
		}
		t.files[name] = journal.File{Path: name, Ticket: receipt.Tickets[i]}
	}
	return nil
}

// change takes the turn and works out what publishing is to do.
func (t *target) change(ctx context.Context, resolver source.Resolver) (change journal.Change, err error) {
	if t.single && len(t.files) == 0 {
		if err := t.stageEmptyFile(ctx, resolver); err != nil {
			return change, err
		}
	}
	partitions := t.partitions()
	if t.record != "" {
		if err := t.stageRecord(ctx); err != nil {
			return change, err
		}
	}
	if err := t.hold.TakeTurn(ctx); err != nil {
		return change, err
	}
	change.Mark = !t.single && !t.unmarked
	if change.Old, err = t.outgoing(ctx, partitions); err == nil && t.superseded != nil {
		change.Old = t.superseded
		change.Mark, err = t.checkSuperseded(ctx)
	}
	if t.shared() {
		if change.Scope = partitions; t.record != "" {
			change.Scope = append(change.Scope, journal.Name(t.record))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		change.New = append(change.New, t.files[name])
	}
	return change, err
}

// partitions returns the innermost partition folders that the result has.
func (t *target) partitions() []journal.Name {
	if len(t.columns) == 0 {
		return nil
	}
	folders := map[journal.Name]bool{}
	for name := range t.files {
		folders[journal.Name(path.Join(strings.Split(string(name), "/")[:len(t.columns)]...))] = true
	}
	return slices.Sorted(maps.Keys(folders))
}

// stageEmptyFile goes through an attempt so that the file is valid for its codec.
func (t *target) stageEmptyFile(ctx context.Context, resolver source.Resolver) error {
	attempt, err := t.stage.Open(ctx, resolver, -1)
	if err != nil {
		return err
	}
	defer attempt.Abort()
	if _, err := attempt.Create(partPrefix); err != nil {
		return err
	}
	receipt, err := attempt.Finish()
	if err != nil {
		return err
	}
	return t.accept(receipt)
}

func (t *target) stageRecord(ctx context.Context) error {
	record, err := t.area.Create(ctx, journal.Name(t.record))
	if err != nil {
		return err
	}
	if err := record.Close(); err != nil {
		return err
	}
	t.files[journal.Name(t.record)] = record.File()
	return nil
}

func (t *target) checkSuperseded(ctx context.Context) (marked bool, err error) {
	listings := storeio.NewListings(t.place.Store)
	for _, file := range t.superseded {
		now, err := listings.Find(ctx, file.Path)
		if err != nil {
			return false, err
		}
		if now == nil || now.Version != file.Version {
			return false, fmt.Errorf("%s: %w", t.place.Store.URL(file.Path), source.ErrChanged)
		}
	}
	return storeio.Exists(ctx, t.place.Store, path.Join(t.place.Path, journal.Marker))
}
