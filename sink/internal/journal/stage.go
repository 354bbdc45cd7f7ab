package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"path"

	"github.com/rddbatch/rddbatch/internal/dirsync"
	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

// The children of a run's work folder.
const (
	stageFolder = "stage"
	swapFolder  = "swap"
)

// A Stage is where tasks put files that no reader can take for the output's.
type Stage struct {
	Output
	Run  string
	Work string
}

// Stage prepares the place where tasks put their files. inPlace says that those
// will join the output's folder rather than replace it.
func (h *Hold) Stage(ctx context.Context, inPlace bool) (Stage, error) {
	h.work = h.workFolders(h.lease.Run)[0]
	var err error
	if store, renames := h.Store.(source.Renamer); renames {
		ctx := h.unsynced.Gather(ctx)
		if err = h.makeWorkFolder(ctx, store, inPlace); err == nil {
			err = h.leaveTable(ctx, store)
		}
	}
	return Stage{h.Output, h.lease.Run, h.work}, err
}

// makeWorkFolder makes a folder that is no more public than the output.
func (h *Hold) makeWorkFolder(ctx context.Context, store source.Renamer, inPlace bool) error {
	exists, err := storeio.Exists(ctx, store, h.Path)
	if err != nil {
		return err
	}
	birthplace := h.work
	if exists && inPlace {
		// Made there, it passes the output's group and ACLs on to the new files,
		// and shows before any work is done that they can be moved in.
		birthplace = h.nursery(h.lease.Run)
	}
	if err = store.MkdirAll(ctx, birthplace); err == nil && birthplace != h.work {
		err = store.Rename(ctx, birthplace, h.work)
	}
	if err != nil || !exists {
		return err
	}
	return store.CopyAccess(ctx, h.Path, h.work)
}

// leaveTable moves the work folder out of a table, if the store lets it.
func (h *Hold) leaveTable(ctx context.Context, store source.Renamer) error {
	folders := h.workFolders(h.lease.Run)
	if len(folders) == 1 {
		return nil
	}
	if store.Rename(ctx, h.work, folders[1]) != nil {
		if stayed, err := storeio.Exists(ctx, store, h.work); stayed || err != nil {
			return err
		}
	}
	h.work = folders[1]
	return nil
}

// An intent names the object of an upload before that starts, because a store
// may list open uploads by exact name only.
type intent struct {
	Path Name `json:"path"`
}

// A Writer writes one staged file.
type Writer struct {
	source.Writer
	path   Name
	ticket func() string
	size   int64
}

func (w *Writer) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	return w.Writer.Write(p)
}

// Size returns how many bytes have been written.
func (w *Writer) Size() int64 { return w.size }

// File describes the file, once Close has succeeded.
func (w *Writer) File() File { return File{w.path, w.ticket()} }

// Create starts a file that is to lie at name, relative to the output.
func (s Stage) Create(ctx context.Context, name Name) (*Writer, error) {
	id := rand.Text() // no extension, so that no reader's glob matches
	staged := path.Join(s.Work, stageFolder, id)
	store, uploads := s.Store.(source.Uploader)
	if !uploads {
		file, err := s.Store.Create(dirsync.Skip(ctx), staged) // it is published under another name
		return &Writer{Writer: file, path: name, ticket: func() string { return id }}, err
	}
	upload, err := store.Upload(ctx, name.Under(s.Path), func() error { return storeio.Put(ctx, store, staged, intent{name}) })
	if err != nil {
		return nil, err
	}
	return &Writer{Writer: &checkedUpload{upload, ctx, s, name, staged}, path: name, ticket: upload.Ticket}, nil
}

// A checkedUpload aborts itself if its intent has been swept, as nobody else
// would find it then, or if its run has ended, as the intent may have come after that.
type checkedUpload struct {
	source.Upload
	ctx    context.Context
	stage  Stage
	name   Name
	intent string
}

func (u *checkedUpload) Close() error {
	if err := u.Upload.Close(); err != nil {
		return err
	}
	var announced, claimed bool
	err := storeio.Both(func() (err error) {
		announced, err = storeio.HasFile(u.ctx, u.stage.Store, u.intent)
		return err
	}, func() (err error) {
		claimed, err = u.stage.control().IsClaimed(u.ctx, u.stage.Run)
		return err
	})
	if announced && claimed {
		return nil
	}
	cleanup, stop := WithGrace(u.ctx)
	defer stop()
	if u.stage.Discard(cleanup, File{u.name, u.Ticket()}) == nil && err == nil { // else it is swept, or expires
		_ = u.stage.Store.Remove(cleanup, u.intent)
	}
	return cmp.Or(err, u.stage.lost())
}

// Explain returns err, or the loss of the lease if that lies behind it.
func (s Stage) Explain(ctx context.Context, err error) error { return s.explain(ctx, s.Run, err) }

// Discard deletes a staged file early; the end of the run would, too.
func (s Stage) Discard(ctx context.Context, file File) error {
	if store, uploads := s.Store.(source.Uploader); uploads {
		return store.AbortUpload(ctx, file.Path.Under(s.Path), file.Ticket)
	}
	return s.Store.Remove(ctx, path.Join(s.Work, stageFolder, file.Ticket))
}
