package jobfile

import (
	"context"
	"errors"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
)

// A survey of JSON takes almost as long as the job, and mostly finds only the keys of the
// first rows. So if a few samples agree, a run presumes that those are all, and its tasks stop
// at any other. Unless they have then read every row, the survey follows after all, and the job
// runs again if it must. The result is the same either way.

// leastPresumed is the size of input from which that pays. Tests lower it.
var leastPresumed int64 = 4 << 20

// settleColumns starts the plan again unless all columns of the scans to survey are known or presumed.
func (p *planner) settleColumns() {
	learned := false
	for _, s := range p.toSurvey {
		if s.listing.Presumed == nil {
			// A run's identity is taken from its first plan, so the files to read must be certain.
			learned = !p.mayRuleIn && p.lister.presume(s) || p.survey([]*scan{s}) || learned
		}
	}
	if learned {
		document.Abandon(errSurveyed)
	}
}

// presume reports whether it has taken the keys of a scan's first rows for its columns.
func (l *lister) presume(s *scan) bool {
	format, isJSON := s.format.(*jsonl.Format)
	var files []inputsplit.File
	var size int64
	for _, number := range s.files {
		if file := s.listing.Files[number]; !file.Surveyed {
			files, size = append(files, file.File), size+file.Size
		}
	}
	if !l.presumes || !isJSON || s.input.feed != nil || len(files) < len(s.files) || size <= leastPresumed {
		return false
	}
	// Keys tend to come with time, and so towards the end.
	const tailBytes = 64 << 10
	middle, last := files[len(files)/2], files[len(files)-1]
	samples := []inputsplit.Piece{{File: files[0]}, {File: middle, Offset: middle.Size / 2}, {File: last, Offset: max(last.Size-tailBytes, 0)}}
	schemas := make([]column.Schema, len(samples))
	l.eachAtOnce(len(samples), func(ctx context.Context, i int) error {
		store, err := l.store(ctx, samples[i].File)
		if err == nil {
			schemas[i], err = format.ColumnsFrom(ctx, store, samples[i].File.File, samples[i].Offset)
		}
		return err
	})
	// The plan so far is from the glance, which may have been at a file that is not read.
	keys, others := namesOf(schemas[0]), slices.Concat(s.listing.Columns, schemas[1], schemas[2])
	known := map[string]bool{}
	for _, key := range keys {
		known[key] = true
	}
	if len(keys) == 0 || slices.ContainsFunc(others, func(c column.Field) bool { return !known[c.Name] }) {
		return false
	}
	s.listing.Columns, s.listing.Presumed = schemas[0], keys
	return true
}

// doubtPresumed surveys the scans whose presumed keys a round has not borne out. It reports
// whether the job must run again, and has then planned it afresh.
func (r *run) doubtPresumed(pieces []pieceNote, err error) (again bool) {
	if err != nil && !mayComeFromRows(err) {
		return false
	}
	again = errors.Is(err, tabular.ErrOtherColumn)
	for _, s := range r.scans {
		if presumed := s.listing.Presumed; presumed != nil && (err != nil || !r.hasReadAll(s, pieces)) {
			r.survey([]*scan{s})
			again = again || !slices.Equal(namesOf(s.listing.Columns), presumed)
		}
	}
	if again {
		r.planner = newPlan(r.ctx, r.session, r.job, r.blueprint, r.lister)
	}
	return again
}

// hasReadAll is false after a limit, say.
func (r *run) hasReadAll(s *scan, pieces []pieceNote) bool {
	unread := 0
	for _, split := range s.splits(r.session) {
		unread += len(split.Pieces)
	}
	for _, piece := range pieces {
		if piece.File.scan() == s.number && piece.Finished {
			unread--
		}
	}
	return unread == 0
}
