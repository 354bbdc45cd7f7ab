package jobfile

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/packed"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// One task writes an output that is one file. So that it need not also compute the rows,
// the tasks before it each encode a piece of the file, and a shuffle brings those together.
// A task sends its rows as they are if it has few, or if the format has no pieces.

// Tests lower these.
var (
	leastGathered int64 = 8 << 20 // of input, below which a second stage costs more than it gains
	leastPiece          = 1 << 20 // of packed rows, so that a file is not made of tiny row groups
)

// A parcel is what the task that writes the file is given. One of its fields is set.
type parcel struct {
	rows    *column.Batch
	encoded []byte // some of a piece
	summary []byte // of the piece that has just ended
}

// These are the keys of the shuffle's records.
const (
	packedRows = iota
	encodedRows
	pieceSummary
)

// parcels returns the contents of an output that is one file, as one partition.
func (t *target) parcels() *rdd.Dataset[parcel] {
	rows := t.relation.table(t.columns)
	if !t.gathers() {
		return rdd.Map(rdd.Coalesce(rows.Rows, 1), func(b *column.Batch) parcel { return parcel{rows: b} })
	}
	g := gathering{t, rows.Schema}
	return rdd.Shuffle(rdd.ShuffleSpec[*column.Batch, parcel]{Name: "gather", Placement: rdd.Gathered, Write: g.send, Read: g.receive}, rows.Rows)
}

func (t *target) gathers() bool {
	return t.planner.Cores > 1 && t.relation.bytes >= leastGathered && (t.unsorted == nil || !t.planner.isOnePartition(t.unsorted))
}

// isOnePartition reports whether rows stream from a limit, or from a single split.
func (p *planner) isOnePartition(r *relation) bool {
	for !r.limited && r.narrow != nil && len(r.inputs) == 1 {
		r = r.inputs[0]
	}
	return r.limited || slices.ContainsFunc(p.scans, func(s *scan) bool {
		return s.relation == r && s.input.feed == nil && len(s.splits(p.session)) <= 1
	})
}

// A gathering is the shuffle before one file.
type gathering struct {
	*target
	carried column.Schema
}

func (g gathering) send(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) (err error) {
	var packer packed.Packer
	var held [][]byte // packed rows, until they are enough for a piece
	var piece tabular.Splicer
	encoded, size := bufio.NewWriterSize(recordWriter{w, encodedRows}, 64<<10), 0
	for b := range table.Portions(batches) {
		switch {
		case !g.hasPieces:
			err = recordWriter{w, packedRows}.add(packer.Pack(b))
		case piece != nil:
			err = piece.Write(b)
		default:
			held = append(held, bytes.Clone(packer.Pack(b)))
			if size += len(held[len(held)-1]); size >= leastPiece {
				piece, err = g.beginPiece(task, encoded, held)
				held = nil
			}
		}
		if err != nil {
			return err
		}
	}
	if piece == nil {
		return recordWriter{w, packedRows}.add(held...)
	}
	summary, err := piece.EndPiece()
	return cmp.Or(err, encoded.Flush(), recordWriter{w, pieceSummary}.add(summary))
}

func (g gathering) beginPiece(task *rdd.Task, to io.Writer, held [][]byte) (tabular.Splicer, error) {
	encoder, err := g.format.NewWriter(task, to, g.schema)
	if err != nil {
		return nil, err
	}
	piece, unpacker := encoder.(tabular.Splicer), packed.NewUnpacker(g.carried)
	piece.BeginPiece()
	for i := 0; i < len(held) && err == nil; i++ {
		err = piece.Write(unpacker.Unpack(held[i]))
	}
	return piece, err
}

// A recordWriter writes records with one key.
type recordWriter struct {
	to  *shuffle.Writer
	key byte
}

func (w recordWriter) Write(data []byte) (int, error) { return len(data), w.add(data) }

func (w recordWriter) add(values ...[]byte) (err error) {
	key := shuffle.Batch{Data: []byte{w.key}, Bounds: []uint32{0, 1}}
	for i := 0; i < len(values) && err == nil; i++ {
		err = w.to.Write(&key, &shuffle.Batch{Data: values[i], Bounds: []uint32{0, uint32(len(values[i]))}})
	}
	return err
}

func (g gathering) receive(_ *rdd.Task, r *shuffle.Reader, yield func(parcel) bool) error {
	unpacker := packed.NewUnpacker(g.carried)
	for more := true; more && r.Next(); {
		switch r.Key()[0] {
		case packedRows:
			more = yield(parcel{rows: unpacker.Unpack(r.Value())})
		case encodedRows:
			more = yield(parcel{encoded: r.Value()})
		default:
			more = yield(parcel{summary: r.Value()})
		}
	}
	return nil
}

// writeParcels writes the one file.
func (w *partWriter) writeParcels(parcels iter.Seq[parcel]) error {
	if err := w.open(nil); err != nil {
		return err
	}
	file, _ := w.encoder.(tabular.Splicer)
	for p := range parcels {
		var err error
		switch {
		case p.rows != nil:
			err = w.encoder.Write(p.rows)
		case p.encoded != nil:
			err = file.Splice(p.encoded)
		default:
			err = file.EndSplice(p.summary)
		}
		if err != nil {
			return err
		}
	}
	return w.close()
}
