package csv

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/source"
)

// Boundaries returns, for each of the rising offsets, where the first row at or
// after it starts, or the file's size. Ranges between the results may be read with
// [tabular.Request.Exact].
//
// It reads the file up to the last offset, with up to cores ranges at a time. Each starts at a
// guess, and is read again if the one before proves to end elsewhere.
func (f *Format) Boundaries(ctx context.Context, store source.Store, file source.File, offsets []int64, cores int) ([]int64, error) {
	whole := textual.Whole(store, file)
	_, seekable, err := f.heads.Of(ctx, whole)
	if err != nil {
		return nil, err
	}
	between := func(from, to int64, exact bool) tabular.Request {
		return tabular.Request{Store: store, File: file, Offset: from, Length: to - from, Exact: exact}
	}
	guesses := make([]tabular.Seam, len(offsets))
	var group errgroup.Group
	group.SetLimit(max(cores, 1))
	for i, from := 0, int64(0); i < len(offsets) && seekable && cores > 1; i, from = i+1, offsets[i] {
		group.Go(func() error {
			if seam, err := f.skim(ctx, between(from, offsets[i], false)); err == nil { // or else it is met again below
				guesses[i] = seam
			}
			return nil
		})
	}
	_ = group.Wait()

	starts, last := make([]int64, len(offsets)), int64(0)
	for i, offset := range offsets {
		switch guess := guesses[i]; {
		case offset <= last:
		case !seekable:
			last = file.Size
		case guess.Checked && guess.Start == last:
			last = guess.End
		default:
			seam, err := f.skim(ctx, between(last, offset, true))
			if err != nil {
				return nil, textual.NameLine(ctx, f, whole, err)
			}
			last = seam.End
		}
		starts[i] = last
	}
	return starts, nil
}

// skim finds where the rows of a range of a seekable file start and end.
func (f *Format) skim(ctx context.Context, r tabular.Request) (seam tabular.Seam, err error) {
	in, l, _, err := f.openRange(ctx, r, r.Offset+r.Length) // or each range of a long row would read all the rest
	if in == nil {
		return seam, err
	}
	defer in.Close()
	if seam.Checked = true; r.Offset > 0 {
		seam.Start = in.Position
	}
	err = newIndex(l.dialect, len(l.columns)).eachBlock(in, r.Offset+r.Length, func() (bool, error) { return true, nil })
	seam.End = in.Position
	return seam, err
}
