package codec

import (
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/swar"
)

// shortBytes is the length of the longest text that fits two words.
const shortBytes = 16

// A short string is copied in four pieces that may overlap, which takes no call and no
// branch on its length.
type short struct{ first, second, third, last uint32 }

func isShort(s string) bool { return uint(len(s)-4) <= shortBytes-4 }

func loadShort(s string) short {
	from, last, inner := unsafe.Pointer(unsafe.StringData(s)), len(s)-4, len(s)>>3<<2
	return short{*(*uint32)(from), *(*uint32)(unsafe.Add(from, inner)), *(*uint32)(unsafe.Add(from, last-inner)), *(*uint32)(unsafe.Add(from, last))}
}

// store writes the string, which has n bytes.
func (s short) store(at *byte, n int) {
	to, inner := unsafe.Pointer(at), n>>3<<2
	*(*uint32)(to), *(*uint32)(unsafe.Add(to, inner)) = s.first, s.second
	*(*uint32)(unsafe.Add(to, n-4-inner)), *(*uint32)(unsafe.Add(to, n-4)) = s.third, s.last
}

func (s short) hasZero() bool {
	return swar.Zeros(uint64(s.first)<<32|uint64(s.second))|swar.Zeros(uint64(s.third)<<32|uint64(s.last)) != 0
}
