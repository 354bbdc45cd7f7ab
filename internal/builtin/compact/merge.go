package compact

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// An order is the merges of one round, in the folder at URL.
type order struct {
	URL    string
	Merges []merge
	Lanes  int // how many cores each may use
}

var mergedFiles = rdd.Define("compact", func(s *rdd.Session, o order) (rdd.Files, error) {
	merges := rdd.Parallelize(s, o.Merges, rdd.Partitions(len(o.Merges)))
	return rdd.AsFiles(merges, func(t *rdd.Task, merges iter.Seq[merge], files *sink.Attempt) error {
		store, _, err := s.Stores().Resolve(t, o.URL)
		for m := range merges {
			if err == nil {
				err = m.write(t, store, files, o.Lanes)
			}
		}
		return err
	}), nil
})

func (m merge) write(ctx context.Context, store source.Store, files *sink.Attempt, lanes int) error {
	kind, err := registry.ByName(m.Format)
	if err != nil {
		return err
	}
	format, err := kind.New(registry.Options{})
	if err != nil {
		return err
	}
	file, err := files.CreateRaw(m.Name) // the attempt closes it
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, textual.BlockSize)
	if binary, ok := format.(tabular.Mergeable); ok {
		err = m.mergeRows(ctx, store, binary, w, lanes)
	} else {
		err = m.joinText(ctx, store, format, w)
	}
	if err != nil {
		return err
	}
	return w.Flush()
}

const (
	// stretchSize is about the most stored bytes that one core takes at a time.
	stretchSize = 16 << 20

	// laneMemory is twice the most that a merger keeps.
	laneMemory = 256 << 20
)

// mergeRows merges several stretches of the parts at once, if the format can.
func (m merge) mergeRows(ctx context.Context, store source.Store, format tabular.Mergeable, w io.Writer, lanes int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(min(lanes, int(memory.From(ctx).Share()/laneMemory)), 1))
	merger := format.NewMerger(ctx, w)
	if _, err := merger.Append(store, m.Parts[0].File); err != nil {
		return err
	}
	stretches := [][]part{m.Parts[1:]}
	forker, forks := merger.(tabular.Forker)
	if forks {
		stretches = stretchesOf(m.Parts[1:])
	}
	for i, stretch := range stretches {
		current := merger
		if i+1 < len(stretches) {
			forker = forker.Fork()
			merger = forker
		}
		group.Go(func() error { return appendAndClose(ctx, store, current, stretch) })
	}
	return group.Wait()
}

// stretchesOf halves parts until they are small. That does not follow the cores, since it
// shapes the merged file.
func stretchesOf(parts []part) [][]part {
	size := sizeOf(parts)
	if size <= stretchSize || len(parts) == 1 {
		return [][]part{parts}
	}
	half := 1
	for first := parts[0].Size; first < size/2 && half+1 < len(parts); half++ {
		first += parts[half].Size
	}
	return append(stretchesOf(parts[:half]), stretchesOf(parts[half:])...)
}

func sizeOf(parts []part) (size int64) {
	for _, p := range parts {
		size += p.Size
	}
	return size
}

// eachPart calls visit with each part in turn, and a store that has read ahead to it.
func eachPart(ctx context.Context, store source.Store, parts []part, visit func(source.Store, part) error) error {
	ranges := make([]readahead.Range, len(parts))
	for i, p := range parts {
		ranges[i] = readahead.Range{Store: store, File: p.File, Length: p.Size}
	}
	for i, store := range readahead.Each(ctx, ranges) {
		if err := visit(store, parts[i]); err != nil {
			return err
		}
	}
	return nil
}

func appendAndClose(ctx context.Context, store source.Store, merger tabular.Merger, parts []part) error {
	err := eachPart(ctx, store, parts, func(store source.Store, p part) error {
		_, err := merger.Append(store, p.File)
		return err
	})
	if err != nil {
		return err
	}
	return merger.Close()
}

// joinText copies the parts' bytes, so that nothing in them is spelled anew.
func (m merge) joinText(ctx context.Context, store source.Store, format tabular.Format, w io.Writer) error {
	finish := func() error { return nil }
	if codec := compress.BySuffix(m.Name); codec != nil {
		packer := codec.NewWriter(w)
		w, finish = packer, packer.Close
	}
	_, isCSV := format.(*csv.Format)
	j := joiner{to: w, buffer: make([]byte, textual.BlockSize)}
	err := eachPart(ctx, store, m.Parts, func(store source.Store, p part) error {
		if p.Empty {
			return nil
		}
		if err := j.add(ctx, store, p); err != nil || !isCSV || j.quotes%2 == 0 {
			return err
		}
		// A quote that stays open would swallow the next file. Reading reports it.
		r := textual.Whole(store, p.File)
		r.BadRow = func(int64, error) error { return nil }
		_, err := format.Read(ctx, r, func(*column.Batch) bool { return true })
		return err
	})
	if err != nil {
		return err
	}
	return finish()
}

// A joiner writes files of text end to end.
type joiner struct {
	to      io.Writer
	buffer  []byte
	started bool

	quotes   int  // in the last part
	lineOpen bool // whether its last line has no ending
}

func (j *joiner) add(ctx context.Context, store source.Store, p part) error {
	r := compress.OpenRange(ctx, store, p.File, 0, p.Size)
	defer r.Close()
	if j.started {
		if _, err := io.CopyN(io.Discard, r, int64(p.Preamble)); err != nil {
			return err
		}
	}
	j.started, j.quotes = true, 0
	_, err := io.CopyBuffer(j, r, j.buffer)
	if err == nil && j.lineOpen {
		_, err = j.Write([]byte{'\n'})
	}
	return err
}

func (j *joiner) Write(text []byte) (int, error) {
	j.quotes += bytes.Count(text, []byte{'"'})
	j.lineOpen = !bytes.HasSuffix(text, []byte{'\n'})
	return j.to.Write(text)
}
