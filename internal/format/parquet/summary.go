package parquet

import "github.com/rddbatch/rddbatch/internal/column"

// A request that wants only a count and extremes is served from the footer where that
// is sure to have them: with the right number of rows, which repeat those two values.

// summaryOf returns a struct of the columns' least values and their greatest, or nil if
// the rows must be read.
func (s *scanner) summaryOf(f *footer, group share) *column.Vector {
	if !s.request.OnlyExtremes || group.to-group.from < 2 {
		return nil
	}
	summary := &column.Vector{Type: s.output.Decoded, Len: 2}
	for i, c := range s.columns {
		// A conversion may find a bad row between the extremes.
		decoded := summary.Type.Fields[i]
		if at := s.request.Columns.Index(decoded.Name); at < 0 || !s.request.Columns[at].Type.Equal(decoded.Type) || c.children != nil {
			return nil
		}
		extremes := f.exactExtremes(c.leaf.node, &group.chunks[c.leaf.index])
		if extremes == nil {
			return nil
		}
		summary.Children = append(summary.Children, extremes)
	}
	return summary
}

// exactExtremes is like extremes, for values that the chunk is sure to hold. It takes only
// integers, since floats' statistics leave out NaN, and those of text have a history of faults.
func (f *footer) exactExtremes(leaf *node, chunk *chunk) *column.Vector {
	if leaf.order() != asSigned {
		return nil
	}
	stats := decodeStatistics(chunk.statistics)
	if !stats.minIsExact || !stats.maxIsExact {
		stats.MinValue, stats.MaxValue = nil, nil // which leaves the old fields, whose values are always the chunk's own
	}
	return f.extremes(leaf, &stats)
}

func (s *scanner) emitSummary(summary *column.Vector, group share) (more bool, err error) {
	picks := make([]uint32, min(group.to-group.from, column.BatchRows))
	picks[1] = 1
	var selection column.Selection
	rows := selection.Of(summary, picks)
	for at := group.from; at < group.to; at += int64(rows.Len) {
		if left := group.to - at; left < int64(rows.Len) {
			rows = selection.Of(summary, picks[:left])
		}
		if more, err := s.output.EmitSome(rows, group.firstRow+at, picks[:rows.Len]); !more {
			return false, err
		}
	}
	return true, nil
}
