package rdd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/splitread"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A HadoopPartition is the partition of a dataset that is read from files: an
// input split, with the hosts and racks that hold most of its bytes.
type HadoopPartition struct {
	Number int
	inputsplit.Split
}

// Index implements [Partition].
func (p HadoopPartition) Index() int { return p.Number }

// plainBytes guesses the size of the split once it is decompressed.
func (p HadoopPartition) plainBytes() (bytes int64) {
	for _, piece := range p.Pieces {
		if bytes += piece.Length; compress.BySuffix(piece.Path) != nil {
			bytes += 3 * piece.Length
		}
	}
	return bytes
}

// A Format reads records of type T from files.
type Format[T any] struct {
	// Name stands for the dataset in errors and in [Explain].
	Name string

	// Read pushes the records that a byte range of a file owns to yield, until
	// it returns false. Ranges that tile a file must give each record once.
	Read func(t *Task, store source.Store, piece inputsplit.Piece, yield func(T) bool) error

	// WholeFiles says that the format cannot be read from the middle.
	WholeFiles bool

	// AnyOrder says that the order of the files does not matter, which lets small
	// ones be packed by host.
	AnyOrder bool

	// Plan, if set, lists and splits the input in its own way.
	Plan func(ctx context.Context, paths []string) ([]inputsplit.Split, error)
}

// ReadFiles returns the records of files in a format of your own. The paths are
// as for [TextFile].
func ReadFiles[T any](s *Session, format Format[T], paths ...string) *Dataset[T] {
	out := FromSource(s, &files[T]{format, s, slices.Clone(paths), splitread.New(s.lifetime, s.stores, nil)})
	out.vertex.Op, out.details = format.Name, fmt.Sprint(paths)
	if len(paths) == 0 {
		out.refuse(errors.New("no path was given"))
	}
	return out
}

// files is the [Source] behind every dataset that is read from files.
type files[T any] struct {
	Format[T]
	session *Session
	paths   []string
	input   *splitread.Input
}

func (f *files[T]) Partitions(ctx context.Context) ([]HadoopPartition, error) {
	splits, err := f.splits(ctx)
	// A worker is told its partitions, and so keeps the input that knows of no others.
	f.input = splitread.New(f.session.lifetime, f.session.stores, splits)
	partitions := make([]HadoopPartition, len(splits))
	for i, split := range splits {
		partitions[i] = HadoopPartition{i, split}
	}
	return partitions, err
}

func (f *files[T]) splits(ctx context.Context) ([]inputsplit.Split, error) {
	if f.Plan != nil {
		return f.Plan(ctx, f.paths)
	}
	return f.session.split(ctx, f.paths, inputsplit.PlanOptions{WholeFiles: f.WholeFiles, AnyOrder: f.AnyOrder})
}

// Splits returns the splits into which [TextFile] would cut its input.
func (s *Session) Splits(ctx context.Context, paths ...string) ([]inputsplit.Split, error) {
	return s.split(ctx, paths, inputsplit.PlanOptions{})
}

func (s *Session) split(ctx context.Context, paths []string, options inputsplit.PlanOptions) ([]inputsplit.Split, error) {
	listed, err := sink.List(ctx, s.stores, paths, inputsplit.ListOptions{})
	if err != nil {
		return nil, err
	}
	options.Size, options.Parallelism, options.Distant = s.config.SplitSize, s.parallelism(), s.config.Runner == YARN
	return inputsplit.Plan(listed, options), nil
}

func (f *files[T]) PreferredLocations(p HadoopPartition) Locations {
	return Locations{p.Hosts, p.Racks}
}

func (f *files[T]) Compute(t *Task, p HadoopPartition, yield func(T) bool) error {
	if t.sampling != nil {
		return f.sample(t, p, yield)
	}
	return f.readPieces(t, p.Number, p.Pieces, yield)
}

