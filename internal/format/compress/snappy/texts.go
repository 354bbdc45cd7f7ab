package snappy

import (
	"encoding/binary"
	"math/bits"
)

const (
	lengthSize = 4

	// reach is how much of a text, with its length, is compared or moved at once.
	reach = 2 * word

	mostLetters = reach - lengthSize // that are looked for
)

// A text is where a value starts, and how far back one may be that starts alike.
type text struct {
	at     uint32
	offset uint16
}

// sharedLetters returns how many letters the first texts all start with.
func (s Shape) sharedLetters(src []byte) uint {
	var texts [64]text
	shared := mostLetters
	for _, t := range s.findTexts(texts[:], new(lastSeen), src, 0, new([2]uint64)) {
		shared = min(shared, commonStart((*[reach]byte)(src[lengthSize:]), (*[reach]byte)(src[t.at+lengthSize:])))
	}
	return uint(shared)
}

// appendTexts gives each text as a copy from the last that had its length and its
// first few letters, and a literal of the rest.
func (s Shape) appendTexts(dst, src []byte, letters uint) []byte {
	var seen lastSeen
	var texts [256 + 1]text
	keyBits := 8 * (lengthSize + letters)
	start := [2]uint64{1<<keyBits - 1, 1<<(max(keyBits, 64)-64) - 1}
	for at := 0; ; {
		some := s.findTexts(texts[:], &seen, src, at, &start)
		if len(some) == 1 {
			return appendLiteral(dst, src[at:])
		}
		dst, at = putTexts(dst, src, some), int(some[len(some)-1].at)
	}
}

// findTexts fills texts from src[at] on, and gives the end of the last as one more.
// It leaves out those that end within two reaches of the end of src.
func (s Shape) findTexts(texts []text, seen *lastSeen, src []byte, at int, start *[2]uint64) []text {
	n, last := 0, len(src)-2*reach
	for ; n < len(texts)-1 && at < last; n++ {
		value := src[at : at+reach]
		first, second := binary.LittleEndian.Uint64(value), binary.LittleEndian.Uint64(value[word:])
		end := at + int(s)
		if s == Texts {
			end = at + lengthSize + int(uint32(first))
		}
		if end > last {
			break
		}
		texts[n], at = text{uint32(at), seen.swap(first&start[0]*multiplier+second&start[1], at)}, end
	}
	texts[n].at = uint32(at)
	return texts[:n+1]
}

func putTexts(dst, src []byte, texts []text) []byte {
	const shortest, longest = 4, 11 // of a copy1
	end, dst := len(dst), dst[:cap(dst)]
	for i, t := range texts[:len(texts)-1] {
		at, offset := int(t.at), int(t.offset)
		size := int(texts[i+1].at) - at
		value := (*[2 * reach]byte)(src[at : at+2*reach])
		length := min(commonStart((*[reach]byte)(value[:]), (*[reach]byte)(src[at-offset:at-offset+reach])), size)
		if length < shortest || offset == 0 {
			end = len(appendLiteral(dst[:end], src[at:at+size]))
			continue
		}
		element, copySize := uint32((length-1)<<2|copy2), 3
		if near := uint32((length-shortest)<<2 | copy1 | offset>>8<<5); (offset-far)&(length-longest-1) < 0 {
			element, copySize = near, 2
		}
		out := (*[2 * reach]byte)(dst[end : end+2*reach])
		binary.LittleEndian.PutUint32(out[:], element|uint32(offset)<<8)
		if rest := size - length; rest > reach || rest == 0 {
			end = len(appendLiteral(dst[:end+copySize], src[at+length:at+size]))
		} else {
			out[copySize&3] = byte(rest-1) << 2
			*(*[reach]byte)(out[copySize&3+1:]) = [reach]byte(value[length:])
			end += copySize + 1 + rest
		}
	}
	return dst[:end]
}

// commonStart returns how many bytes a and b start alike with.
func commonStart(a, b *[reach]byte) int {
	low := bits.TrailingZeros64(binary.LittleEndian.Uint64(a[:word]) ^ binary.LittleEndian.Uint64(b[:word]))
	high := bits.TrailingZeros64(binary.LittleEndian.Uint64(a[word:]) ^ binary.LittleEndian.Uint64(b[word:]))
	return (low + high&-(low>>6)) >> 3
}
