// Package scan holds the vector code for text: it finds every delimiter in a buffer
// in one pass, reads and writes short numbers several at a time, and joins columns into rows.
//
// With AVX2 or AVX-512 it turns each 64 bytes into a bit mask, and the mask into
// indexes with no branch per index. Other processors, and the last few bytes, take a
// portable loop. Neither reads outside the buffer.
package scan

import "slices"

const (
	// stride is how many bytes are scanned between checks for room in dst.
	stride = 4096

	// overrun is how many entries past its last index a scan may write.
	overrun = 16
)

// withRoom returns dst with room for the finds in the next stride of the bytes that
// are left. It grows in few steps, since a short job pays for each page that it
// touches, but never by much more than those bytes could fill.
func withRoom(dst []uint32, left int) []uint32 {
	if cap(dst)-len(dst) >= min(left, stride)+overrun {
		return dst
	}
	return slices.Grow(dst, max(min(left, 8*stride)+overrun, len(dst)))
}

// A Set is a set of bytes. It is safe for concurrent use.
type Set struct {
	// nibbles is the set as vector code looks it up: byte b is bit b>>4&7 of
	// nibbles[b>>7][b&15].
	nibbles [2][16]byte
	member  [256]uint8
}

// NewSet returns the set of the given bytes.
func NewSet(bytes ...byte) *Set {
	s := new(Set)
	for _, b := range bytes {
		s.member[b] = 1
		s.nibbles[b>>7][b&15] |= 1 << (b >> 4 & 7)
	}
	return s
}

// Has reports whether b is a member.
func (s *Set) Has(b byte) bool { return s.member[b] != 0 }

// Positions appends the index of every member in data, which must be under
// 4 GiB. It may overwrite the spare capacity of dst.
func (s *Set) Positions(dst []uint32, data []byte) []uint32 {
	return s.scan(dst, data, 0)
}

// Fields appends the start and the end of every maximal run of non-members in
// data, which must be under 4 GiB. It may overwrite the spare capacity of dst.
func (s *Set) Fields(dst []uint32, data []byte) []uint32 {
	dst = s.scan(dst, data, 1)
	if len(data) > 0 && s.member[data[len(data)-1]] == 0 {
		dst = append(dst, uint32(len(data)))
	}
	return dst
}

// scan appends the indexes of members if edges is 0. If edges is 1 it appends
// those where membership changes, as though a member came before data.
func (s *Set) scan(dst []uint32, data []byte, edges uint8) []uint32 {
	for at := 0; at < len(data); {
		chunk := data[at:min(at+stride, len(data))]
		before := edges
		if at > 0 {
			before &= s.member[data[at-1]]
		}
		dst = withRoom(dst, len(data)-at)
		out := dst[len(dst):cap(dst)]
		var found int
		switch {
		case !hasVectors || len(chunk) < 64:
			found = s.scanBytes(out, chunk, uint32(at), edges, before)
		case hasWide && edges == 0:
			chunk = chunk[:len(chunk)&^63]
			found = scanWide(&s.nibbles, out, chunk, uint32(at))
		default:
			chunk = chunk[:len(chunk)&^63]
			found = scanVectors(&s.nibbles, out, chunk, uint32(at), edges, before)
		}
		dst = dst[:len(dst)+found]
		at += len(chunk)
	}
	return dst
}

// scanBytes is the portable twin of scanVectors. It writes the indexes, counted
// from base, to out and returns how many there are.
func (s *Set) scanBytes(out []uint32, data []byte, base uint32, edges, before uint8) int {
	found := 0
	for i, b := range data {
		member := s.member[b]
		out[found] = base + uint32(i)
		found += int(member ^ before)
		before = member & edges
	}
	return found
}
