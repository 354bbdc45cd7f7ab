package expr

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/scan"
	"github.com/rddbatch/rddbatch/internal/swar"
)

// testHolders puts a test to the texts of the first argument. It must be one that fails
// for any text which lacks part, as most of those are found by vectors.
func (n *node) testHolders(part []byte, test func(text []byte) bool) {
	in, out := n.in[0], n.out.Ints
	scan.MayContain(out, in.Data, in.Bounds, part)
	for i, may := range out {
		if may != 0 {
			out[i] = truth(!in.IsNull(i) && test(in.Bytes(i)))
		}
	}
}

// containsText is bytes.Contains for the short values of a column, in which that
// would stop at every byte that starts part. This looks for part's first and last
// bytes together, at eight places at once.
func containsText(text, part []byte) bool {
	const longest = 512
	n := len(part)
	if n < 2 || len(text) > longest || cap(text)-len(text) < 8 {
		return bytes.Contains(text, part)
	}
	first, last, starts := uint64(part[0])*swar.Ones, uint64(part[n-1])*swar.Ones, len(text)-n+1
	for at := 0; at < starts; at += 8 {
		differs := (binary.LittleEndian.Uint64(text[at:at+8]) ^ first) | (binary.LittleEndian.Uint64(text[at+n-1:at+n+7]) ^ last)
		for zeros := swar.Zeros(differs); zeros != 0; zeros &= zeros - 1 {
			if i := at + bits.TrailingZeros64(zeros)/8; i < starts && bytes.Equal(text[i:i+n], part) {
				return true
			}
		}
	}
	return false
}
