package compact

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// An order is the merges of one round, in the folder at URL.
type order struct {
	URL    string
	Merges []merge
}

var mergedFiles = rdd.Define("compact", func(s *rdd.Session, o order) (rdd.Files, error) {
	merges := rdd.Parallelize(s, o.Merges, rdd.Partitions(len(o.Merges)))
	return rdd.AsFiles(merges, func(t *rdd.Task, merges iter.Seq[merge], files *sink.Attempt) error {
		store, _, err := s.Stores().Resolve(t, o.URL)
		for m := range merges {
			if err == nil {
				err = m.write(t, store, files)
			}
		}
		return err
	}), nil
})

func (m merge) write(ctx context.Context, store source.Store, files *sink.Attempt) error {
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
		err = m.mergeRows(ctx, store, binary.NewMerger(ctx, w))
	} else {
		err = m.joinText(ctx, store, format, w)
	}
	if err != nil {
		return err
	}
	return w.Flush()
}

func (m merge) mergeRows(ctx context.Context, store source.Store, merger tabular.Merger) error {
	err := m.eachPart(ctx, store, func(store source.Store, p part) error {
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
	err := m.eachPart(ctx, store, func(store source.Store, p part) error {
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
