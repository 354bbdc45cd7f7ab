// Package formattest gives tests of formats their files: ones held in memory,
// and samples that Hadoop wrote.
package formattest

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/rddbatch/rddbatch/source"
)

// A Store serves one file from memory. It can only be opened.
type Store struct {
	source.Store

	File source.File
	Data []byte

	// Wrap, if set, stands between each range and its reader.
	Wrap func(io.Reader) io.Reader

	// Requested adds up the lengths that Open was asked for.
	Requested int64
}

// NewStore returns a store whose file has the given name and contents.
func NewStore(name string, data []byte) *Store {
	return &Store{File: source.File{Path: "/" + name, Size: int64(len(data))}, Data: data}
}

// URL implements source.Store.
func (s *Store) URL(path string) string { return "memory:" + path }

// Open implements source.Store.
func (s *Store) Open(_ context.Context, _ source.File, offset, length int64) (io.ReadCloser, error) {
	atomic.AddInt64(&s.Requested, length)
	var r io.Reader = io.NewSectionReader(bytes.NewReader(s.Data), offset, length)
	if s.Wrap != nil {
		r = s.Wrap(r)
	}
	return io.NopCloser(r), nil
}

// FailAfter makes each reader fail with fault once it has given n bytes.
func (s *Store) FailAfter(n int64, fault error) {
	s.Wrap = func(r io.Reader) io.Reader { return io.MultiReader(io.LimitReader(r, n), iotest.ErrReader(fault)) }
}

// Samples returns the sample files that match glob, such as "text/*.gz". It
// skips the test if the samples are not beside the repository.
func Samples(t testing.TB, glob string) []*Store {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(filepath.Dir(string(module)), "../shared/formats")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no sample files:", err)
	}
	names, err := filepath.Glob(filepath.Join(dir, glob))
	if len(names) == 0 {
		t.Fatalf("no sample matches %s (%v)", glob, err)
	}
	var samples []*Store
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, NewStore(filepath.Base(name), data))
	}
	return samples
}

// CheckSplitCounts compares the number of records that count finds in each range
// of the samples in folder with what Hadoop's readers found.
func CheckSplitCounts(t *testing.T, folder string, count func(s *Store, offset, length int64) int) {
	t.Helper()
	checked := 0
	for row := range strings.Lines(string(Samples(t, "splits.tsv")[0].Data)) {
		if !strings.HasPrefix(row, folder+"/") {
			continue
		}
		fields := strings.Fields(row)
		sample := Samples(t, fields[0])[0]
		size, err := strconv.ParseInt(fields[1], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		var counts []string
		for offset := int64(0); offset < sample.File.Size; offset += size {
			counts = append(counts, strconv.Itoa(count(sample, offset, size)))
		}
		if got := strings.Join(counts, ","); got != fields[2] {
			t.Errorf("%s in ranges of %d has %s records, want %s", fields[0], size, got, fields[2])
		}
		checked++
	}
	if checked == 0 {
		t.Fatalf("no counts for %s", folder)
	}
}
