package journal

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// missingParents returns the folders that taking the output will make above it.
func (o Output) missingParents(ctx context.Context) (missing []string) {
	if _, hasFolders := o.Store.(source.Renamer); !hasFolders {
		return nil
	}
	for dir := path.Dir(o.Path); dir != "/"; dir = path.Dir(dir) {
		if _, err := o.Store.Stat(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// removeIfUnused removes those folders that are empty, up to one that is another
// run's output. A failure leaves only an empty folder, and is not worth an error.
func (o Output) removeIfUnused(ctx context.Context, folders []string) {
	for _, dir := range folders {
		// Remove would also take a file that has been put in its place.
		if file, err := o.Store.Stat(ctx, dir); err != nil || !file.IsDir {
			return
		}
		taken, err := storeio.Exists(ctx, o.Store, o.At(dir).control().Path)
		if taken || err != nil || o.Store.Remove(ctx, dir) != nil {
			return
		}
	}
}
