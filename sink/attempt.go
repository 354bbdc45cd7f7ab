package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sink/internal/journal"
	"github.com/rddbatch/rddbatch/source"
)

// longestName is the limit on a path's segment in every store.
const longestName = 255

// To store a file of any size takes an object store four round trips, so a task goes on
// while its small ones are closed. Each holds up to smallUpload of memory until then.
const (
	smallUpload = 5 << 20
	mostClosing = 32
)

var errAborted = errors.New("the attempt was aborted")

// A Stage is where the tasks of one run write one output. It is plain data that
// may be sent to other processes.
type Stage struct {
	URL         string
	Mode        Mode
	Compression string // for formats that compress inside their files
	SingleFile  bool
	Columns     []string // those to partition by

	Run, Work string
}

// A Receipt lists the files of one finished attempt. It is plain data too.
type Receipt struct {
	URL, Run       string
	Task           int
	Paths, Tickets []string // paths are relative to the output
}

// An Attempt is one try of one task at writing its share of an output. Only the
// files of attempts whose receipts are published ever appear. It is safe for
// concurrent use, but each of its files is not.
type Attempt struct {
	ctx   context.Context
	stage Stage
	area  journal.Stage
	codec *compress.Codec
	task  int

	closing errgroup.Group // small uploads

	mu    sync.Mutex
	uses  map[string]int // of each path
	open  map[*file]bool
	files []journal.File // in the order of their closing; each is zero until it is stored
	err   error          // the first failure to write
	ended bool
}

// Open starts an attempt at the task of the given number. ctx covers all of it.
func (s Stage) Open(ctx context.Context, resolver source.Resolver, task int) (*Attempt, error) {
	codec, err := compress.ByName(s.Compression)
	if err != nil {
		return nil, err
	}
	output, err := journal.Resolve(ctx, resolver, s.URL)
	if err != nil {
		return nil, err
	}
	area := journal.Stage{Output: output, Run: s.Run, Work: s.Work}
	a := &Attempt{ctx: ctx, stage: s, area: area, codec: codec, task: task, uses: map[string]int{}, open: map[*file]bool{}}
	if _, uploads := output.Store.(source.Uploader); uploads {
		a.closing.SetLimit(int(min(memory.From(ctx).Share()/8/smallUpload, mostClosing)))
	} else {
		a.closing.SetLimit(0)
	}
	return a, nil
}

// Create starts a file such as "part-00003.csv", in the partition that has the
// given value for each column ("" is null). It compresses what is written, adds
// the codec's suffix and, under [Append], makes the name unique.
//
// A file costs nothing once it is closed. A task that meets many partitions
// sorts its rows by them, or closes a file and later creates the same name again,
// which gives the next in name order: part-00003_0001.csv. A file is known to be
// stored only once [Attempt.Finish] has succeeded.
func (a *Attempt) Create(name string, partition ...string) (io.WriteCloser, error) {
	return a.create(name, partition, a.codec)
}

// CreateRaw is like Create, but stores the bytes as they are. It suits formats
// that compress inside, and side files, whose names may include folders.
func (a *Attempt) CreateRaw(name string, partition ...string) (io.WriteCloser, error) {
	return a.create(name, partition, nil)
}

// Compression returns the name of the output's codec, or "", for formats that
// compress inside their files.
func (a *Attempt) Compression() string { return a.stage.Compression }

