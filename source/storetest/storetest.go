// Package storetest holds the contract of [source.Store] as a test suite, which
// the built-in stores pass and a new one should.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rddbatch/rddbatch/source"
)

// Run tests store in folders that it makes, and removes, below root.
func Run(t *testing.T, store source.Store, root string) {
	for _, test := range []struct {
		name string
		run  func(suite)
	}{
		{"RoundTrip", suite.roundTrip},
		{"Ranges", suite.ranges},
		{"List", suite.list},
		{"OddNames", suite.oddNames},
		{"Missing", suite.missing},
		{"Replace", suite.replace},
		{"Abort", suite.abort},
		{"RemoveAll", suite.removeAll},
		{"Cancel", suite.cancel},
		{"Concurrent", suite.concurrent},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := suite{t, store, path.Join(root, test.name)}
			test.run(s)
			s.must(store.RemoveAll(t.Context(), s.dir))
		})
	}
}

// A suite is one test, with a folder of its own.
type suite struct {
	*testing.T
	store source.Store
	dir   string
}

func (s suite) roundTrip() {
	// The largest takes several parts on S3.
	for _, size := range []int{0, 1, 70_000, 11<<20 + 1} {
		name, data := fmt.Sprint("new/folders/", size), noise(size)
		file := s.write(name, data)
		if file.Path != s.path(name) || file.IsDir || file.Size != int64(size) || file.Version == "" || file.ModTime.IsZero() {
			s.Errorf("a file of %d bytes is described as %+v", size, file)
		}
		s.expect(file, 0, file.Size, data)
	}
	if !s.stat("new").IsDir {
		s.Error("Create did not make the folders above the file")
	}
}

func (s suite) ranges() {
	const size = 3 << 20
	data := noise(size)
	file := s.write("f", data)
	ranges := [][2]int64{{0, 0}, {0, 1}, {5, 0}, {size - 1, 1}, {size - 1, 9}, {size, 1}, {size + 1, 1}, {7, math.MaxInt64}}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		ranges = append(ranges, [2]int64{random.Int64N(size), random.Int64N(size)})
	}
	for _, r := range ranges {
		rest := data[min(r[0], size):]
		s.expect(file, r[0], r[1], rest[:min(r[1], int64(len(rest)))])
	}
}

func (s suite) list() {
	// By key, S3 puts a.txt before the folder a/.
	for _, name := range []string{"d/b", "d/a.txt", "d/a/deep/x", "d/_c", "d2/y"} {
		s.write(name, []byte(name))
	}
	files := s.expectNames("d", "_c", "a", "a.txt", "b")
	for _, listed := range files {
		name := "d/" + path.Base(listed.Path)
		if listed.Path != s.path(name) || listed.IsDir != (name == "d/a") {
			s.Errorf("%s is listed as %+v", name, listed)
		}
		if !listed.IsDir {
			if stated := s.stat(name); stated.Version != listed.Version || stated.Size != listed.Size {
				s.Errorf("List says %+v, but Stat %+v", listed, stated)
			}
			s.expect(listed, 0, listed.Size, []byte(name))
		}
	}
}

func (s suite) oddNames() {
	names := []string{" lead", "%2F", "100%", "a b", "a#b?c", "a&b=<c>", "a+b", "x*[y]{z}", "é世界"}
	for _, name := range names {
		s.expect(s.write("k=a +%/"+name, []byte(name)), 0, 99, []byte(name))
	}
	s.expectNames("", "k=a +%")
	s.expectNames("k=a +%", names...)
}

func (s suite) missing() {
	file := s.write("file", []byte("x"))
	for _, name := range []string{"fil", "no/such"} {
		_, statErr := s.store.Stat(s.Context(), s.path(name))
		_, listErr := s.store.List(s.Context(), s.path(name))
		for _, err := range []error{statErr, listErr} {
			pathErr, ok := errors.AsType[*fs.PathError](err)
			if !ok || !errors.Is(err, fs.ErrNotExist) || pathErr.Path != s.store.URL(s.path(name)) {
				s.Errorf("%s: got %v, want a PathError with its URL and ErrNotExist", name, err)
			}
		}
	}
	s.must(s.store.RemoveAll(s.Context(), file.Path))
	if _, err := s.read(s.Context(), file, 0, 1); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, source.ErrChanged) {
		s.Errorf("reading a deleted file: got %v", err)
	}
}

