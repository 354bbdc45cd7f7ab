package shuffle

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// A Disk takes the runs that memory cannot hold. It appends them to a few files
// that have no name, so that nothing is left behind however the process ends,
// and no number of runs meets the limit on open files.
type Disk struct {
	dir     string
	idle    chan *spillFile
	spilled atomic.Int64
	failure atomic.Pointer[error]
}

// spillFiles is how many runs can be written at once.
const spillFiles = 8

type spillFile struct {
	mu   sync.Mutex
	file *os.File // nil while it has no runs
	runs int
	size int64
}

// NewDisk returns a disk that spills into the folder dir.
func NewDisk(dir string) *Disk {
	d := &Disk{dir: dir, idle: make(chan *spillFile, spillFiles)}
	for range spillFiles {
		d.idle <- new(spillFile)
	}
	return d
}

// Spilled returns the bytes written so far.
func (d *Disk) Spilled() int64 { return d.spilled.Load() }

// spill stores buckets, and returns where, with a function that frees the space.
func (d *Disk) spill(b *buckets) (stored *io.SectionReader, free func(), err error) {
	f := <-d.idle
	defer func() { d.idle <- f }()
	file, start, err := f.acquire(d.dir)
	if err != nil {
		return nil, nil, d.fail(err)
	}
	size, err := b.store(io.NewOffsetWriter(file, start))
	if err != nil {
		_ = file.Truncate(start) // the write's error is the one to report
		f.release(start, 0)
		return nil, nil, d.fail(err)
	}
	f.size = start + size
	d.spilled.Add(size)
	return io.NewSectionReader(file, start, size), func() { f.release(start, size) }, nil
}

// fail notes an error for the next writer to report. A spill happens on behalf
// of whoever needs memory, who has no way to return one.
func (d *Disk) fail(err error) error {
	if pathErr, ok := err.(*os.PathError); ok { //nolint:errorlint // drops only the name of the nameless file
		err = pathErr.Err
	}
	err = fmt.Errorf("cannot spill to %s: %w (choose another temporary folder, or allow more memory)", d.dir, err)
	d.failure.Store(&err)
	return err
}

func (d *Disk) takeFailure() error {
	if d.failure.Load() != nil {
		if err := d.failure.Swap(nil); err != nil {
			return *err
		}
	}
	return nil
}

func (f *spillFile) acquire(dir string) (_ *os.File, end int64, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		file, err := createNameless(dir)
		if err != nil {
			return nil, 0, err
		}
		f.file, f.size = file, 0
	}
	f.runs++
	return f.file, f.size, nil
}

func (f *spillFile) release(start, size int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.runs--; f.runs > 0 {
		punchHole(f.file, start, size)
		return
	}
	f.file.Close()
	f.file = nil
}

func createNameless(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "rddbatch-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