func (a *Attempt) create(name string, partition []string, codec *compress.Codec) (io.WriteCloser, error) {
	if codec != nil {
		name += codec.Suffix
	}
	name, err := a.place(name, partition)
	if err != nil {
		return nil, retry.Permanent(fmt.Errorf("output %s: %w", a.stage.URL, err))
	}
	staged, err := a.area.Create(a.ctx, journal.Name(name))
	if err != nil {
		return nil, a.explain(err)
	}
	f := &file{attempt: a, staged: staged, top: meter.From(a.ctx).Writing(staged)}
	if codec != nil {
		f.encoder = codec.NewTaskWriter(a.ctx, f.top)
		f.top = f.encoder
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open[f] = true
	return f, nil
}

// place returns the path of a new file, relative to the output.
func (a *Attempt) place(name string, partition []string) (string, error) {
	switch {
	case !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == journal.Itself || name == journal.Marker:
		return "", fmt.Errorf("%q cannot name a file of an output", name)
	case len(partition) != len(a.stage.Columns):
		return "", fmt.Errorf("%d partition values for %d columns", len(partition), len(a.stage.Columns))
	case a.stage.SingleFile:
		return journal.Itself, nil
	}
	dir := ""
	for i, value := range partition {
		folder := hive.Folder(a.stage.Columns[i], value)
		if len(folder) > longestName {
			return "", fmt.Errorf("the partition %.40q... is too long for the name of a folder", folder)
		}
		dir = path.Join(dir, folder)
	}
	dir, name = path.Split(path.Join(dir, name))
	if a.stage.Mode == Append {
		name = withRun(name, a.stage.Run)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return "", fs.ErrClosed
	}
	earlier := a.uses[dir+name]
	if a.uses[dir+name]++; earlier > 0 {
		name = beforeExtension(name, sequence(earlier))
	}
	return dir + name, nil
}

// withRun puts the run first, so that appended parts sort by run.
func withRun(name, run string) string {
	if rest, ok := strings.CutPrefix(name, partPrefix); ok {
		return partPrefix + run + "-" + rest
	}
	return beforeExtension(name, "-"+run)
}

// sequence spells n so that spellings sort as the numbers do, and after a dot.
func sequence(n int) string {
	digits := fmt.Sprintf("%04d", n)
	return strings.Repeat("_", len(digits)-3) + digits
}

func beforeExtension(name, addition string) string {
	end := len(name)
	if dot := strings.IndexByte(name[1:], '.'); dot >= 0 {
		end = dot + 1
	}
	return name[:end] + addition + name[end:]
}

// Finish closes the files that are still open and returns the attempt's receipt.
// It fails if any write did.
func (a *Attempt) Finish() (Receipt, error) {
	for _, f := range a.openFiles() {
		f.Close()
	}
	_ = a.closing.Wait() // a.err has any failure
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err != nil {
		return Receipt{}, a.err
	}
	a.ended = true
	receipt := Receipt{URL: a.stage.URL, Run: a.stage.Run, Task: a.task}
	for _, f := range a.files {
		receipt.Paths = append(receipt.Paths, string(f.Path))
		receipt.Tickets = append(receipt.Tickets, f.Ticket)
	}
	return receipt, nil
}

// Abort discards the attempt's files. After Finish has succeeded it does
// nothing, so it may be deferred.
func (a *Attempt) Abort() {
	for _, f := range a.openFiles() {
		f.err = errAborted
		f.staged.Abort()
		f.Close() // frees the encoder
	}
	_ = a.closing.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return
	}
	a.ended, a.err = true, errAborted
	for _, f := range a.files {
		if f.Path != "" && a.area.Discard(a.ctx, f) != nil {
			return // the end of the run deletes the rest
		}
	}
}

func (a *Attempt) explain(err error) error { return a.area.Explain(a.ctx, err) }

func (a *Attempt) openFiles() []*file {
	a.mu.Lock()
	defer a.mu.Unlock()
	files := make([]*file, 0, len(a.open))
	for f := range a.open {
		files = append(files, f)
	}
	return files
}

type file struct {
	attempt *Attempt
	staged  *journal.Writer
	encoder io.WriteCloser // nil without compression
	top     io.Writer      // nil once closed
	err     error
}

func (f *file) Write(p []byte) (n int, err error) {
	if f.top == nil {
		return 0, fs.ErrClosed
	}
	if f.err == nil {
		n, err = f.top.Write(p)
		f.err = f.attempt.explain(err)
	}
	return n, f.err
}

func (f *file) Close() error {
	if f.top == nil {
		return f.err
	}
	f.top = nil
	if f.encoder != nil {
		if err := f.encoder.Close(); f.err == nil {
			f.err = f.attempt.explain(err)
		}
	}
	a := f.attempt
	a.mu.Lock()
	delete(a.open, f)
	slot, fault := len(a.files), cmp.Or(f.err, a.err)
	a.files = append(a.files, journal.File{})
	a.mu.Unlock()

	store := func() error { return a.store(f.staged, slot, fault) }
	if fault != nil || f.staged.Size() > smallUpload || !a.closing.TryGo(store) {
		f.err = store()
	}
	return f.err
}

// store closes a staged file, or aborts it if there has been a fault.
func (a *Attempt) store(staged *journal.Writer, slot int, fault error) error {
	if fault == nil {
		fault = a.explain(staged.Close())
	}
	staged.Abort()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err = cmp.Or(a.err, fault); fault == nil {
		a.files[slot] = staged.File()
	}
	return fault
}
