package jobfile

import (
	"testing"

	"github.com/rddbatch/rddbatch/internal/table"
)

func TestAHurdleGoesOnlyToRowsThatItHasNotSeen(t *testing.T) {
	for _, c := range []struct {
		file   int
		offset int64
		taken  bool
	}{{0, 500, false}, {1, 0, false}, {1, 99, false}, {1, 100, true}, {2, 0, true}} {
		var h hurdles
		h.put(hurdle{new(table.Hurdle), 1, 100}, 1)
		if taken := h.take(c.file, c.offset) != nil; taken != c.taken || taken && h.take(9, 0) != nil {
			t.Errorf("file %d from %d: taken is %v, or it was taken twice", c.file, c.offset, taken)
		}
	}
}
