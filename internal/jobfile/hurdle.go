package jobfile

import (
	"slices"
	"sync"

	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/table"
)

// A scan for a head need not decode the rows that others have beaten. Its hurdles go from
// piece to piece, and only forwards, so that none counts a row twice when a task runs again.

// A hurdle has seen only rows that lie before a place in the listing.
type hurdle struct {
	*table.Hurdle
	file int
	end  int64
}

// hurdles are those that no piece is using. They are safe for concurrent use.
type hurdles struct {
	mu   sync.Mutex
	idle []hurdle
}

// take returns one that has seen nothing from a place on, or nil.
func (h *hurdles) take(file int, offset int64) *table.Hurdle {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, idle := range h.idle {
		if idle.file < file || idle.file == file && idle.end <= offset {
			h.idle = slices.Delete(h.idle, i, i+1)
			return idle.Hurdle
		}
	}
	return nil
}

func (h *hurdles) put(used hurdle, most int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.idle) < most {
		h.idle = append(h.idle, used)
	}
}

// addHurdle adds the test for a range of the listing's file of the given number, if the
// scan is for a head. It returns what to call once the range has been read.
func (s *sieve) addHurdle(file int, offset, length int64) (done func()) {
	r := s.reader
	if r.top.Rows > 0 && len(r.requested) > 1 {
		if s.hurdle = r.hurdles.take(file, offset); s.hurdle == nil {
			s.hurdle = table.NewHurdle(r.columns[r.top.Column].Type, r.top.Descending, r.top.Rows)
		}
	}
	if s.hurdle == nil {
		return func() {}
	}
	s.Tests = append(s.Tests, tabular.Test{Columns: r.inRequest([]int{r.top.Column}), Select: s.hurdle.Select, Optional: true})
	return func() { r.hurdles.put(hurdle{s.hurdle, file, offset + length}, r.planner.Cores) }
}
