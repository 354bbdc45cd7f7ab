package jobfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/sink"
)

// ErrBadRows reports that a job has met more bad rows than it allows.
var ErrBadRows = errors.New("too many bad rows")

// watchForFlood returns a context under which r keeps the notes of a task that
// fails at its limit of bad rows. The session has only those of tasks that succeed.
func (r *run) watchForFlood(ctx context.Context) context.Context {
	return scheduler.WithControl(ctx, scheduler.Control{OnTask: func(e scheduler.Event) {
		if e.Kind == scheduler.TaskFailed && errors.Is(e.Err, ErrBadRows) {
			r.flooded.Store(&e.Counters)
		}
	}})
}

// badRowsMet yields each bad row of the round once, in input order. There may be
// millions, so a note is unpacked only when its turn comes.
func (r *run) badRowsMet() iter.Seq[badRow] {
	notes := notesOf[badRowNote](r.session, r.Round)
	if counters := r.flooded.Load(); counters != nil {
		notes = append(notes, notesAmong[badRowNote](*counters, r.Round)...)
	}
	slices.SortFunc(notes, func(a, b badRowNote) int { return a.First.compare(b.First) })
	return func(yield func(badRow) bool) {
		var waiting []badRow
		sorted := 0
		for i, note := range notes {
			waiting = append(waiting, note.rows()...)
			isLast := i == len(notes)-1
			if !isLast && len(waiting) < 2*sorted {
				continue // so that notes which overlap do not take quadratic time
			}
			slices.SortFunc(waiting, func(a, b badRow) int { return cmp.Or(a.compare(b), cmp.Compare(b.Reason, a.Reason)) })
			waiting = slices.CompactFunc(waiting, func(a, b badRow) bool { return a.compare(b) == 0 })
			for ; len(waiting) > 0 && (isLast || waiting[0].compare(notes[i+1].First) < 0); waiting = waiting[1:] {
				if !yield(waiting[0]) {
					return
				}
			}
			sorted = len(waiting)
		}
	}
}

func (n badRowNote) rows() (rows []badRow) {
	encoded, err := s2.Decode(nil, n.Packed)
	document.Abandon(err)
	noteCodec[[]badRow]().Decode(encoded, &rows, new(codec.Arena))
	return rows
}

// A tally counts bad rows, and keeps the first few to show.
type tally struct {
	count    int64
	examples []badRow
}

func (t *tally) add(bad badRow) {
	if t.count++; bad.Reason != "" && len(t.examples) < reasonsKept {
		t.examples = append(t.examples, bad)
	}
}

// holdToBudget counts the bad rows. More than the job allows are an error.
func (r *run) holdToBudget(ctx context.Context, pieces []pieceNote) (int64, error) {
	var all tally
	byInput, rows := make([]tally, len(r.scans)), make([]int64, len(r.scans))
	for bad := range r.badRowsMet() {
		all.add(bad)
		byInput[bad.File.scan()].add(bad)
	}
	meter.JobOf(ctx).NoteBadRows(all.count)
	if r.badRows.percent == 0 {
		if all.count > r.badRows.count {
			return 0, r.overBudget(ctx, all, fmt.Sprintf(", where the job allows %d", r.badRows.count))
		}
		return all.count, nil
	}
	for _, piece := range pieces {
		rows[piece.File.scan()] += piece.Rows
	}
	for i, own := range byInput {
		// The margin keeps exactly 0.1% within a budget of 0.1%.
		if float64(own.count)*100 > r.badRows.percent*float64(rows[i])*(1+1e-12) {
			return 0, r.overBudget(ctx, own, fmt.Sprintf(" of the %d in %s, where the job allows %v%%", rows[i], r.scans[i].input.name, r.badRows.percent))
		}
	}
	return all.count, nil
}

func (r *run) overBudget(ctx context.Context, bad tally, budget string) error {
	lines := []string{fmt.Sprint(bad.count, budget)}
	for _, row := range bad.examples {
		place, err := r.place(ctx, r.session.Stores(), row)
		if err != nil {
			return err
		}
		lines = append(lines, "  "+place)
	}
	if r.badRows.save != "" {
		lines = append(lines, "All of them are in "+r.badRows.save)
	}
	return fmt.Errorf("%w: %s", ErrBadRows, strings.Join(lines, "\n"))
}

// saveBadRows publishes bad rows as JSON lines.
func (r *run) saveBadRows(ctx context.Context, commit *sink.Commit) error {
	attempt, err := commit.Stage(0).Open(ctx, r.session.Stores(), 0)
	if err != nil {
		return err
	}
	defer attempt.Abort()
	file, err := attempt.Create("part-00000.jsonl")
	if err != nil {
		return err
	}
	if err := r.writeBadRows(ctx, file); err != nil {
		return err
	}
	receipt, err := attempt.Finish()
	if err != nil {
		return err
	}
	return commit.Publish(ctx, []sink.Receipt{receipt})
}

func (r *run) writeBadRows(ctx context.Context, file io.Writer) error {
	all, positions := r.badRowsMet(), map[fileRef][]int64{}
	for bad := range all {
		positions[bad.File] = append(positions[bad.File], bad.Position)
	}
	next, stop := iter.Pull(all)
	defer stop()
	w := bufio.NewWriter(file)
	quoted := func(text []byte) []byte { return jsonvalue.AppendString(nil, text) }
	for _, ref := range slices.Sorted(maps.Keys(positions)) {
		err := r.locate(ctx, r.session.Stores(), ref, positions[ref], func(url string, line int64, text []byte) {
			bad, _ := next()
			fmt.Fprintf(w, `{"file":%s,"line":%d,"reason":%s,"text":%s}`+"\n", quoted([]byte(url)), line, quoted([]byte(bad.Reason)), quoted(text))
		})
		if err != nil {
			return err
		}
	}
	return w.Flush()
}
