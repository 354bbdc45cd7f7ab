package jobfile

import (
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

// A scanReader reads the pieces of a scan's files. Tasks share it.
type scanReader struct {
	*scan
	request   tabular.Request
	requested []int // the column that each of the request's stands for
	constants []int // the needed columns that have one value in each file
	numbers   map[string]int
	hurdles   hurdles
}

func newScanReader(s *scan) *scanReader {
	r := &scanReader{scan: s, numbers: map[string]int{}, request: tabular.Request{OnlyExtremes: s.onlyExtremes, AllColumns: s.listing.Presumed}}
	for _, number := range s.files {
		r.numbers[s.listing.Files[number].URL] = number
		r.request.CoreShare += s.listing.Files[number].Size
	}
	r.request.CoreShare /= int64(s.planner.Cores)
	for _, i := range s.neededColumns() {
		if i < s.stored {
			r.requested = append(r.requested, i)
			wanted := column.Field{Name: s.listing.Columns[i].Name, Type: s.columns[i].Type}
			if s.hasTypedFiles() {
				wanted.Type = withOnly(wanted.Type, s.fields[i])
			}
			r.request.Columns = append(r.request.Columns, wanted)
		}
		if s.columns[i].Name == originPosition {
			r.request.Positions = true
		} else if i >= s.stored || s.folders[i] {
			r.constants = append(r.constants, i)
		}
	}
	for _, bound := range s.bounds {
		if bound.Column = slices.Index(r.requested, bound.Column); bound.Column >= 0 {
			r.request.Bounds = append(r.request.Bounds, bound)
		}
	}
	if s.top.Rows > 0 && len(s.tests) == 0 { // a file's statistics count the rows that tests drop too
		r.request.Top = s.top
		r.request.Top.Column = slices.Index(r.requested, s.top.Column)
	}
	return r
}

func (r *scanReader) read(t *rdd.Task, store source.Store, piece inputsplit.Piece, yield func(*column.Batch) bool) error {
	request, cuts := r.request, r.listing.Cuts[piece.URL]
	request.Store, request.File, request.Offset, request.Length = store, piece.File.File, piece.Offset, piece.Length
	request.Exact = slices.Contains(cuts, piece.Offset) && slices.Contains(cuts, piece.Offset+piece.Length)
	return r.readWith(t, r.numbers[piece.URL], request, yield, func(request tabular.Request, yield func(*column.Batch) bool) (tabular.Seam, error) {
		return r.format.Read(t, request, yield)
	})
}

// A requestReader serves a request, as a format does.
type requestReader func(tabular.Request, func(*column.Batch) bool) (tabular.Seam, error)

// readWith reads from the listing's file of the given number. It completes the
// batches, and tells the driver of the rows, good and bad.
func (r *scanReader) readWith(t *rdd.Task, number int, request tabular.Request, yield func(*column.Batch) bool, read requestReader) (err error) {
	filler := &filler{scanReader: r, file: r.listing.Files[number], out: column.Batch{Columns: make([]*column.Vector, len(r.columns))}}
	for _, i := range r.constants {
		value, err := r.constant(number, i)
		if err != nil {
			return rdd.Permanent(err)
		}
		filler.values = append(filler.values, value)
	}
	filler.repeated = make([]column.Repetition, len(r.constants))

	rejects := r.planner.newRejecter(t, -1)
	note := pieceNote{File: r.ref(number), Offset: request.Offset, Finished: true}
	request.BadRow = func(position int64, reason error) error {
		note.Rows++
		rejects.at(note.File, position, func() error { return reason })
		return rejects.failure
	}
	sieve := r.newSieve(t)
	defer sieve.addHurdle(number, request.Offset, request.Length)()
	if len(sieve.Tests) > 0 {
		request.Sieve = &sieve.Sieve
	}
	var clash error
	note.Seam, err = read(request, func(b *column.Batch) bool {
		note.Rows += int64(b.Len)
		if clash = filler.fill(b); clash == nil {
			b = sieve.finish(&filler.out)
		}
		note.Finished = clash == nil && (b.Len == 0 || yield(b))
		return note.Finished
	})
	note.Rows += sieve.Dropped
	report(t, r.planner.Round, note)
	if clash != nil {
		return rdd.Permanent(clash)
	}
	return rejects.finish(err)
}

// A filler completes the batches of one file with its constant columns.
type filler struct {
	*scanReader
	file     listedFile
	values   []*column.Vector
	repeated []column.Repetition
	out      column.Batch
}

func (f *filler) fill(b *column.Batch) error {
	for k, i := range f.requested {
		f.out.Columns[i] = b.Columns[k]
	}
	if f.request.Positions {
		f.out.Columns[len(f.out.Columns)-1] = b.Columns[len(f.requested)]
	}
	for k, i := range f.constants {
		if i < f.stored {
			if _, inFolder := f.folderOf(f.file, i); !inFolder {
				continue
			}
			if own := f.out.Columns[i]; !agrees(own, f.values[k]) {
				return fmt.Errorf("%s: the file's column %s disagrees with the folder that it is in", f.file.URL, f.columns[i].Name)
			}
		}
		f.out.Columns[i] = f.repeated[k].Of(f.values[k], b.Len)
	}
	f.out.Len = b.Len
	return nil
}

// agrees reports whether every value that a file has equals the folder's.
func agrees(own, folder *column.Vector) bool {
	for row := range own.Len {
		switch {
		case own.IsNull(row):
		case folder.IsNull(0):
			// Null and empty text share a folder.
			if !own.Type.InData() || len(own.Bytes(row)) > 0 {
				return false
			}
		case column.Compare(own, row, folder, 0) != 0:
			return false
		}
	}
	return true
}