func (s suite) replace() {
	old := s.write("f", []byte("the old text"))
	current := s.write("f", []byte("new text"))
	s.expect(current, 0, 99, []byte("new text"))
	for _, offset := range []int64{0, 10} {
		if data, err := s.read(s.Context(), old, offset, 2); !errors.Is(err, source.ErrChanged) {
			s.Errorf("reading a replaced file at %d: got %q, %v, want ErrChanged", offset, data, err)
		}
	}
}

func (s suite) abort() {
	for _, size := range []int{10, 6 << 20} {
		w := s.start(s.Context(), "aborted", noise(size))
		w.Abort()
		_ = w.Close() // must not bring the file back
		s.expectMissing("aborted")
	}
	w := s.start(s.Context(), "kept", []byte("kept"))
	s.must(w.Close())
	w.Abort()
	s.expect(s.stat("kept"), 0, 9, []byte("kept"))
}

func (s suite) removeAll() {
	for _, name := range []string{"d/a", "d/e/f", "d2/a", "d.txt", "f", "f2"} {
		s.write(name, nil)
	}
	for _, name := range []string{"d", "f", "never/there"} {
		s.must(s.store.RemoveAll(s.Context(), s.path(name)))
		s.expectMissing(name)
	}
	s.expectNames("", "d.txt", "d2", "f2")
}

func (s suite) cancel() {
	file := s.write("f", noise(4<<20))
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	r, err := s.store.Open(ctx, file, 0, file.Size)
	s.must(err)
	defer r.Close()
	w := s.start(ctx, "unfinished", []byte("x"))
	cancel()

	errs := map[string]error{"Close": w.Close(), "RemoveAll": s.store.RemoveAll(ctx, file.Path)}
	_, errs["Read"] = io.ReadAll(r)
	_, errs["Open"] = s.read(ctx, file, 0, 1)
	_, errs["Stat"] = s.store.Stat(ctx, file.Path)
	_, errs["List"] = s.store.List(ctx, s.dir)
	for call, err := range errs {
		if !errors.Is(err, context.Canceled) {
			s.Errorf("%s after the context ended: got %v", call, err)
		}
	}
	w.Abort()
	s.expectNames("", "f")
}

func (s suite) concurrent() {
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			s.Run(fmt.Sprint(i), func(t *testing.T) {
				s, data := suite{t, s.store, s.dir}, noise(100_000+i)
				s.expect(s.write(fmt.Sprint("shared/", i), data), 0, math.MaxInt64, data)
			})
		})
	}
	group.Wait()
}

func (s suite) path(name string) string { return path.Join(s.dir, name) }

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) stat(name string) source.File {
	s.Helper()
	file, err := s.store.Stat(s.Context(), s.path(name))
	s.must(err)
	return file
}

// start writes data in pieces of an odd size, and leaves the file open.
func (s suite) start(ctx context.Context, name string, data []byte) source.Writer {
	s.Helper()
	w, err := s.store.Create(ctx, s.path(name))
	s.must(err)
	for piece := range slices.Chunk(data, 300_007) {
		_, err := w.Write(piece)
		s.must(err)
	}
	return w
}

func (s suite) write(name string, data []byte) source.File {
	s.Helper()
	s.must(s.start(s.Context(), name, data).Close())
	return s.stat(name)
}

func (s suite) read(ctx context.Context, file source.File, offset, length int64) ([]byte, error) {
	r, err := s.store.Open(ctx, file, offset, length)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func (s suite) expect(file source.File, offset, length int64, want []byte) {
	s.Helper()
	if got, err := s.read(s.Context(), file, offset, length); err != nil || !bytes.Equal(got, want) {
		s.Errorf("%s from %d for %d: got %d bytes and error %v, want another %d", file.Path, offset, length, len(got), err, len(want))
	}
}

func (s suite) expectNames(dir string, want ...string) []source.File {
	s.Helper()
	files, err := s.store.List(s.Context(), s.path(dir))
	s.must(err)
	var got []string
	for _, file := range files {
		got = append(got, strings.TrimPrefix(file.Path, s.path(dir)+"/"))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("%s holds %q, want %q", s.path(dir), got, want)
	}
	return files
}

func (s suite) expectMissing(name string) {
	s.Helper()
	if file, err := s.store.Stat(s.Context(), s.path(name)); !errors.Is(err, fs.ErrNotExist) {
		s.Errorf("%s should be missing: got %+v, %v", name, file, err)
	}
}

// noise returns bytes that differ from place to place and from size to size.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(data)
	return data
}
