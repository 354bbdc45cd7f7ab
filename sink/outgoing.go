package sink

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sink/internal/journal"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

const partPrefix = "part-"

// outgoing returns what must make way for a result that has the given
// partitions, or the reason why the mode does not allow that.
func (t *target) outgoing(ctx context.Context, partitions []journal.Name) ([]source.File, error) {
	existing, err := t.place.Store.Stat(ctx, t.place.Path)
	switch {
	case err != nil:
		return nil, storeio.IgnoreMissing(err)
	case t.mode == Fail:
		return nil, t.refuse("remove it, or choose a mode such as replace")
	case existing.IsDir && t.single:
		return nil, t.refuse("it is a folder, and this job writes a single file")
	case !existing.IsDir && !t.single:
		return nil, t.refuse("it is a file, and this job writes a folder")
	case t.single:
		return []source.File{existing}, nil
	case t.inPlace():
		return t.outgoingPartitions(ctx, partitions)
	}
	return []source.File{existing}, t.checkReplaceable(ctx, []source.File{existing}, t.columns)
}

func (t *target) refuse(reason string) error {
	return retry.Permanent(fmt.Errorf("%s: %w; %s", t.url, ErrExists, reason))
}

func (t *target) outgoingPartitions(ctx context.Context, partitions []journal.Name) ([]source.File, error) {
	if err := t.checkPartitionsFree(ctx, partitions); err != nil || t.mode == Append {
		return nil, err
	}
	listings := storeio.NewListings(t.place.Store)
	var folders []source.File
	for _, partition := range partitions {
		folder, err := listings.Find(ctx, partition.Under(t.place.Path))
		switch {
		case err != nil:
			return nil, err
		case folder != nil && !folder.IsDir:
			return nil, t.refuse(fmt.Sprintf("%s is a file, not a partition folder", partition))
		case folder != nil:
			folders = append(folders, *folder)
		}
	}
	return folders, t.checkReplaceable(ctx, folders, nil)
}

// checkPartitionsFree looks for runs whose own output is one of the partitions,
// or a folder on the way to one.
func (t *target) checkPartitionsFree(ctx context.Context, partitions []journal.Name) error {
	listings := storeio.NewListings(t.place.Store)
	checked := map[string]bool{t.place.Path: true}
	for _, partition := range partitions {
		for dir := partition.Under(t.place.Path); !checked[dir]; dir = path.Dir(dir) {
			checked[dir] = true
			control, err := listings.Find(ctx, lease.Beside(t.place.Store, dir).Path)
			if control != nil {
				err = t.hold.CheckFree(ctx, dir)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkReplaceable refuses folders in which a run is at work or, unless forced,
// which hold what no job wrote. columns are those of the partitions below them.
func (t *target) checkReplaceable(ctx context.Context, folders []source.File, columns []string) error {
	listings, err := storeio.Map(ctx, folders, func(folder source.File) ([]source.File, error) {
		return t.listFree(ctx, folder.Path)
	})
	if err != nil {
		return err
	}
	var below []source.File
	for _, children := range listings {
		for _, child := range children {
			name := path.Base(child.Path)
			isOwn := child.IsDir && len(columns) > 0 && strings.HasPrefix(name, hive.Prefix(columns[0]))
			if isOwn || t.force && child.IsDir && hive.IsFolder(name) {
				below = append(below, child)
			} else if !t.force && !isJobFile(name) {
				return t.refuse(fmt.Sprintf("it holds %s, which does not look like this job's; use --force to replace it all the same",
					t.place.Store.URL(child.Path)))
			}
		}
	}
	if len(below) == 0 {
		return nil
	}
	return t.checkReplaceable(ctx, below, columns[min(1, len(columns)):])
}

// listFree lists dir once no run holds an output in it.
func (t *target) listFree(ctx context.Context, dir string) ([]source.File, error) {
	children, err := storeio.List(ctx, t.place.Store, dir)
	visited := false
	for _, child := range children {
		if output, ok := lease.OutputOf(child); ok {
			if err := t.hold.CheckFree(ctx, output); err != nil {
				return nil, err
			}
			visited = true
		}
	}
	if visited { // recovery may have brought a folder back
		return storeio.List(ctx, t.place.Store, dir)
	}
	return children, err
}

func isJobFile(name string) bool {
	return strings.HasPrefix(name, partPrefix) || strings.HasPrefix(name, "_") ||
		strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc")
}
