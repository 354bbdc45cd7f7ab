package journal

import (
	"context"
	"path"
	"slices"
	"strconv"

	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// An uploader publishes by completing uploads.
//
// An old object whose name the result needs is copied aside first; the others
// stay until after the commit mark. So before the mark a run deletes nothing but
// the marker, and aborting its uploads stops it from changing any data.
type uploader struct {
	hold  *Hold
	store source.Uploader
	run   string
}

func (u *uploader) work() string          { return u.hold.workFolders(u.run)[0] }
func (u *uploader) live(name Name) string { return name.Under(u.hold.Path) }
func (u *uploader) saved(slot int) string {
	return path.Join(u.work(), swapFolder, strconv.Itoa(slot))
}

func (u *uploader) prepare(ctx context.Context, change Change) (*plan, error) {
	p := &plan{Put: change.New}
	if change.Mark {
		p.Last = Marker
	}
	var marked bool
	var objects []source.File
	err := storeio.Both(func() (err error) {
		marked, err = storeio.Exists(ctx, u.store, u.live(Marker))
		return err
	}, func() (err error) {
		objects, err = storeio.Walk(ctx, u.store, change.Old)
		return err
	})
	if marked {
		p.Aside = []Name{Marker}
	}
	needed := make(map[Name]bool, len(change.New))
	for _, file := range change.New {
		needed[file.Path] = true
	}
	for _, object := range objects {
		if name := relative(u.hold.Path, object.Path); needed[name] {
			p.Aside = append(p.Aside, name)
		} else if name != Marker {
			p.Drop = append(p.Drop, name)
		}
	}
	return p, err
}

func (u *uploader) take(stop, ctx context.Context, p *plan) error {
	// The copies are made under the old marker, as they may take long.
	err := storeio.Each(stop, p.Aside, func(slot int, name Name) error {
		return u.copy(stop, u.live(name), u.saved(slot))
	})
	if err == nil && slices.Contains(p.Aside, Marker) {
		err = u.remove(ctx, Marker)
	}
	if err != nil {
		return err
	}
	return storeio.Each(stop, p.Put, func(_ int, file File) error {
		return u.hold.lease.Do(ctx, func(ctx context.Context) error {
			return u.store.CompleteUpload(ctx, u.live(file.Path), file.Ticket)
		})
	})
}

func (u *uploader) undo(ctx context.Context, p *plan) error {
	slots := p.slots()
	err := storeio.Each(ctx, p.Put, func(_ int, file File) error {
		live := u.live(file.Path)
		if err := u.store.AbortUpload(ctx, live, file.Ticket); err != nil {
			return err
		}
		if completed, err := u.store.IsUploaded(ctx, live, file.Ticket); !completed {
			return err
		}
		if slot, replaces := slots[file.Path]; replaces {
			return u.copy(ctx, u.saved(slot), live)
		}
		return u.remove(ctx, file.Path)
	})
	if err != nil {
		return err
	}
	return markerLast(ctx, p.Aside, func(slot int, name Name) error {
		if name != Marker {
			return u.store.AbortUploads(ctx, u.saved(slot)) // a large copy is an upload
		}
		if marked, err := storeio.Exists(ctx, u.store, u.live(Marker)); marked || err != nil {
			return err
		}
		return storeio.IgnoreMissing(u.copy(ctx, u.saved(slot), u.live(Marker)))
	})
}

func (u *uploader) finish(ctx context.Context, p *plan) error {
	err := storeio.Each(ctx, p.Drop, func(_ int, name Name) error { return u.remove(ctx, name) })
	if err != nil || p.Last == "" {
		return err
	}
	return u.hold.lease.Do(ctx, func(ctx context.Context) error { return u.store.Touch(ctx, u.live(p.Last)) })
}

func (u *uploader) copy(ctx context.Context, from, to string) error {
	return u.hold.lease.Do(ctx, func(ctx context.Context) error { return u.store.Copy(ctx, from, to) })
}

func (u *uploader) remove(ctx context.Context, name Name) error {
	return u.hold.lease.Do(ctx, func(ctx context.Context) error { return u.store.Remove(ctx, u.live(name)) })
}

// clear finds open uploads by the names of their objects. Another run may be
// uploading to the same names, so only the last run out does that.
func (u *uploader) clear(ctx context.Context, alone bool) error {
	if !alone {
		return u.store.RemoveAll(ctx, path.Join(u.work(), swapFolder))
	}
	intents, err := storeio.List(ctx, u.store, path.Join(u.work(), stageFolder))
	if err != nil {
		return err
	}
	err = storeio.Each(ctx, intents, func(_ int, file source.File) error {
		started, err := storeio.Get[intent](ctx, u.store, file.Path)
		if started == nil {
			return err
		}
		return u.hold.lease.Do(ctx, func(ctx context.Context) error { return u.store.AbortUploads(ctx, u.live(started.Path)) })
	})
	if err != nil {
		return err
	}
	return u.store.RemoveAll(ctx, u.work())
}