// sample yields the records of a few windows of a split.
func (f *files[T]) sample(t *Task, p HadoopPartition, yield func(T) bool) error {
	s := t.sampling
	windows, scale := s.windowsOf(p.Split, !f.WholeFiles)
	s.scale = max(s.scale, scale) // a task may read a small split after large ones
	empty := true
	err := f.readPieces(t, p.Number, windows, func(record T) bool {
		empty = false
		return yield(record)
	})
	if err != nil || !empty || scale == 1 || f.WholeFiles {
		return err
	}
	// Records that lie in large blocks, as Parquet's do, start in no window. A filter
	// may pass so few of them that waiting for enough keys would take the whole split.
	rest, _ := s.windowsOf(p.Split, false)
	for seen := s.sample.Seen; len(rest) > 0 && s.sample.Seen == seen && *t.wantsMore && err == nil; {
		var heads []inputsplit.Piece
		heads, rest = cutHeads(rest)
		err = f.readPieces(t, p.Number, heads, yield)
	}
	return err
}

func (f *files[T]) readPieces(t *Task, split int, pieces []inputsplit.Piece, yield func(T) bool) error {
	sampling := t.sampling
	return f.input.Read(t, split, pieces, func(store source.Store, piece inputsplit.Piece) (_ bool, err error) {
		t.input = piece.URL
		finished := meter.From(t).Reading(piece.Length)
		if sampling == nil {
			err = f.Read(t, store, piece, yield)
		} else {
			err = f.Read(t, store, piece, limit(sampling, yield))
		}
		if err == nil && *t.wantsMore {
			finished()
		}
		return *t.wantsMore, err
	})
}

// chunkBytes is about how much text is copied to the heap at a time. The lines
// in a chunk share it, which spares an allocation for each.
const chunkBytes = 4 << 10

// TextFile returns the lines of files, without their endings: LF, CRLF or CR.
//
// A path is local, or a URL that starts with hdfs:// or s3://. It names a file,
// a folder with all below it, or a glob. Names that start with _ or . are left
// out, and compressed files are known by their suffix.
func TextFile(s *Session, paths ...string) *Dataset[string] {
	blocks := ReadFiles(s, Format[*text.Block]{Name: "TextFile", Read: readBlocks}, paths...)
	// The lines take the node of their blocks, so that a source's checks are made for each block.
	lines := &Dataset[string]{blocks.node, func(t *Task, partition int, yield func(string) bool) error {
		return blocks.compute(t, partition, func(block *text.Block) bool { return yieldLines(t.taskState, block, yield) })
	}}
	lines.dataset = lines
	return lines
}

func readBlocks(t *Task, store source.Store, piece inputsplit.Piece, yield func(*text.Block) bool) error {
	return text.Read(t, store, piece.File.File, piece.Offset, piece.Length, text.Options{RefuseUTF16: true}, yield)
}

func yieldLines(t *taskState, block *text.Block, yield func(string) bool) bool {
	var chunk string
	var start uint32 // of the chunk in the block
	for lines := block.Lines(); len(lines) >= 2; lines = lines[2:] {
		if int(lines[1]) > int(start)+len(chunk) {
			start = lines[0]
			chunk = string(block.Data[start:min(max(start+chunkBytes, lines[1]), uint32(len(block.Data)))])
			t.carved += int64(len(chunk))
		}
		if !yield(chunk[lines[0]-start:lines[1]-start]) || !t.alive() {
			return false
		}
	}
	return true
}

// largestWholeFile is also the limit on a record in a shuffle.
const largestWholeFile = 1 << 30

// WholeFiles pairs the URL of each file with its contents, which may be up to
// 1 GB once decompressed. The paths are as for [TextFile].
func WholeFiles(s *Session, paths ...string) *Dataset[Pair[string, []byte]] {
	return ReadFiles(s, Format[Pair[string, []byte]]{Name: "WholeFiles", Read: readWholeFile, WholeFiles: true}, paths...)
}

func readWholeFile(t *Task, store source.Store, piece inputsplit.Piece, yield func(Pair[string, []byte]) bool) error {
	r := compress.OpenRange(t, store, piece.File.File, 0, piece.Size)
	defer r.Close()
	contents, err := io.ReadAll(io.LimitReader(r, largestWholeFile+1))
	if err != nil {
		return err
	}
	if len(contents) > largestWholeFile {
		return Permanent(fmt.Errorf("%s is larger than the limit of 1 GB for a whole file", piece.URL))
	}
	yield(Pair[string, []byte]{piece.URL, contents})
	return nil
}
