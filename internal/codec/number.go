package codec

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// loadUint reads an integer of n bytes.
func loadUint(v unsafe.Pointer, n int) uint64 {
	switch n {
	case 8:
		return *(*uint64)(v)
	case 4:
		return uint64(*(*uint32)(v))
	case 2:
		return uint64(*(*uint16)(v))
	}
	return uint64(*(*uint8)(v))
}

func loadInt(v unsafe.Pointer, n int) int64 {
	unused := 64 - 8*uint(n)
	return int64(loadUint(v, n)<<unused) >> unused
}

// store writes the low n bytes of x.
func store(v unsafe.Pointer, n int, x uint64) {
	switch n {
	case 8:
		*(*uint64)(v) = x
	case 4:
		*(*uint32)(v) = uint32(x)
	case 2:
		*(*uint16)(v) = uint16(x)
	default:
		*(*uint8)(v) = uint8(x)
	}
}

// appendUvarint is that of encoding/binary, without a branch on the length.
func appendUvarint(dst []byte, x uint64) []byte {
	if x >= 1<<56 {
		return binary.AppendUvarint(dst, x)
	}
	word, length := shortUvarint(x)
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+length]
}

// appendVarints appends numbers, without a call for each.
func appendVarints(dst []byte, numbers []int64) []byte {
	for _, number := range numbers {
		x := zigzag(number)
		if x >= 1<<56 || cap(dst)-len(dst) < 8 {
			dst = binary.AppendUvarint(dst, x)
			continue
		}
		word, length := shortUvarint(x)
		binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], word)
		dst = dst[:len(dst)+length]
	}
	return dst
}

// shortUvarint returns the encoding of x, which is below 1<<56, at the start of a word.
func shortUvarint(x uint64) (word uint64, length int) {
	more := (bits.Len64(x|1) - 1) * 37 >> 8 // bytes after the first
	x = x&0xfffffff | x>>28<<32
	x += x & 0x0fffc0000fffc000 * 3
	x += x & 0x3f803f803f803f80
	return x | 0x8080808080808080&(1<<(8*more&63)-1), more + 1
}

func zigzag(x int64) uint64 { return uint64(x<<1 ^ x>>63) }

func unzigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

// leadingUvarint undoes shortUvarint, without a branch on the length. That is more than
// 8 if the number does not end within the word.
func leadingUvarint(word uint64) (x uint64, length int) {
	ends := ^word & 0x8080808080808080
	x = word & (ends ^ (ends - 1))
	x = x&0x007f007f007f007f | x&0x7f007f007f007f00>>1
	x = x&0x00003fff00003fff | x&0x3fff00003fff0000>>2
	return x&0xfffffff | x>>32<<28, bits.TrailingZeros64(ends)>>3 + 1
}

func uvarint(src []byte) (uint64, []byte) {
	var x uint64
	for i, b := range src {
		if x |= uint64(b&0x7f) << (7 * uint(i) & 63); b < 0x80 {
			return x, src[i+1:]
		}
	}
	panic(errCorrupt)
}

func varint(src []byte) (int64, []byte) {
	x, rest := uvarint(src)
	return unzigzag(x), rest
}

// varints fills dst, without a call for each number.
func varints(src []byte, dst []int64) (rest []byte) {
	at := 0
	for i := range dst {
		var x uint64
		for shift := uint(0); ; shift += 7 {
			b := src[at]
			at++
			if x |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
				break
			}
		}
		dst[i] = unzigzag(x)
	}
	return src[at:]
}

// take splits src after n bytes. Unlike slicing, it never reaches past src's length.
func take(src []byte, n uint64) (head, rest []byte) {
	if n > uint64(len(src)) {
		panic(errCorrupt)
	}
	return src[:n], src[n:]
}

// takeCounted splits off bytes that follow their length.
func takeCounted(src []byte) (head, rest []byte) {
	n, src := uvarint(src)
	return take(src, n)
}

// appendBigEndian appends the low n bytes of x.
func appendBigEndian(dst []byte, x uint64, n int) []byte {
	switch n {
	case 8:
		return binary.BigEndian.AppendUint64(dst, x)
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(x))
	case 2:
		return binary.BigEndian.AppendUint16(dst, uint16(x))
	}
	return append(dst, byte(x))
}

func bigEndian(src []byte, n int) (uint64, []byte) {
	switch n {
	case 8:
		return binary.BigEndian.Uint64(src), src[8:]
	case 4:
		return uint64(binary.BigEndian.Uint32(src)), src[4:]
	case 2:
		return uint64(binary.BigEndian.Uint16(src)), src[2:]
	}
	return uint64(src[0]), src[1:]
}

// appendWord appends a 64-bit integer of a key without its leading sign bytes,
// after a byte that orders by sign and length. Most are small, and the shuffle
// is much faster on short keys. sign is all ones if x is negative.
func appendWord(dst []byte, x, sign uint64) []byte {
	n := (bits.Len64(x^sign) + 7) >> 3
	dst = append(dst, byte(0x80+n)^byte(sign))
	return binary.BigEndian.AppendUint64(dst, x<<(-8*n&63))[:len(dst)+n]
}

func word(src []byte) (uint64, []byte) {
	x := uint64(src[0]>>7) - 1 // the sign
	digits, rest := take(src[1:], uint64((src[0]^byte(x))&0x7f))
	for _, b := range digits {
		x = x<<8 | uint64(b)
	}
	return x, rest
}

func signBit(n int) uint64 { return 1 << (8*uint(n) - 1) }

// orderFloat maps a float of n bytes to an integer with the same order.
func orderFloat(v unsafe.Pointer, n int) uint64 {
	infinity := uint64(0x7ff << 52)
	if n == 4 {
		infinity = 0xff << 23
	}
	x, sign := loadUint(v, n), signBit(n)
	switch magnitude := x &^ sign; {
	case magnitude > infinity:
		return 0 // which unorderFloat turns into a NaN
	case magnitude == 0 || x&sign == 0:
		return x | sign
	}
	return ^x
}

func unorderFloat(x uint64, n int) uint64 {
	if x&signBit(n) != 0 {
		return x ^ signBit(n)
	}
	return ^x
}
