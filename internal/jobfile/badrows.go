package jobfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/sink"
)

// ErrBadRows reports that a job has met more bad rows than it allows.
var ErrBadRows = errors.New("too many bad rows")

// badRowsMet returns each bad row of the round once, in input order.
func (r *run) badRowsMet() (all []badRow) {
	var arena codec.Arena
	for _, note := range notesOf[badRowNote](r.session, r.Round) {
		encoded, err := s2.Decode(nil, note.Packed)
		document.Abandon(err)
		var some []badRow
		noteCodec[[]badRow]().Decode(encoded, &some, &arena)
		all = append(all, some...)
	}
	slices.SortFunc(all, func(a, b badRow) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Position, b.Position), cmp.Compare(b.Reason, a.Reason))
	})
	return slices.CompactFunc(all, func(a, b badRow) bool { return a.File == b.File && a.Position == b.Position })
}

// holdToBudget returns an error if there are more bad rows than the job allows.
func (r *run) holdToBudget(ctx context.Context, bad []badRow, pieces []pieceNote) error {
	if r.badRows.percent == 0 {
		if int64(len(bad)) <= r.badRows.count {
			return nil
		}
		return r.overBudget(ctx, bad, fmt.Sprintf("%d, where the job allows %d", len(bad), r.badRows.count))
	}
	for _, in := range r.inputs {
		own := slices.DeleteFunc(slices.Clone(bad), func(b badRow) bool { return b.File.input() != in.number })
		var rows int64
		for _, piece := range pieces {
			if piece.File.input() == in.number {
				rows += piece.Rows
			}
		}
		// The margin keeps exactly 0.1% within a budget of 0.1%.
		if float64(len(own))*100 > r.badRows.percent*float64(rows)*(1+1e-12) {
			return r.overBudget(ctx, own, fmt.Sprintf("%d of the %d in %s, where the job allows %v%%", len(own), rows, in.name, r.badRows.percent))
		}
	}
	return nil
}

func (r *run) overBudget(ctx context.Context, bad []badRow, count string) error {
	lines := []string{count}
	for _, row := range bad {
		if row.Reason != "" && len(lines) <= reasonsKept {
			place, err := r.place(ctx, r.session.Stores(), row)
			if err != nil {
				return err
			}
			lines = append(lines, "  "+place)
		}
	}
	if r.badRows.save != "" {
		lines = append(lines, "All of them are in "+r.badRows.save)
	}
	return fmt.Errorf("%w: %s", ErrBadRows, strings.Join(lines, "\n"))
}

// saveBadRows publishes bad rows as JSON lines.
func (r *run) saveBadRows(ctx context.Context, commit *sink.Commit, bad []badRow) error {
	attempt, err := commit.Stage(0).Open(ctx, r.session.Stores(), 0)
	if err != nil {
		return err
	}
	defer attempt.Abort()
	file, err := attempt.Create("part-00000.jsonl")
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for len(bad) > 0 {
		var positions []int64
		for i := 0; i < len(bad) && bad[i].File == bad[0].File; i++ {
			positions = append(positions, bad[i].Position)
		}
		rest := bad[len(positions):]
		err := r.locate(ctx, r.session.Stores(), bad[0].File, positions, func(url string, line int64, text []byte) {
			quoted := func(text []byte) []byte { return jsonvalue.AppendString(nil, text) }
			fmt.Fprintf(w, `{"file":%s,"line":%d,"reason":%s,"text":%s}`+"\n", quoted([]byte(url)), line, quoted([]byte(bad[0].Reason)), quoted(text))
			bad = bad[1:]
		})
		if bad = rest; err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	receipt, err := attempt.Finish()
	if err != nil {
		return err
	}
	return commit.Publish(ctx, []sink.Receipt{receipt})
}
