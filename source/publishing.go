package source

import (
	"context"
)

// A Locker is a store in which runs can agree on who writes to an output. To
// hold outputs, a store must be a Locker and either a [Renamer] or an
// [Uploader], and its listings must show every write that has returned.
type Locker interface {
	Store

	// CreateExclusive writes a small file that appears whole and durable or not
	// at all, and makes the folders above it. If there is a file at path, it
	// fails with fs.ErrExist; that file may be the caller's own, from a try
	// whose reply was lost.
	CreateExclusive(ctx context.Context, path string, data []byte) error

	// Touch makes an empty file that bears the store's time and need not outlast
	// a power cut, and the folders above it. An existing file is no error.
	Touch(ctx context.Context, path string) error

	// Remove deletes one file or one empty folder. A missing path is no error,
	// and a folder that is not empty stays.
	Remove(ctx context.Context, path string) error
}

// A Renamer is a store that can move a whole folder in one step.
type Renamer interface {
	Locker

	// Rename durably moves a file or a folder into a folder that exists. It
	// fails with fs.ErrExist if there is anything at to.
	Rename(ctx context.Context, from, to string) error

	// MkdirAll makes the folder dir and those above it.
	MkdirAll(ctx context.Context, dir string) error

	// CopyAccess lets those read path who may read model, and gives it model's
	// group where that is allowed. Its owner can always fill a folder.
	CopyAccess(ctx context.Context, model, path string) error
}

// A Linker is a store in which a path may have several names.
type Linker interface {
	// RealPath returns the one name under which path, which need not exist, can
	// be locked and renamed, or says why there is none.
	RealPath(path string) (string, error)
}

// An Uploader is a store of objects, which cannot be renamed but can be
// uploaded unseen and completed later, by any process.
type Uploader interface {
	Locker

	// Upload starts an object that does not appear when it is closed. It calls
	// announce before it stores anything, which may be as late as Close, and
	// stores nothing if that fails.
	Upload(ctx context.Context, path string, announce func() error) (Upload, error)

	// CompleteUpload makes an upload the object at path, in place of any there.
	// It fails if the upload was aborted or has expired.
	CompleteUpload(ctx context.Context, path, ticket string) error

	// AbortUpload discards an upload, if it is still open.
	AbortUpload(ctx context.Context, path, ticket string) error

	// AbortUploads discards every open upload to path.
	AbortUploads(ctx context.Context, path string) error

	// IsUploaded reports whether the object at path is the one from an upload.
	IsUploaded(ctx context.Context, path, ticket string) (bool, error)

	// Copy copies an object of any size, in place of any at to.
	Copy(ctx context.Context, from, to string) error
}

// An Upload is a [Writer] whose Close leaves the data stored but unseen.
type Upload interface {
	Writer

	// Ticket names the upload and its parts. It is valid once Close succeeded.
	Ticket() string
}
