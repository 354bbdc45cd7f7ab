package parquet

import (
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/readahead"
)

// A share is the rows of a row group that one range of the file owns.
type share struct {
	rowGroup
	from, to int64
}

// shareOf gives a range those slices of a row group whose middle it holds, as if
// the rows lay evenly in the group's bytes.
func shareOf(group rowGroup, r tabular.Request) share {
	n := slicesOf(group, r)
	var before, upTo int64
	for i := range n {
		middle := group.start + group.size/n*i + group.size/n/2
		if middle < r.Offset {
			before++
		}
		if middle-r.Offset < r.Length {
			upTo++
		}
	}
	rowAt := func(slice int64) int64 { return group.rows/n*slice + min(slice, group.rows%n) }
	return share{group, rowAt(before), rowAt(upTo)}
}

// slicesOf is one unless cores would be idle, since each slice reads through the pages
// before its own. Across a network, that would cost more than it gains.
func slicesOf(group rowGroup, r tabular.Request) int64 {
	if r.CoreShare <= 0 || readahead.IsRemote(r.Store) {
		return 1
	}
	return max(min((group.size+r.CoreShare/2)/r.CoreShare, group.rows), 1)
}
