package jobfile

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

// A split of a CSV file guesses where its first row starts. Before anything is
// published, each guess is checked against where the split before it ended. If
// one was wrong, or may be why the job failed, the true places are found by one
// pass over the files, and the job runs a second round.

// A pieceNote says what a task read of one file.
type pieceNote struct {
	File     fileRef
	Offset   int64
	Rows     int64 // good and bad
	Seam     tabular.Seam
	Finished bool // whether it read to its end
}

// reach says how far a task got, as a limit may stop it where another goes on.
func (n pieceNote) reach() int64 {
	if n.Finished {
		return math.MaxInt64
	}
	return n.Rows
}

// piecesRead returns a note for each piece that was read, in order.
func piecesRead(notes []pieceNote) []pieceNote {
	slices.SortFunc(notes, func(a, b pieceNote) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.reach(), a.reach()))
	})
	return slices.CompactFunc(notes, func(a, b pieceNote) bool { return a.File == b.File && a.Offset == b.Offset })
}

func seamsHold(pieces []pieceNote) bool {
	for i := 1; i < len(pieces); i++ {
		before, piece := pieces[i-1], pieces[i]
		if piece.File == before.File && piece.Seam.Checked && before.Finished && before.Seam.End != piece.Seam.Start {
			return false
		}
	}
	return true
}

// findCuts finds where the rows of a scan's splits truly start, and reports
// whether any of them had to guess.
func (l *lister) findCuts(s *scan) (guessed bool) {
	format, ok := s.format.(*csv.Format)
	if !ok {
		return false
	}
	var files []inputsplit.File
	offsets := map[string][]int64{}
	for _, split := range s.splits(l.session) {
		for _, piece := range split.Pieces {
			if piece.Offset > 0 {
				if offsets[piece.URL] = append(offsets[piece.URL], piece.Offset); len(offsets[piece.URL]) == 1 {
					files = append(files, piece.File)
				}
			}
		}
	}
	cuts := make([][]int64, len(files))
	l.eachAtOnce(len(files), func(ctx context.Context, i int) error {
		store, err := l.store(ctx, files[i])
		if err == nil {
			cuts[i], err = format.Boundaries(ctx, store, files[i].File, offsets[files[i].URL], (l.session.Config().Cores+len(files)-1)/len(files))
		}
		return err
	})
	s.listing.Cuts = map[string][]int64{}
	for i, file := range files {
		s.listing.Cuts[file.URL] = slices.Concat([]int64{0}, cuts[i], []int64{file.Size})
	}
	return len(files) > 0
}

// cutExactly moves the ends of pieces to the next places at which rows start.
func cutExactly(splits []inputsplit.Split, cuts map[string][]int64) []inputsplit.Split {
	for i := range splits {
		var kept []inputsplit.Piece
		for _, piece := range splits[i].Pieces {
			if places := cuts[piece.URL]; places != nil {
				start, _ := slices.BinarySearch(places, piece.Offset)
				end, _ := slices.BinarySearch(places, piece.Offset+piece.Length)
				if piece.Offset, piece.Length = places[start], places[end]-places[start]; piece.Length == 0 {
					continue
				}
			}
			kept = append(kept, piece)
		}
		splits[i].Pieces = kept
	}
	return splits
}
