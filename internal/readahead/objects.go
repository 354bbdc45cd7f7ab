package readahead

import (
	"strings"

	"github.com/rddbatch/rddbatch/source"
)

// IsObject reports whether a file with the given URL has bytes that are remote and
// in no block. Such a store is slow to answer, where one with blocks answers at once.
func IsObject(url string, file source.File) bool {
	return strings.Contains(url, "://") && file.Size > 0 && len(file.Blocks) == 0
}
