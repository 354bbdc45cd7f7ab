package scan

import (
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/reuse"
)

// A Squeezed is a copy of a buffer without some of its bytes.
type Squeezed struct {
	Data []byte // with spare capacity

	dropped Mask
	before  []uint32 // how many bytes were dropped before each word of the mask
}

// Fill copies the bytes of data whose bits are not set in dropped, which it keeps.
func (s *Squeezed) Fill(data []byte, dropped Mask) {
	s.dropped, s.before = dropped, reuse.Slice(s.before, len(dropped))
	count := 0
	for w, word := range dropped {
		s.before[w] = uint32(count)
		count += bits.OnesCount64(word)
	}
	out, done, kept := slices.Grow(s.Data[:0], len(data)+64)[:len(data)], 0, 0
	if hasWide && len(data) >= 64 {
		done = len(data) &^ 63
		kept = squeezeWide(out, data[:done], dropped[:done/64])
	}
	s.Data = out[:kept+squeezeBytes(out[kept:], data[done:], dropped[done/64:])]
}

// squeezeBytes is the portable twin of squeezeWide.
func squeezeBytes(out, data []byte, dropped []uint64) (kept int) {
	from := 0
	for w, word := range dropped {
		for ; word != 0; word &= word - 1 {
			at := min(64*w+bits.TrailingZeros64(word), len(data))
			kept += copy(out[kept:], data[from:at])
			from = min(at+1, len(data))
		}
	}
	return kept + copy(out[kept:], data[from:])
}

// Move turns places in the buffer into places in the copy.
func (s *Squeezed) Move(places []uint32) {
	dropped, before := s.dropped, s.before[:len(s.dropped)]
	for i, at := range places {
		places[i] = at - before[at/64] - uint32(bits.OnesCount64(dropped[at/64]&(1<<(at%64)-1)))
	}
}
