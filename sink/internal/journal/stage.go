package journal

import (
	"context"
	"crypto/rand"
	"path"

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
}

// File describes the file, once Close has succeeded.
func (w *Writer) File() File { return File{w.path, w.ticket()} }

// Create starts a file that is to lie at name, relative to the output.
func (s Stage) Create(ctx context.Context, name Name) (*Writer, error) {
	id := rand.Text() // no extension, so that no reader's glob matches
	staged := path.Join(s.Work, stageFolder, id)
	store, uploads := s.Store.(source.Uploader)
	if !uploads {
		file, err := s.Store.Create(ctx, staged)
		return &Writer{file, name, func() string { return id }}, err
	}
	if err := storeio.Put(ctx, store, staged, intent{name}); err != nil {
		return nil, err
	}
	upload, err := store.Upload(ctx, name.Under(s.Path))
	if err != nil {
		return nil, err
	}
	return &Writer{upload, name, upload.Ticket}, nil
}

// Discard deletes a staged file early; the end of the run would, too.
func (s Stage) Discard(ctx context.Context, file File) error {
	if store, uploads := s.Store.(source.Uploader); uploads {
		return store.AbortUpload(ctx, file.Path.Under(s.Path), file.Ticket)
	}
	return s.Store.Remove(ctx, path.Join(s.Work, stageFolder, file.Ticket))
}
