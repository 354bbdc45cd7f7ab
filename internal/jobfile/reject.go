package jobfile

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

// A badRow is a row that could not be read or computed.
type badRow struct {
	File     fileRef
	Position int64
	Reason   string // may be left out, unless bad rows are saved
}

// A badRowNote is some bad rows, encoded and compressed.
type badRowNote struct {
	First  badRow // in input order
	Packed []byte
}

// compare orders bad rows as they are in the input.
func (b badRow) compare(other badRow) int {
	return cmp.Or(cmp.Compare(b.File, other.File), cmp.Compare(b.Position, other.Position))
}

const (
	rowsPerNote = 4096

	// reasonsKept is how many bad rows get a reason in any case, for messages.
	reasonsKept = 3
)

// mostBadRows is the limit for one step of one task, whatever the job allows. Tests
// lower it.
var mostBadRows int64 = 1_000_000

// A rejecter takes the bad rows that one step of one task meets.
type rejecter struct {
	*planner
	task    *rdd.Task
	origin  int // the first origin column of the step's batches, or -1
	pending []badRow
	last    badRow
	count   int64
	failure error
}

func (p *planner) newRejecter(t *rdd.Task, origin int) *rejecter {
	return &rejecter{planner: p, task: t, origin: origin, last: badRow{File: -1}}
}

// transformChecked is like transformRows, for a step that may meet bad rows among those of in.
func (p *planner) transformChecked(in *relation, all rows, newStep func(*rejecter, *memory.Allowance) batchStep) rows {
	origin := in.schema().Index(originFile)
	return rdd.MapPartitions(all, func(t *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		rejects, room := p.newRejecter(t, origin), memory.From(t).NewAllowance()
		defer room.Close()
		return rejects.finish(newStep(rejects, room).over(batches, yield))
	})
}

// row rejects a row of a batch, and reports whether the task may go on.
func (r *rejecter) row(b *column.Batch, row int, reason func() error) bool {
	if r.origin >= 0 && !b.Columns[r.origin].IsNull(row) {
		r.at(fileRef(b.Columns[r.origin].Ints[row]), b.Columns[r.origin+1].Ints[row], reason)
	} else if !meter.IsSampling(r.task) {
		r.failure = rdd.Permanent(reason()) // it stands for no one row of an input
	}
	return r.failure == nil
}

// at rejects the row at a position in a file.
func (r *rejecter) at(file fileRef, position int64, reason func() error) {
	bad := badRow{File: file, Position: position}
	if bad == r.last || meter.IsSampling(r.task) {
		return
	}
	r.last = bad
	r.count++
	// One row can fail many times after a join or an explode, so only the driver
	// knows for sure that a budget above 0 is spent.
	policy := r.badRows
	hopeless := policy == badRowPolicy{} || r.count > mostBadRows
	if hopeless || policy.save != "" || r.count <= reasonsKept {
		bad.Reason = reason().Error()
	}
	if hopeless {
		r.failure = rdd.Permanent(r.refusal(bad))
	} else if r.pending = append(r.pending, bad); len(r.pending) == rowsPerNote {
		r.flush()
	}
}

func (r *rejecter) refusal(bad badRow) error {
	place, err := r.place(r.task, r.session.Stores(), bad)
	if err != nil {
		return err
	} else if r.count > mostBadRows {
		return fmt.Errorf("%w: one task has met more than the limit of %d, such as\n%s", ErrBadRows, mostBadRows, place)
	}
	return fmt.Errorf("%w: %s\n%s", ErrBadRows, place, budgetHint)
}

const budgetHint = "To pass over such rows, give the job a budget, as in bad_rows: {max: 0.1%, save: rejects}"

func (r *rejecter) flush() {
	if len(r.pending) > 0 {
		packed := s2.EncodeBetter(nil, noteCodec[[]badRow]().Append(nil, &r.pending))
		report(r.task, r.Round, badRowNote{slices.MinFunc(r.pending, badRow.compare), packed})
		r.pending = r.pending[:0]
	}
}

// finish ends the step, which returned err.
func (r *rejecter) finish(err error) error {
	r.flush()
	return cmp.Or(r.failure, err)
}

// locate finds the lines of rising positions in a file.
func (p *planner) locate(ctx context.Context, stores source.Resolver, ref fileRef, positions []int64, found func(url string, line int64, text []byte)) error {
	s := p.scans[ref.scan()]
	file := s.listing.Files[ref.file()]
	if f := s.input.topic(); f != nil {
		return f.locate(ctx, s.listing.Feed.Parts[ref.file()], positions, found)
	} else if s.input.feed != nil {
		for _, position := range positions {
			found(file.URL, position, nil)
		}
		return nil
	}
	store, _, err := stores.Resolve(ctx, file.URL)
	if err != nil {
		return err
	}
	name := file.URL
	if strings.HasPrefix(file.Path, descriptors) {
		name = "standard input"
	}
	return s.format.Locate(ctx, store, file.File.File, positions, func(line int64, text []byte) { found(name, line, text) })
}

// place says where a bad row is, and what is wrong with it.
func (p *planner) place(ctx context.Context, stores source.Resolver, bad badRow) (place string, err error) {
	if s := p.scans[bad.File.scan()]; s.input.topic() != nil {
		return fmt.Sprintf("%s, offset %d: %s", s.listing.Files[bad.File.file()].URL, bad.Position, bad.Reason), nil
	}
	err = p.locate(ctx, stores, bad.File, []int64{bad.Position}, func(url string, line int64, text []byte) {
		if place = fmt.Sprintf("%s, line %d: %s", url, line, bad.Reason); text == nil {
			place = fmt.Sprintf("%s, row %d: %s", url, line, bad.Reason)
		}
	})
	return place, err
}
