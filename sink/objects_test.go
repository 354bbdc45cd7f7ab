package sink_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/local"
)

// world resolves mem:///A/B/... to an object store for each A/B, and the
// rest to the local disk.
type world struct{ buckets sync.Map }

func (w *world) Resolve(_ context.Context, url string) (source.Store, string, error) {
	name, inMemory := strings.CutPrefix(url, "mem://")
	if !inMemory {
		return local.Store{}, path.Clean(url), nil
	}
	return w.bucket(url), name, nil
}

func (w *world) bucket(url string) *objects {
	key := strings.Split(url+"/", "/")[3:5]
	bucket, _ := w.buckets.LoadOrStore(path.Join(key...), &objects{all: map[string]object{}, uploads: map[string]*upload{}})
	return bucket.(*objects)
}

// objects is an object store in memory.
type objects struct {
	mu      sync.Mutex
	all     map[string]object
	uploads map[string]*upload // by ticket
}

type object struct {
	data    []byte
	version string
	written time.Time
}

func (o *objects) locked(ctx context.Context, do func() error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return do()
}

func (o *objects) URL(name string) string { return "mem://" + name }

func (o *objects) describe(name string) source.File {
	found, ok := o.all[name]
	return source.File{Path: name, IsDir: !ok, Size: int64(len(found.data)), ModTime: found.written, Version: found.version}
}

func (o *objects) Stat(ctx context.Context, name string) (file source.File, err error) {
	err = o.locked(ctx, func() error {
		for key := range o.all {
			if key == name || strings.HasPrefix(key, name+"/") {
				file = o.describe(name)
				return nil
			}
		}
		return fs.ErrNotExist
	})
	return file, err
}

func (o *objects) List(ctx context.Context, dir string) (files []source.File, err error) {
	err = o.locked(ctx, func() error {
		children := map[string]bool{}
		for key := range o.all {
			if rest, ok := strings.CutPrefix(key, dir+"/"); ok {
				child, _, _ := strings.Cut(rest, "/")
				children[dir+"/"+child] = true
			}
		}
		for _, child := range slices.Sorted(maps.Keys(children)) {
			files = append(files, o.describe(child))
		}
		if files == nil {
			return fs.ErrNotExist
		}
		return nil
	})
	return files, err
}

func (o *objects) Open(ctx context.Context, file source.File, offset, length int64) (r io.ReadCloser, err error) {
	err = o.locked(ctx, func() error {
		found, ok := o.all[file.Path]
		if !ok {
			return fs.ErrNotExist
		}
		r = io.NopCloser(io.NewSectionReader(bytes.NewReader(found.data), offset, length))
		return nil
	})
	return r, err
}

func (o *objects) RemoveAll(ctx context.Context, name string) error {
	return o.locked(ctx, func() error {
		maps.DeleteFunc(o.all, func(key string, _ object) bool { return key == name || strings.HasPrefix(key, name+"/") })
		return nil
	})
}

func (o *objects) CreateExclusive(ctx context.Context, name string, data []byte) error {
	return o.locked(ctx, func() error {
		if _, ok := o.all[name]; ok {
			return fs.ErrExist
		}
		o.all[name] = object{data, rand.Text(), time.Now()}
		return nil
	})
}

func (o *objects) Touch(ctx context.Context, name string) error {
	return o.locked(ctx, func() error {
		o.all[name] = object{nil, "empty", time.Now()}
		return nil
	})
}

func (o *objects) Remove(ctx context.Context, name string) error {
	return o.locked(ctx, func() error {
		delete(o.all, name)
		return nil
	})
}

func (o *objects) Copy(ctx context.Context, from, to string) error {
	return o.locked(ctx, func() error {
		found, ok := o.all[from]
		if !ok {
			return fs.ErrNotExist
		}
		o.all[to] = found
		return nil
	})
}

type upload struct {
	bytes.Buffer
	store        *objects
	name, ticket string
	begin        func() error // nil for an object that appears once it is closed
	closed       bool
}

func (u *upload) register(ctx context.Context) error {
	return u.store.locked(ctx, func() error {
		u.store.uploads[u.ticket] = u
		return nil
	})
}

func (o *objects) Create(ctx context.Context, name string) (source.Writer, error) {
	u := &upload{store: o, name: name, ticket: rand.Text()}
	return u, u.register(ctx)
}

func (o *objects) Upload(ctx context.Context, name string, announce func() error) (source.Upload, error) {
	u := &upload{store: o, name: name, ticket: rand.Text()}
	u.begin = func() error { // as late as it may, like a small file's on S3
		if err := announce(); err != nil {
			return err
		}
		return u.register(ctx)
	}
	return u, nil
}

func (u *upload) Ticket() string { return u.ticket }

func (u *upload) Close() error {
	if u.closed = true; u.begin == nil {
		return u.store.CompleteUpload(context.Background(), u.name, u.ticket)
	}
	return u.begin()
}

// Abort leaves the upload open, as a run that is killed does.
func (u *upload) Abort() {}

func (o *objects) CompleteUpload(ctx context.Context, name, ticket string) error {
	return o.locked(ctx, func() error {
		u := o.uploads[ticket]
		if u == nil || !u.closed {
			return errors.New("no such upload")
		}
		delete(o.uploads, ticket)
		o.all[name] = object{u.Bytes(), ticket, time.Now()}
		return nil
	})
}

func (o *objects) AbortUpload(ctx context.Context, _, ticket string) error {
	return o.locked(ctx, func() error {
		delete(o.uploads, ticket)
		return nil
	})
}

func (o *objects) AbortUploads(ctx context.Context, name string) error {
	return o.locked(ctx, func() error {
		maps.DeleteFunc(o.uploads, func(_ string, u *upload) bool { return u.name == name })
		return nil
	})
}

func (o *objects) IsUploaded(ctx context.Context, name, ticket string) (is bool, err error) {
	err = o.locked(ctx, func() error {
		is = o.all[name].version == ticket
		return nil
	})
	return is, err
}

func (o *objects) openUploads() (names []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, u := range o.uploads {
		names = append(names, u.name)
	}
	return names
}
