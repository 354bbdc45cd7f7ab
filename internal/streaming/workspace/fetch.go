package workspace

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/source"
)

// fileMode lets any file be run, and keeps one task from changing it for the others.
const fileMode = 0o500

// deepestFolder ends a copy that a link has made endless.
const deepestFolder = 64

func (w *Workspace) fetchAll(ctx context.Context) error {
	root, err := os.OpenRoot(w.root.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range w.files {
		if file.InPlace {
			continue
		}
		if err := w.fetch(ctx, root, file); err != nil {
			return fmt.Errorf("shipping %s: %w", file.URL, err)
		}
	}
	return nil
}

func (w *Workspace) fetch(ctx context.Context, root *os.Root, file File) error {
	store, name, err := w.stores.Resolve(ctx, file.URL)
	if err != nil {
		return err
	}
	stored, err := store.Stat(ctx, name)
	if err != nil {
		return err
	}
	target, unpack := path.Join("files", file.Name), unpackerFor(name)
	if !file.Archive || stored.IsDir || unpack == nil {
		return copyTree(ctx, store, stored, root, target)
	}
	const copyName = "archive"
	if err := cmp.Or(copyTree(ctx, store, stored, root, copyName), root.MkdirAll(target, 0o700)); err != nil {
		return err
	}
	folder, err := root.OpenRoot(target)
	if err != nil {
		return err
	}
	defer folder.Close()
	return cmp.Or(unpack(ctx, filepath.Join(root.Name(), copyName), folder), root.Remove(copyName))
}

func copyTree(ctx context.Context, store source.Store, file source.File, root *os.Root, target string) error {
	if !file.IsDir {
		r, err := store.Open(ctx, file, 0, file.Size)
		if err != nil {
			return err
		}
		defer r.Close()
		return writeFile(root, target, r)
	}
	if strings.Count(target, "/") > deepestFolder {
		return fmt.Errorf("it has folders deeper than the limit of %d", deepestFolder)
	}
	children, err := store.List(ctx, file.Path)
	err = cmp.Or(err, root.MkdirAll(target, 0o700))
	for i := 0; i < len(children) && err == nil; i++ {
		err = copyTree(ctx, store, children[i], root, path.Join(target, path.Base(children[i].Path)))
	}
	return err
}

// makeRoom makes the folders above name, and removes an earlier entry of that name.
func makeRoom(root *os.Root, name string) error {
	_ = root.Remove(name) // what stays fails the creation
	return root.MkdirAll(path.Dir(name), 0o700)
}

func writeFile(root *os.Root, name string, contents io.Reader) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return cmp.Or(err, file.Close())
}

// An unpacker writes through a root, which no name and no link can leave.
type unpacker func(ctx context.Context, archive string, into *os.Root) error

func unpackerFor(name string) unpacker {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		return unzip
	case strings.HasSuffix(name, ".tar"):
		return untar(nil)
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return untar(compress.BySuffix(".gz"))
	}
	return nil
}

// addEntry checks an entry's name, and makes it if it is a folder.
func addEntry(ctx context.Context, into *os.Root, name string, mode fs.FileMode, create func(name string) error) (err error) {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !filepath.IsLocal(path.Clean(name)):
		err = errors.New("it would lie outside the archive's folder")
	case mode.IsDir():
		err = into.MkdirAll(path.Clean(name), 0o700)
	default:
		err = create(path.Clean(name))
	}
	if err != nil {
		return fmt.Errorf("the entry %q: %w", name, err)
	}
	return nil
}

func unzip(ctx context.Context, archive string, into *os.Root) error {
	r, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer r.Close()
	for _, entry := range r.File {
		err := addEntry(ctx, into, entry.Name, entry.Mode(), func(name string) error {
			contents, err := entry.Open()
			if err != nil {
				return err
			}
			defer contents.Close()
			return writeFile(into, name, contents)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func untar(codec *compress.Codec) unpacker {
	return func(ctx context.Context, archive string, into *os.Root) error {
		file, err := os.Open(archive)
		if err != nil {
			return err
		}
		defer file.Close()
		var plain io.ReadCloser = file
		if codec != nil {
			plain = codec.NewReader(file)
			defer plain.Close()
		}
		for r := tar.NewReader(plain); ; {
			entry, err := r.Next()
			if errors.Is(err, io.EOF) {
				_, err = io.Copy(io.Discard, plain) // the checksum comes last
				return err
			}
			if err == nil {
				err = addEntry(ctx, into, entry.Name, entry.FileInfo().Mode(), func(name string) error { return addTarEntry(into, name, entry, r) })
			}
			if err != nil {
				return err
			}
		}
	}
}

// addTarEntry keeps links that point outside, as those of a virtual environment
// do: nothing can be written through them here. Devices are left out.
func addTarEntry(into *os.Root, name string, entry *tar.Header, contents io.Reader) error {
	switch entry.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		return writeFile(into, name, contents)
	case tar.TypeSymlink:
		return cmp.Or(makeRoom(into, name), into.Symlink(entry.Linkname, name))
	case tar.TypeLink:
		return cmp.Or(makeRoom(into, name), into.Link(entry.Linkname, name))
	}
	return nil
}
