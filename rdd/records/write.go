package records

import (
	"fmt"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

func write[T any](d *rdd.Dataset[T], kind string, options CSVOptions) rdd.Files {
	return rdd.AsFiles(d, func(t *rdd.Task, rows iter.Seq[T], files *sink.Attempt) error {
		b, err := bind[T](kind, options, files.Compression())
		if err != nil {
			return err
		}
		create := files.Create
		if b.kind.Typed {
			create = files.CreateRaw
		}
		file, err := create(fmt.Sprintf("part-%05d%s", t.Partition(), b.kind.Suffixes[0])) // the attempt closes it
		if err != nil {
			return err
		}
		w, err := b.format.NewWriter(t, file, b.mapping.Schema())
		if err != nil {
			return err
		}
		if err := b.writeAll(w, rows); err != nil {
			return err
		}
		return w.Close()
	})
}

// rowsAtOnce is modest, since nothing says how large a user's rows are.
const rowsAtOnce = 256

func (b binding[T]) writeAll(w tabular.Writer, rows iter.Seq[T]) error {
	batch, pending := column.NewBatch(b.mapping.Schema()), make([]T, 0, rowsAtOnce)
	flush := func() error {
		if err := b.mapping.Encode(batch, pending); err != nil {
			return rdd.Permanent(err)
		}
		pending = pending[:0]
		return w.Write(batch)
	}
	for row := range rows {
		if len(pending) == rowsAtOnce {
			if err := flush(); err != nil {
				return err
			}
		}
		pending = append(pending, row)
	}
	if len(pending) == 0 {
		return nil
	}
	return flush()
}
