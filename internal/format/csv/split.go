package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

// A guess looks at this much text at first, and at more while it is in doubt.
const firstLook, longestLook = 32 << 10, 4 << 20

var (
	errTooManyFields = fmt.Errorf("the row has far more fields than the limit of %d", textual.MaxColumns)
	errNoLineBreak   = errors.New("no row starts in the range")
	errRowTooLong    = fmt.Errorf("the row is longer than the limit of %d MiB: look for a quote that is never closed", maxRow>>20)
)

// Read implements tabular.Format. If a guess was wrong, the rows that came of it
// mean nothing, and neither do the bad rows. The seam shows that.
func (f *Format) Read(ctx context.Context, r tabular.Request, yield func(*column.Batch) bool) (seam tabular.Seam, err error) {
	in, l, guessed, err := f.openRange(ctx, r, math.MaxInt64)
	if in == nil {
		return seam, err
	}
	defer in.Close()
	end := int64(math.MaxInt64)
	if in.Seekable {
		end, seam = r.Offset+r.Length, tabular.Seam{Checked: !r.Exact}
		if r.Offset > 0 {
			seam.Start = in.Position
		}
	}
	rows, err := newReader(l, f.options, r, yield)
	if err != nil {
		return seam, in.Refuse(err)
	}
	err = rows.run(in, end)
	seam.End = in.Position

	if _, isRow := errors.AsType[*textual.RowError](err); isRow && guessed {
		exact, err := f.Boundaries(ctx, r.Store, r.File, []int64{r.Offset}, 1)
		if err != nil || exact[0] != seam.Start {
			return seam, err
		}
	}
	return seam, textual.NameLine(ctx, f, r, err)
}

// openRange returns an input at the range's first row, or nil if another range
// reads the whole file. A guess fails if it has found no line break by the position giveUp.
func (f *Format) openRange(ctx context.Context, r tabular.Request, giveUp int64) (in *textual.Input, l *layout, guessed bool, err error) {
	if r.Offset == 0 {
		in, l, err = f.heads.Open(ctx, r)
		return in, l, false, err
	}
	l, seekable, err := f.heads.Of(ctx, r)
	if !seekable {
		return nil, nil, false, err
	}
	from := max(r.Offset, l.start)
	if guessed = !r.Exact && r.Offset > l.start && r.Offset < r.File.Size; guessed {
		from-- // a row may start at the offset itself
	}
	r.Offset, r.Length = from, r.Offset+r.Length-from
	if in, err = f.heads.Encoding.Open(ctx, r); err != nil || !guessed {
		return in, l, false, err
	}
	if err := l.skipToGuess(in, giveUp); err != nil {
		in.Close()
		return nil, nil, false, err
	}
	return in, l, true, nil
}

// skipToGuess moves past the first line break, or if that seems to be inside
// quotes, past the end of its row.
func (l *layout) skipToGuess(in *textual.Input, giveUp int64) error {
	for {
		if err := in.FillTo(firstLook); err != nil {
			return err
		}
		if length := textual.LineLength(in.Data); length >= 0 {
			in.Advance(length)
			break
		}
		if in.Advance(len(in.Data)); in.Final {
			return nil
		} else if in.Position > giveUp {
			return errNoLineBreak
		}
	}
	for look := firstLook; ; look *= 4 {
		if err := in.FillTo(look); err != nil {
			return err
		}
		if start, sure := l.guess(in.Data, in.Final); sure || in.Final || look >= longestLook {
			in.Advance(start)
			return nil
		}
	}
}

// guess returns where the first row starts in data, which starts with a line break.
func (l *layout) guess(data []byte, final bool) (start int, sure bool) {
	outside := row{}.endAt(data, 0, true).next
	if !l.quoting {
		return outside, true
	}
	sound, faults := l.judge(data, outside, final)
	if faults == 0 && sound > 0 {
		return outside, true
	}
	// With an opening quote for the line break, the rest of the row can be walked.
	rest := l.walkRow(append([]byte{l.quote}, data[1:]...), 0, final, nil)
	if rest.next < 0 || rest.fault != nil {
		return outside, rest.next >= 0 || sound > faults
	}
	if _, insideFaults := l.judge(data, rest.next, final); insideFaults < faults && rest.fields <= len(l.columns)+l.spare {
		return rest.next, true
	}
	return outside, faults > 0
}

// judge counts the sound rows from data[at], and the signs of a wrong start.
func (l *layout) judge(data []byte, at int, final bool) (sound, faults int) {
	enough := math.MaxInt
	if bytes.IndexByte(data, l.quote) < 0 {
		enough = 8
	}
	for at < len(data) && sound < enough {
		r := l.walkRow(data, at, final, nil)
		if r.next < 0 {
			break
		}
		if r.fault != nil || r.strays > 0 || r.end > at && (r.fields < len(l.columns) || r.fields > len(l.columns)+l.spare) {
			faults++
		} else {
			sound++
		}
		at = r.next
	}
	return sound, faults
}

// eachBlock indexes the rows that start before end, calls visit for each block
// of them, and leaves in after the last.
func (x *index) eachBlock(in *textual.Input, end int64, visit func() (more bool, err error)) error {
	for in.Position < end && (len(in.Data) > 0 || !in.Final) {
		length, err := x.nextBlock(in)
		if length == 0 {
			return err
		}
		if in.Position+int64(length) > end {
			last, _ := slices.BinarySearch(x.ends, uint32(end-in.Position-1))
			x.ends, length = x.ends[:last+1], min(int(x.ends[last])+1, length)
		}
		if more, err := visit(); !more {
			return err
		}
		if in.Advance(length); in.Position < end && len(in.Data) < textual.BlockSize {
			if err := in.Fill(); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextBlock indexes at least one row, unless none is left.
func (x *index) nextBlock(in *textual.Input) (length int, err error) {
	// After a long row the buffer may hold far more than a block.
	for size := min(len(in.Data), 2*textual.BlockSize); ; size = min(2*size+firstLook, maxRow+2) {
		if err := in.FillTo(size); err != nil {
			return 0, err
		}
		data := in.Data[:min(size, len(in.Data))]
		final := in.Final && len(data) == len(in.Data)
		if length = x.build(data, final); length > 0 || final {
			return length, nil
		}
		if size > maxRow {
			return 0, &textual.RowError{Position: in.Position, Reason: errRowTooLong}
		}
		if len(x.marks) > 2*textual.BlockSize {
			return 0, &textual.RowError{Position: in.Position, Reason: errTooManyFields}
		}
	}
}
